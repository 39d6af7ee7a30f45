// Package projectviolation finds Applications that their AppProject does not let sync.
package projectviolation

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/argocd"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "project-violation", Doc: doc, Severity: lint.Error, Run: run}

func run(pass *lint.Pass) {
	projects := argocd.NewProjects(pass.Graph)
	for _, app := range pass.Graph.Owners {
		for _, v := range projects.Violations(app) {
			project := v.Rule.Object.ID
			pass.Report(lint.Diagnostic{
				At: v.At, Subjects: slices.Compact([]repograph.ID{app.ID, argocd.Author(app).ID}), Cause: project.Qualified() + " " + v.What,
				Message: fmt.Sprintf("%s will not sync: its project %s does not allow %s", app.ID.Title(), project.Name, v.What),
				Related: []repograph.Evidence{{Message: "the project's rule", At: v.Rule}},
				Help:    v.Help,
			})
		}
	}
}
