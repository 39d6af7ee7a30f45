// Package undefinedvariable finds substitution variables that have no value.
package undefinedvariable

import (
	_ "embed"
	"fmt"

	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "undefined-variable", Doc: doc, Severity: lint.Error, Run: run}

func run(pass *lint.Pass) {
	index := refs.NewIndex(pass.Graph)
	for _, owner := range pass.Graph.Owners {
		reportClusterKeys(pass, owner)
		if len(owner.Undefined) == 0 {
			continue
		}
		if index.VariableInjector(owner.ID.Cluster) != nil {
			continue // a webhook or policy may add any variable
		}
		for _, variable := range owner.Undefined {
			if index.MayInject(owner, variable.Name) {
				continue
			}
			d := diagnose(owner.Objects[variable.Object], variable)
			before := pass.Change.Base.Owner(owner.ID)
			d.Worsened = !variable.Emptied && before != nil && len(before.Undefined) > 0 && before.Undefined[0].Emptied
			pass.Report(d)
		}
	}
}

// reportClusterKeys reports the labels and annotations that an ApplicationSet reads of an imported cluster that lacks them.
func reportClusterKeys(pass *lint.Pass, set *repograph.Owner) {
	for _, gap := range set.Gaps {
		for _, parameter := range gap.NotImported {
			pass.Report(lint.Diagnostic{
				Severity: lint.Warning, At: set.Ref("spec.template").Narrow(parameter), Subjects: []repograph.ID{set.ID}, Cause: parameter,
				Message: fmt.Sprintf("%s reads %s, which a cluster lacks in %s", set.ID.Title(), parameter, pass.Graph.ImportOf(set.ID.Cluster).Title()),
				Help:    "add it to the cluster's Secret or, if that has it by now, run `gitopsvet import` again",
			})
		}
	}
}

func diagnose(object *repograph.Object, variable repograph.Variable) lint.Diagnostic {
	d := lint.Diagnostic{
		At: object.Ref("").Narrow("${" + variable.Name + "}"), Subjects: []repograph.ID{object.ID}, Cause: variable.Name,
		Message: fmt.Sprintf("${%s} in %s has no value, so the build will fail, or before Flux 2.9 leave it empty", variable.Name, object.ID.Title()),
		Related: []repograph.Evidence{{Message: "none of these sources defines it", At: object.Owner.Ref("spec.postBuild")}},
		Help:    fmt.Sprintf("define it, give it a default as in ${%[1]s:=value}, or write $${%[1]s} if it is not meant for Flux", variable.Name),
	}
	if variable.VersionKnown {
		d.Message = fmt.Sprintf("${%s} in %s has no value, so the build will fail", variable.Name, object.ID.Title())
	}
	if variable.Emptied {
		d.Message = fmt.Sprintf("${%s} in %s has no value, so it will be left empty", variable.Name, object.ID.Title())
	}
	if variable.Imported != "" {
		d.Severity, d.Help = lint.Warning, d.Help+"; if the cluster has it by now, run `gitopsvet import` again"
		d.Message = fmt.Sprintf("${%s} in %s has no value in git or in %s", variable.Name, object.ID.Title(), repograph.ImportTitle(variable.Imported))
	}
	if variable.Nearest != "" {
		d.Help = fmt.Sprintf("did you mean ${%s}? If not, %s", variable.Nearest, d.Help)
	}
	if object.ID.GroupKind() == repograph.CRD && variable.Emptied {
		d.Severity = lint.Warning // it is in a description, which this Flux blanks at no cost
	}
	return d
}
