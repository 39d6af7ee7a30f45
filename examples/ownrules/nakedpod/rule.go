// Package nakedpod is an example of a rule.
package nakedpod

import (
	_ "embed"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "naked-pod", Doc: doc, Severity: lint.Warning, Run: run}

func run(pass *lint.Pass) {
	for object := range pass.Graph.Objects() {
		if object.ID.Kind == "Pod" {
			pass.Report(lint.Diagnostic{
				At:       object.Ref("metadata.name"),
				Subjects: []repograph.ID{object.ID},
				Message:  object.ID.Title() + " will not come back when its node is drained",
				Help:     "run it from a Deployment",
			})
		}
	}
}
