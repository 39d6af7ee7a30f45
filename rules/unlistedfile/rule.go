// Package unlistedfile finds new manifests that their kustomization file leaves out.
package unlistedfile

import (
	_ "embed"
	"path"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "unlisted-file", Doc: doc, Severity: lint.Warning, Compares: true, Run: run}

func run(pass *lint.Pass) {
	for _, file := range pass.Change.Unlisted {
		d := lint.Diagnostic{
			At: repograph.Ref{Revision: repograph.Head, Path: file.Path, Field: "kind"}, Paths: []string{file.Path},
			Message: path.Base(file.Path) + " is new, and nothing will apply it",
			Related: []repograph.Evidence{{
				Message: "it is not listed here",
				At:      repograph.Ref{Revision: repograph.Head, Path: file.Kustomization, Field: "resources"},
			}},
			Help: "add it to the resources of " + file.Kustomization,
		}
		if file.Dir != "" {
			d.Paths, d.Message = []string{file.Dir, file.Path}, "the folder "+file.Dir+" is new, and nothing will apply it"
		}
		pass.Report(d)
	}
}
