// Package removedapi reports objects whose apiVersion or kind the cluster does not serve.
package removedapi

import (
	_ "embed"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/schema"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule removed-api.
var Analyzer = &lint.Analyzer{Name: "removed-api", Doc: doc, Severity: lint.Error, NeedsNoOwner: true, Run: run}

func run(pass *lint.Pass) {
	head := schema.NewSet(pass.Graph)
	var deployed *schema.Set
	if !pass.All {
		deployed = schema.NewSet(pass.Change.Base)
	}
	for _, object := range slices.Concat(head.Affected(pass.Change, pass.All), pass.Recheck) {
		unserved := head.Unserved(object, deployed)
		if unserved == nil {
			continue
		}
		d := lint.Diagnostic{
			At: object.At(unserved.Field), Subjects: []repograph.ID{object.ID}, Cause: object.Manifest.APIVersion + " " + object.ID.Kind,
			Message: object.ID.Title() + " can't be applied: " + unserved.Message, Help: unserved.Hint,
		}
		if !unserved.IsCertain {
			d.Severity, d.Message = lint.Warning, object.ID.Title()+" may not be applied: "+unserved.Message
		}
		if unserved.CRD != nil {
			d.Related = []repograph.Evidence{{Message: "these are the versions of its CRD", At: unserved.CRD.Ref("spec.versions")}}
		}
		pass.Report(d)
	}
}
