// Package stuckdeletion finds deletions that start and never end.
package stuckdeletion

import (
	_ "embed"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
	"github.com/gitopsvet/gitopsvet/rules/internal/loss"
	"github.com/gitopsvet/gitopsvet/rules/internal/remark"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{
	Name: "stuck-deletion", Doc: doc, Severity: lint.Error, Compares: true,
	FollowsFrom: []string{"unsafe-move", "destructive-prune", "dangling-reference"}, Run: run,
}

func run(pass *lint.Pass) {
	for _, fate := range pass.Change.Fates.With(repograph.Stuck) {
		d := diagnose(fate)
		pass.Report(d)
		// These merge into the same finding. The object that hangs comes last, as FollowsFrom goes by the last subject.
		for _, owner := range fate.HoldsUp {
			d.Subjects = []repograph.ID{owner, fate.Object.ID}
			pass.Report(d)
		}
	}
	for _, wait := range pass.Change.Unconfirmed {
		d := remark.Diagnostic(wait)
		d.Severity = lint.Warning
		pass.Report(d)
	}
}

func diagnose(fate *repograph.Fate) lint.Diagnostic {
	id := fate.Object.ID
	d := lint.Diagnostic{
		At: fate.Object.Ref("metadata.name"), Subjects: []repograph.ID{id}, Cause: id.Qualified(),
		Message: "this change deletes " + id.Title() + ", and it will hang in Terminating",
		Related: fate.Why, Help: fate.Remedy,
	}
	if fate.MayEnd {
		d.Severity, d.Message = lint.Warning, "this change deletes "+id.Title()+", and that can hang"
	}
	var waiting []string
	for _, owner := range fate.HoldsUp {
		waiting = append(waiting, owner.Title())
	}
	if len(waiting) > 0 {
		d.Message += "; that holds up " + loss.List(waiting) + " too"
	}
	return d
}
