package report

import (
	"io"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// jsonVersion changes only when a field goes or changes its meaning.
const jsonVersion = 1

type jsonReport struct {
	Version    int           `json:"version"`
	Base       *string       `json:"base"`
	Head       string        `json:"head"`
	BaseReason string        `json:"baseReason"`
	Findings   []jsonFinding `json:"findings"`
	Waived     []jsonWaived  `json:"waived"`
	Gaps       []jsonGap     `json:"gaps"`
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
	Revision repograph.Revision `json:"revision"`
	Path     string             `json:"path"`
	Line     int                `json:"line"`
	Column   int                `json:"column"`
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

type jsonGap struct {
	Owner     string   `json:"owner"`
	Reason    string   `json:"reason"`
	Touched   bool     `json:"touched"`
	Fetchable bool     `json:"fetchable"`
	Clusters  []string `json:"clusters"`
}

func writeJSON(w io.Writer, result *lint.Result, _ Options) error {
	document := jsonReport{
		Version: jsonVersion, Head: result.Head, BaseReason: result.BaseReason,
		Findings: each(result.Findings, newJSONFinding),
		Waived:   each(result.Waived, func(w lint.Waived) jsonWaived { return jsonWaived{w.Rule, orEmpty(w.Subjects), w.Reason} }),
		Gaps:     each(result.Gaps, newJSONGap),
	}
	if result.Base != "" {
		document.Base = &result.Base
	}
	return emitJSON(w, document)
}

func newJSONFinding(f lint.Finding) jsonFinding {
	return jsonFinding{
		Rule: f.Rule, Severity: f.Severity, Message: f.Message, Help: f.Help, Fingerprint: f.Fingerprint,
		Clusters: orEmpty(f.Clusters), Subjects: orEmpty(f.Subjects), Location: newJSONLocation(f.Location),
		Related: each(f.Related, func(r lint.Related) jsonRelated { return jsonRelated{r.Message, newJSONLocation(r.Location)} }),
		Fixable: len(f.Fix) > 0,
	}
}

func newJSONLocation(at lint.Span) jsonLocation {
	return jsonLocation{at.Revision, at.Path, at.Line, at.Column}
}

func newJSONGap(g lint.Gap) jsonGap {
	return jsonGap{g.Owner, g.Reason, g.Touched, g.Fetchable, orEmpty(g.Clusters)}
}
