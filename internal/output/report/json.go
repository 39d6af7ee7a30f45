package report

import (
	"cmp"
	"io"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// jsonVersion changes only when a field goes or changes its meaning.
const jsonVersion = 1

type jsonReport struct {
	Version     int              `json:"version"`
	Verdict     check.Verdict    `json:"verdict"`
	Headline    string           `json:"headline"`
	Base        *string          `json:"base"`
	Head        string           `json:"head"`
	BaseReason  string           `json:"baseReason"`
	Losses      []jsonLoss       `json:"losses"`
	Findings    []jsonFinding    `json:"findings"`
	Waived      []jsonWaived     `json:"waived"`
	Silenced    []jsonSilenced   `json:"silenced"`
	ConfigEdits []string         `json:"configEdits"`
	NotChecked  []jsonNotChecked `json:"notChecked"`
	Gaps        []jsonGap        `json:"gaps"`
	Assumptions []jsonAssumption `json:"assumptions"`
	Coverage    jsonCoverage     `json:"coverage"`
	Notices     []string         `json:"notices"`
	Caveats     []string         `json:"caveats,omitempty"`
}

type jsonLoss struct {
	Object  string             `json:"object"`
	Cluster string             `json:"cluster"`
	Kind    repograph.LossKind `json:"kind"`
	Certain bool               `json:"certain"`
	Waived  bool               `json:"waived"`
}

type jsonAssumption struct {
	Kind     repograph.AssumptionKind `json:"kind"`
	Subject  string                   `json:"subject"`
	Message  string                   `json:"message"`
	Evidence string                   `json:"evidence"`
	Config   string                   `json:"config,omitempty"`
	Weak     bool                     `json:"weak"`
	Touched  bool                     `json:"touched"`
	Clusters []string                 `json:"clusters"`
}

type jsonCoverage struct {
	Rendered    []string         `json:"rendered"`
	JudgedAlone []string         `json:"judgedAlone"`
	NotRendered []jsonUnrendered `json:"notRendered"`
}

type jsonUnrendered struct {
	Path   string `json:"path"`
	Owner  string `json:"owner,omitempty"`
	Reason string `json:"reason"`
	Remedy string `json:"remedy"`
}

type jsonFinding struct {
	Rule        string        `json:"rule"`
	Severity    lint.Severity `json:"severity"`
	Message     string        `json:"message"`
	Help        string        `json:"help"`
	Fingerprint string        `json:"fingerprint"`
	Clusters    []string      `json:"clusters"`
	Subjects    []string      `json:"subjects"`
	Location    jsonLocation  `json:"location"`
	Related     []jsonRelated `json:"related"`
	Fixable     bool          `json:"fixable"`
}

type jsonLocation struct {
	Revision   repograph.Revision `json:"revision"`
	Path       string             `json:"path"`
	Line       int                `json:"line"`
	Column     int                `json:"column"`
	Repository string             `json:"repository,omitempty"`
}

type jsonRelated struct {
	Message  string       `json:"message"`
	Location jsonLocation `json:"location,omitzero"`
}

type jsonWaived struct {
	Rule     string   `json:"rule"`
	Subjects []string `json:"subjects"`
	Reason   string   `json:"reason"`
}

type jsonSilenced struct {
	By      check.Silencer `json:"by"`
	Reason  string         `json:"reason"`
	Now     lint.Severity  `json:"now"`
	Finding jsonFinding    `json:"finding"`
}

type jsonNotChecked struct {
	Obstacle string `json:"obstacle"`
	Subject  string `json:"subject"`
	Reason   string `json:"reason"`
	Remedy   string `json:"remedy"`
}

type jsonGap struct {
	Owner     string            `json:"owner"`
	Reason    string            `json:"reason"`
	Touched   bool              `json:"touched"`
	Fetchable bool              `json:"fetchable"`
	Clusters  []string          `json:"clusters"`
	Kind      repograph.GapKind `json:"kind"`
}

func writeJSON(w io.Writer, result *check.Result, options Options) error {
	document := jsonReport{
		Version: jsonVersion, Verdict: result.Verdict(), Headline: headline(result, options.Plan),
		Head: result.Head, BaseReason: result.BaseReason,
		Losses:      each(result.Losses, newJSONLoss),
		Findings:    each(result.Findings, newJSONFinding),
		Waived:      each(result.Waived, func(w check.Waived) jsonWaived { return jsonWaived{w.Rule, orEmpty(w.Subjects), w.Reason} }),
		Silenced:    each(result.Silenced, newJSONSilenced),
		ConfigEdits: orEmpty(result.ConfigEdits),
		Notices:     orEmpty(result.Notices),
		NotChecked:  each(result.NotChecked, newJSONNotChecked),
		Gaps:        each(result.Gaps, newJSONGap),
		Assumptions: each(result.Assumptions, newJSONAssumption), Coverage: newJSONCoverage(result.Coverage), Caveats: result.Caveats,
	}
	if result.Base != "" {
		document.Base = &result.Base
	}
	return emitJSON(w, document)
}

func newJSONLoss(l check.Loss) jsonLoss {
	return jsonLoss{l.Object, l.ID.Cluster, l.Kind, l.Certain, l.Waived}
}

func newJSONFinding(f check.Finding) jsonFinding {
	return jsonFinding{
		Rule: f.Rule, Severity: f.Severity, Message: f.Message, Help: f.Help, Fingerprint: f.Fingerprint,
		Clusters: orEmpty(f.Clusters), Subjects: orEmpty(f.Subjects), Location: newJSONLocation(f.Location),
		Related: each(f.Related, func(r check.Related) jsonRelated { return jsonRelated{r.Message, newJSONLocation(r.Location)} }),
		Fixable: len(f.Fix) > 0,
	}
}

func newJSONLocation(at check.Span) jsonLocation {
	return jsonLocation{at.Revision, at.Path, at.Line, at.Column, at.Repository}
}

func newJSONSilenced(s check.Silenced) jsonSilenced {
	s.Help, s.Fix = "", nil // they are for a run that does not count
	return jsonSilenced{s.By, s.Reason, cmp.Or(s.Now, lint.Off), newJSONFinding(s.Finding)}
}

func newJSONNotChecked(part check.NotChecked) jsonNotChecked {
	return jsonNotChecked{part.Obstacle.String(), part.Subject, reasonOf(part), cmp.Or(part.Remedy, commandFor(part))}
}

func newJSONGap(g affected.Gap) jsonGap {
	return jsonGap{g.Owner, g.Reason, g.Touched, g.Fetchable, orEmpty(g.Clusters), g.Kind}
}

func newJSONAssumption(a check.Assumption) jsonAssumption {
	return jsonAssumption{a.Kind, a.Subject, a.Message, a.Evidence, a.Config, a.Answer == repograph.Open, a.Touched, orEmpty(a.Clusters)}
}

func newJSONCoverage(coverage repograph.Coverage) jsonCoverage {
	document := jsonCoverage{Rendered: orEmpty(coverage.Rendered), JudgedAlone: orEmpty(coverage.Alone), NotRendered: []jsonUnrendered{}}
	seen := map[jsonUnrendered]bool{}
	for _, part := range coverage.Unchecked {
		for _, path := range part.Paths {
			entry := jsonUnrendered{Path: path, Reason: part.Reason, Remedy: part.Remedy}
			if part.Owner != nil {
				entry.Owner = part.Owner.ID.String()
			}
			if !seen[entry] {
				seen[entry], document.NotRendered = true, append(document.NotRendered, entry)
			}
		}
	}
	return document
}
