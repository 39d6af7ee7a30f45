// Package unstablerender reports what a chart generates anew at each render under Argo CD.
package unstablerender

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule unstable-render.
var Analyzer = &lint.Analyzer{Name: "unstable-render", Doc: doc, Severity: lint.Warning, SameInEveryCluster: true, Run: run}

func run(pass *lint.Pass) {
	for _, owner := range pass.Graph.Owners {
		// The objects of one owner are one finding. A Secret leads, since the others mostly hold its checksum or its certificate.
		var secrets, others []*repograph.Object
		for _, object := range owner.Objects {
			switch {
			case len(object.Handling.UnstableFields) == 0:
			case object.ID.GroupKind() == repograph.Secret:
				secrets = append(secrets, object)
			default:
				others = append(others, object)
			}
		}
		for _, object := range slices.Concat(secrets, others) {
			pass.Report(diagnose(object))
		}
	}
}

func diagnose(object *repograph.Object) lint.Diagnostic {
	fields := object.Handling.UnstableFields
	what := string(fields[0])
	if len(fields) > 1 {
		what += fmt.Sprintf(" and %d more", len(fields)-1)
	}
	d := lint.Diagnostic{
		At: object.At(fields[0]), Subjects: []repograph.ID{object.ID}, Cause: object.Owner.ID.Qualified(), Key: "unstable",
		Message: fmt.Sprintf("%s can be overwritten at each commit: its chart generates %s anew in every render", object.ID.Title(), what),
		Related: []repograph.Evidence{{Message: "Argo CD runs helm template, where lookup finds nothing", At: object.Owner.Ref("metadata.name")}},
		Help:    "give the chart the value or an existing Secret, or list the field in `ignoreDifferences` and set `RespectIgnoreDifferences=true`",
	}
	if object.Handling.RecreatedOnRun {
		d.Help = "give the chart the value or an existing Secret; each sync creates this object again, whatever `ignoreDifferences` says"
	}
	return d
}
