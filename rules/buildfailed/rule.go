// Package buildfailed reports owners whose render fails.
package buildfailed

import (
	"cmp"
	_ "embed"
	"fmt"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule build-failed.
var Analyzer = &lint.Analyzer{Name: "build-failed", Doc: doc, Severity: lint.Error, Run: run}

func run(pass *lint.Pass) {
	for _, owner := range pass.Graph.Owners {
		failure := pass.Change.FailureOf(owner)
		if failure == nil {
			continue
		}
		d := lint.Diagnostic{
			At:       owner.Ref(cmp.Or(failure.Field, "metadata.name")).Narrow(failure.Text),
			Subjects: []repograph.ID{owner.ID},
			Cause:    owner.ID.String(),
			Message:  fmt.Sprintf("%s will fail, and apply nothing: %s", owner.ID.Title(), failure.Message),
			Help:     cmp.Or(failure.Help, "fix it; `gitopsvet render "+owner.ID.String()+"` shows the result"),
		}
		if failure.Path != "" {
			d.At = repograph.Ref{Revision: pass.Graph.Revision, Path: failure.Path, Line: failure.Line, Text: failure.Text}
			d.Cause = failure.Path + " " + failure.Message
		}
		if failure.Missing != "" {
			d.Paths, d.Cause = []string{failure.Missing}, failure.Missing
		}
		if before := pass.Change.Base.Owner(owner.ID); owner.Assumed && (before == nil || before.Failure != nil) {
			d.Severity = lint.Warning // that it is applied at all is a guess
		}
		if owner.Pin != "" && failure.Path == "" && failure.Missing == "" {
			d.Severity = lint.Warning // the other ref moves by itself, and our copy may be old
		}
		pass.Report(d)
	}
}
