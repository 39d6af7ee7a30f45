package report

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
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

// writeGitLab starts with an item for the verdict, if there is more to say than the findings do.
func writeGitLab(w io.Writer, result *check.Result, options Options) error {
	issues := each(result.Findings, func(f check.Finding) gitlabIssue {
		return newGitLabIssue(f, anchoredMessage(f)+". Help: "+f.Help)
	})
	if lines := remarks(result); len(lines) > 0 {
		text := headline(result, options.Plan) + " " + screen.Clip(strings.Join(lines, ". "), maxFolded) + "."
		// GitLab shows only the fingerprints that the target branch does not have.
		verdict := check.Finding{Rule: "verdict", Severity: lint.Warning, Fingerprint: tree.Digest([]byte(text))}
		verdict.Anchor.Path = cmp.Or(result.ChangedFile, ".")
		issues = slices.Insert(issues, 0, newGitLabIssue(verdict, text))
	}
	return emitJSON(w, issues)
}

func newGitLabIssue(f check.Finding, description string) gitlabIssue {
	issue := gitlabIssue{Description: escape.Line(description), CheckName: f.Rule, Fingerprint: f.Fingerprint, Severity: gitlabSeverities[f.Severity]}
	at := anchor(f)
	issue.Location.Path, issue.Location.Lines.Begin = at.Path, at.Line
	return issue
}
