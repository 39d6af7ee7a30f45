// Package invalidannotation finds Argo CD settings that are ignored as they are spelt.
package invalidannotation

import (
	_ "embed"

	"github.com/gitopsvet/gitopsvet/internal/argocd"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "invalid-annotation", Doc: doc, Severity: lint.Warning, Run: run}

func run(pass *lint.Pass) {
	for object := range pass.Graph.Objects() {
		check(pass, object)
	}
	for _, owner := range pass.Graph.Owners {
		if owner.Parent() == nil {
			check(pass, owner.Object)
		}
	}
}

func check(pass *lint.Pass, object *repograph.Object) {
	for _, m := range argocd.Misspellings(object) {
		pass.Report(lint.Diagnostic{
			At: m.At, Subjects: []repograph.ID{object.ID}, Cause: object.ID.Qualified() + " " + m.At.Text,
			Message: m.Message, Help: m.Help,
		})
	}
}
