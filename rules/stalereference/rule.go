// Package stalereference reports commands that name an owner that is gone.
package stalereference

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule stale-reference.
var Analyzer = &lint.Analyzer{Name: "stale-reference", Doc: doc, Severity: lint.Error, Compares: true, Run: run}

func run(pass *lint.Pass) {
	for cause, line := range pass.Change.MentionsByLine(func(m repograph.Mention) bool { return len(m.Objects) > 0 }) {
		first := line[0]
		d := lint.Diagnostic{At: first.At, Cause: cause, Message: message(first), Help: help(first), IsMention: true}
		if !first.Breaks {
			d.Severity = lint.Warning
		}
		if !first.Command.IsZero() {
			d.Related = append(d.Related, repograph.Evidence{Message: "the name reaches this command", At: first.Command})
		}
		for i, m := range line {
			d.Subjects = append(d.Subjects, m.Objects...)
			d.Fix = append(d.Fix, lint.Edit{At: m.At, NewText: m.Replacement})
			if !m.Earlier() {
				d.Related = append(d.Related, repograph.Evidence{Message: m.Objects[0].Title() + " is declared here", At: m.Was})
			} else if i > 0 {
				d.Related = append(d.Related, repograph.Evidence{Message: message(m), At: m.At})
			}
		}
		if slices.ContainsFunc(d.Fix, func(edit lint.Edit) bool { return edit.NewText == "" }) {
			d.Fix = nil
		}
		pass.Report(d)
	}
}

func message(m repograph.Mention) string {
	verb, when := "names", "this change removes"
	if m.Breaks {
		verb = "needs"
	}
	if m.Earlier() {
		when = "was removed in " + m.DeletedBy.String()
	}
	return fmt.Sprintf("a command %s %s, which %s", verb, m.Objects[0].Title(), when)
}

func help(m repograph.Mention) string {
	switch {
	case m.Replacement != "":
		return "write " + m.Replacement + ", its new name"
	case m.Successor != "":
		return fmt.Sprintf("name %s %s, which takes its place, or remove the command", m.Objects[0].Kind, m.Successor)
	}
	return "remove the command, or name the " + m.Objects[0].Kind + " that replaces it"
}
