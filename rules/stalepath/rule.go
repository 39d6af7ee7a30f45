// Package stalepath reports mentions of files and directories that are gone.
package stalepath

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule stale-path.
var Analyzer = &lint.Analyzer{Name: "stale-path", Doc: doc, Severity: lint.Error, Compares: true, Run: run}

func run(pass *lint.Pass) {
	for cause, line := range pass.Change.MentionsByLine(func(m repograph.Mention) bool { return m.Path != "" }) {
		first := line[0]
		d := lint.Diagnostic{At: first.At, Cause: cause, Severity: lint.Note, Message: message(first), Help: help(first), IsMention: true}
		if first.Breaks && !first.Command.IsZero() {
			d.Related = append(d.Related, repograph.Evidence{Message: "the path reaches this command", At: first.Command})
		}
		for _, m := range line {
			d.Severity = max(d.Severity, severity(m))
			if !slices.Contains(d.Paths, m.Path) {
				d.Paths = append(d.Paths, m.Path)
				if m.At != first.At {
					d.Related = append(d.Related, repograph.Evidence{Message: message(m), At: m.At})
				}
			}
			d.Fix = append(d.Fix, lint.Edit{At: m.At, NewText: m.Replacement})
		}
		if d.Fix = slices.Compact(d.Fix); slices.ContainsFunc(d.Fix, func(edit lint.Edit) bool { return edit.NewText == "" }) {
			d.Fix = nil
		}
		pass.Report(d)
	}
}

func severity(m repograph.Mention) lint.Severity {
	switch {
	case m.Breaks:
		return lint.Error
	case m.Earlier():
		return lint.Note
	}
	return lint.Warning
}

func message(m repograph.Mention) string {
	what, when := "this line points at", "this change deletes"
	if m.Breaks {
		what = "a command reads"
	}
	if m.IsStray {
		return fmt.Sprintf("%s a path that led to %s, and that leads nowhere after this change", what, m.Path)
	}
	if m.Pattern != "" {
		return fmt.Sprintf("%s %s, which matched %s and matches nothing after this change", what, m.Pattern, m.Path)
	}
	if m.Earlier() {
		when = "is gone since " + m.DeletedBy.String()
	} else if m.Successor != "" {
		when = "this change moves"
	}
	return fmt.Sprintf("%s %s, which %s", what, m.Path, when)
}

func help(m repograph.Mention) string {
	switch {
	case m.Replacement != "":
		return "write " + m.Replacement
	case m.Successor == m.Path:
		return "write the path from where it now starts"
	case m.Successor != "":
		return "it seems to be at " + m.Successor + " now"
	}
	return "give the path that replaces it, or remove the mention"
}
