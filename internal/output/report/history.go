package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/fatih/color"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/lint"
)

// Commit is what a check of one commit against its first parent found.
type Commit struct {
	ID, Subject string
	Findings    []check.Finding
	// Gaps are what could not be rendered. Only those that the commit touches are reported.
	Gaps []affected.Gap
	// Skipped says why it could not be checked, if it could not.
	Skipped string
}

// WriteHistory writes what would have been caught in some commits, as Text or JSON.
func WriteHistory(w io.Writer, format Format, commits []Commit, options Options) error {
	switch format {
	case Text:
		return writeHistoryText(w, commits, options)
	case JSON:
		return writeHistoryJSON(w, commits)
	}
	return fmt.Errorf("unknown format %q: use text or json", format)
}

func writeHistoryJSON(w io.Writer, commits []Commit) error {
	type jsonCommit struct {
		Commit   string        `json:"commit"`
		Subject  string        `json:"subject"`
		Findings []jsonFinding `json:"findings"`
		Gaps     []jsonGap     `json:"gaps"`
		Skipped  string        `json:"skipped,omitempty"`
	}
	return emitJSON(w, struct {
		Version int          `json:"version"`
		Commits []jsonCommit `json:"commits"`
	}{jsonVersion, each(commits, func(c Commit) jsonCommit {
		return jsonCommit{c.ID, c.Subject, each(c.Findings, newJSONFinding), each(touchedGaps(c.Gaps), newJSONGap), c.Skipped}
	})})
}

func writeHistoryText(w io.Writer, commits []Commit, options Options) error {
	s := newScreen(options.Color)
	var blocked, warned, unseen int
	var skipped []Commit
	for _, commit := range commits {
		if commit.Skipped != "" {
			skipped = append(skipped, commit)
		}
		if len(touchedGaps(commit.Gaps)) > 0 {
			unseen++
		}
		shown := filter(commit.Findings, func(f check.Finding) bool { return options.EveryNote || f.Severity > lint.Note })
		if len(shown) == 0 {
			continue
		}
		if slices.ContainsFunc(shown, func(f check.Finding) bool { return f.Severity == lint.Error }) {
			blocked++
		} else if shown[0].Severity == lint.Warning {
			warned++
		}
		s.Line(s.Paint(fmt.Sprintf("%.10s", commit.ID), color.FgYellow), " ", s.Paint(escape.Line(commit.Subject), color.Bold))
		for _, finding := range shown {
			_, _ = s.WriteString("  ")
			s.heading(finding, "")
		}
		s.Line()
	}
	s.Line(fmt.Sprintf("Commits checked: %d. With an error: %d. With only warnings: %d.", len(commits)-len(skipped), blocked, warned))
	if unseen > 0 {
		s.Line(fmt.Sprintf("Not fully checked: %d, which change something that could not be rendered.", unseen))
	}
	if len(skipped) > 0 {
		s.Line(fmt.Sprintf("Not checked: %d, the first being %.10s: %s", len(skipped), skipped[0].ID, escape.Line(skipped[0].Skipped)))
	}
	return emit(w, s.String())
}
