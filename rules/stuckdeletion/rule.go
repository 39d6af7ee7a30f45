// Package stuckdeletion finds deletions that start and never end.
package stuckdeletion

import (
	_ "embed"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{
	Name: "stuck-deletion", Doc: doc, Severity: lint.Error, Compares: true,
	YieldsTo: []string{"unsafe-move"}, FollowsFrom: []string{"destructive-prune"}, Run: run,
}

func run(pass *lint.Pass) {
	for _, fate := range pass.Change.Fates.With(repograph.Stuck) {
		d := lint.Diagnostic{
			At: fate.Object.Ref("metadata.name"), Subjects: []repograph.ID{fate.Object.ID},
			Message: "this change deletes " + fate.Object.ID.Title() + ", and it will hang in Terminating",
			Related: fate.Why, Help: fate.Remedy,
		}
		if fate.MayEnd {
			d.Severity, d.Message = lint.Warning, "this change deletes "+fate.Object.ID.Title()+", and that can hang"
		}
		pass.Report(d)
	}
}
