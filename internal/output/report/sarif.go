package report

import (
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const (
	sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	homePage    = "https://github.com/gitopsvet/gitopsvet"

	// GitHub refuses a file that is past one of these.
	maxSARIFDescription = 1024
	maxSARIFResults     = 25000
)

// In a SARIF message, braces are placeholders and brackets are links.
var sarifLiteral = strings.NewReplacer("{", "{{", "}", "}}", "[", `\[`, "]", `\]`, `\`, `\\`)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	ColumnKind  string            `json:"columnKind"`
	Results     []sarifResult     `json:"results"`
	Properties  sarifProperties   `json:"properties"`
}

// sarifProperties has the fields of the JSON report for which SARIF has no place.
type sarifProperties struct {
	Verdict  check.Verdict `json:"verdict"`
	Headline string        `json:"headline"`
	Losses   []jsonLoss    `json:"losses"`
}

type sarifDriver struct {
	Name           string      `json:"name"`
	Version        string      `json:"version,omitempty"`
	InformationURI string      `json:"informationUri"`
	Rules          []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID                   string       `json:"id"`
	ShortDescription     sarifMessage `json:"shortDescription"`
	FullDescription      sarifMessage `json:"fullDescription"`
	Help                 sarifMessage `json:"help"`
	DefaultConfiguration struct {
		Level lint.Severity `json:"level"`
	} `json:"defaultConfiguration"`
	Properties map[string]string `json:"properties"`
}

type sarifMessage struct {
	Text     string `json:"text"`
	Markdown string `json:"markdown,omitempty"`
}

type sarifInvocation struct {
	ExecutionSuccessful bool                `json:"executionSuccessful"`
	Notifications       []sarifNotification `json:"toolExecutionNotifications"`
}

type sarifNotification struct {
	Level   lint.Severity `json:"level"`
	Message sarifMessage  `json:"message"`
}

type sarifResult struct {
	RuleID              string            `json:"ruleId"`
	Level               lint.Severity     `json:"level"`
	Message             sarifMessage      `json:"message"`
	Locations           []sarifLocation   `json:"locations"`
	RelatedLocations    []sarifLocation   `json:"relatedLocations,omitempty"`
	PartialFingerprints map[string]string `json:"partialFingerprints"`
}

type sarifLocation struct {
	ID               int `json:"id,omitempty"`
	PhysicalLocation struct {
		ArtifactLocation struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region sarifRegion `json:"region"`
	} `json:"physicalLocation"`
}

type sarifRegion struct {
	StartLine   int `json:"startLine"`
	StartColumn int `json:"startColumn"`
	EndLine     int `json:"endLine"`
	EndColumn   int `json:"endColumn"`
}

// writeSARIF leaves out what was waived, since GitHub opens an alert for a suppressed result.
func writeSARIF(w io.Writer, result *check.Result, options Options) error {
	run := sarifRun{
		ColumnKind:  "unicodeCodePoints",
		Results:     sarifResults(result.Findings[:min(len(result.Findings), maxSARIFResults)]),
		Invocations: []sarifInvocation{{true, sarifNotifications(result)}},
		Properties:  sarifProperties{Verdict: result.Verdict(), Headline: headline(result, options.Plan), Losses: each(result.Losses, newJSONLoss)},
	}
	run.Tool.Driver = sarifDriver{"gitopsvet", options.Version, homePage, each(result.Rules, newSARIFRule)}
	return emitJSON(w, sarifLog{sarifSchema, "2.1.0", []sarifRun{run}})
}

func sarifNotifications(result *check.Result) []sarifNotification {
	return each(remarks(result), func(line string) sarifNotification {
		return sarifNotification{lint.Warning, sarifMessage{Text: sarifText(line)}}
	})
}

func newSARIFRule(analyzer *lint.Analyzer) sarifRule {
	summary, _, _ := strings.Cut(analyzer.Doc, "\n")
	description := sarifMessage{Text: screen.Clip(summary, maxSARIFDescription)}
	rule := sarifRule{
		ID: analyzer.Name, ShortDescription: description, FullDescription: description,
		Help:       sarifMessage{summary + " For more, run: gitopsvet explain " + analyzer.Name, analyzer.Doc},
		Properties: map[string]string{"precision": "high", "problem.severity": analyzer.Severity.String()},
	}
	if analyzer.Severity == lint.Note {
		rule.Properties["problem.severity"] = "recommendation"
	}
	rule.DefaultConfiguration.Level = analyzer.Severity
	return rule
}

// sarifResults returns one result for each rule and line, since GitHub tells alerts apart by no more than that.
func sarifResults(findings []check.Finding) []sarifResult {
	results, index := []sarifResult{}, map[string]int{}
	for _, f := range findings {
		at := anchor(f)
		key := f.Rule + " " + fileLine(at)
		if _, seen := index[key]; !seen {
			index[key] = len(results)
			results = append(results, sarifResult{
				RuleID: f.Rule, Level: f.Severity, Locations: []sarifLocation{newSARIFLocation(0, at)},
				PartialFingerprints: map[string]string{"gitopsvet/v1": f.Fingerprint},
			})
		}
		results[index[key]].add(f)
	}
	return results
}

func (r *sarifResult) add(f check.Finding) {
	lines := []string{sarifText(anchoredMessage(f)) + "."}
	for _, related := range f.Related[:min(len(f.Related), maxEvidence)] {
		line := sarifText(related.Message) + "."
		if at := related.Location; at.Revision == repograph.Base || at.Repository != "" {
			line = sarifText(fileLine(at)) + side(at) + ": " + line
		} else if at.Path != "" { // GitHub shows a related location only where the message links to it
			id := len(r.RelatedLocations) + 1
			r.RelatedLocations = append(r.RelatedLocations, newSARIFLocation(id, whole(at)))
			line = fmt.Sprintf("[%s](%d): %s", sarifText(fileLine(at)), id, line)
		}
		lines = append(lines, line)
	}
	lines = append(lines, "Help: "+sarifText(f.Help)+".")
	if r.Message.Text != "" {
		lines = slices.Insert(lines, 0, r.Message.Text, "")
	}
	r.Message.Text = strings.Join(lines, "\n")
}

func sarifText(text string) string { return sarifLiteral.Replace(escape.Line(text)) }

func newSARIFLocation(id int, at check.Span) sarifLocation {
	location := sarifLocation{ID: id}
	// A colon in the first segment would read as a scheme.
	location.PhysicalLocation.ArtifactLocation.URI = strings.ReplaceAll((&url.URL{Path: at.Path}).EscapedPath(), ":", "%3A")
	location.PhysicalLocation.Region = sarifRegion{at.Line, at.Column, at.Line, at.Column + at.Width}
	return location
}
