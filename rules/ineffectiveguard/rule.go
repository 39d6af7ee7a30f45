// Package ineffectiveguard reports protections that do nothing as they are written or placed.
package ineffectiveguard

import (
	_ "embed"

	"github.com/gitopsvet/gitopsvet/internal/argocd"
	"github.com/gitopsvet/gitopsvet/internal/flux"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule ineffective-guard.
var Analyzer = &lint.Analyzer{Name: "ineffective-guard", Doc: doc, Severity: lint.Warning, Run: run}

func run(pass *lint.Pass) {
	report := func(object *repograph.Object) {
		for _, mistake := range append(flux.IneffectiveGuards(object), argocd.IneffectiveGuards(object)...) {
			pass.Report(lint.Diagnostic{
				At: mistake.At, Subjects: []repograph.ID{object.ID}, Cause: object.ID.String() + " " + mistake.At.Field,
				Message: mistake.Message, Help: mistake.Help,
			})
		}
	}
	for _, owner := range pass.Graph.Owners {
		if owner.Parent() == nil {
			report(owner.Object)
		}
		for _, object := range owner.Objects {
			report(object)
		}
	}
}
