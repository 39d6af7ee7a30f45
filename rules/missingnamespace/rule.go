// Package missingnamespace finds namespaced objects that no layer gives a namespace.
package missingnamespace

import (
	_ "embed"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "missing-namespace", Doc: doc, Severity: lint.Error, Run: run}

var ownerSetting = map[repograph.Engine]string{repograph.Flux: "spec.targetNamespace", repograph.ArgoCD: "spec.destination.namespace"}

func run(pass *lint.Pass) {
	for object := range pass.Graph.Objects() {
		if pass.Graph.LacksNamespace(object) {
			owner := object.Owner
			pass.Report(lint.Diagnostic{
				At: object.Ref(""), Subjects: []repograph.ID{object.ID}, Cause: owner.ID.Qualified(), Key: "no namespace",
				Message: object.ID.Title() + " gets no namespace from any layer, so " + owner.ID.Title() + " will fail to apply",
				Help:    "set metadata.namespace, or `namespace` in the kustomization file, or " + ownerSetting[owner.Engine] + " on " + owner.ID.Title(),
				RestsOn: pass.Graph.AsImported(owner.Object),
			})
		}
	}
}
