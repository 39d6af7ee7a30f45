package report

import (
	"io"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/lint"
)

var gitlabSeverities = map[lint.Severity]string{lint.Error: "critical", lint.Warning: "minor", lint.Note: "info"}

// gitlabIssue is an item of a Code Quality report.
type gitlabIssue struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

func writeGitLab(w io.Writer, result *check.Result, _ Options) error {
	return emitJSON(w, each(result.Findings, func(f check.Finding) gitlabIssue {
		issue := gitlabIssue{
			Description: escape.Line(anchoredMessage(f) + ". Help: " + f.Help),
			CheckName:   f.Rule, Fingerprint: f.Fingerprint, Severity: gitlabSeverities[f.Severity],
		}
		at := anchor(f)
		issue.Location.Path, issue.Location.Lines.Begin = at.Path, at.Line
		return issue
	}))
}
