// Package undefinedvariable finds substitution variables that have no value.
package undefinedvariable

import (
	"bytes"
	_ "embed"
	"fmt"
	"regexp"
	"sync"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "undefined-variable", Doc: doc, Severity: lint.Error, Run: run}

func run(pass *lint.Pass) {
	injected := sync.OnceValue(func() map[string]bool { return clustersThatInject(pass.Graph) })
	for _, owner := range pass.Graph.Owners {
		for _, variable := range owner.Undefined {
			if !injected()[owner.ID.Cluster] {
				pass.Report(diagnose(owner.Objects[variable.Object], variable))
			}
		}
	}
}

func diagnose(object *repograph.Object, variable repograph.Variable) lint.Diagnostic {
	d := lint.Diagnostic{
		At: object.Ref("").Narrow(spelling(object, variable.Name)), Subjects: []repograph.ID{object.ID}, Cause: variable.Name,
		Message: fmt.Sprintf("${%s} in %s has no value, so the build will fail, or before Flux 2.9 leave it empty", variable.Name, object.ID.Title()),
		Related: []repograph.Evidence{{Message: "none of these sources defines it", At: object.Owner.Ref("spec.postBuild")}},
		Help:    fmt.Sprintf("define it, give it a default as in ${%[1]s:=value}, or write $${%[1]s} if it is not meant for Flux", variable.Name),
	}
	if variable.Emptied {
		d.Message = fmt.Sprintf("${%s} in %s has no value, so it will be left empty", variable.Name, object.ID.Title())
	}
	if variable.Nearest != "" {
		d.Help = fmt.Sprintf("did you mean ${%s}? If not, %s", variable.Nearest, d.Help)
	}
	if object.ID.GroupKind() == repograph.CRD {
		d.Severity = lint.Warning // it is in a description, which an older Flux may blank at no cost
	}
	return d
}

var (
	policyKind = regexp.MustCompile(`^(MutatingAdmissionPolicy|MutatingPolicy|ClusterPolicy|Policy|Assign)$`)
	// A remote chart shows nothing of its webhook but its name.
	mutatorName = regexp.MustCompile(`kustomiz.*(mutat|webhook)`)
)

// clustersThatInject finds where an admission webhook or policy may add variables to Kustomizations.
func clustersThatInject(graph *repograph.Graph) map[string]bool {
	clusters := map[string]bool{}
	for object := range graph.Objects() {
		mentions := func(text string) bool { return bytes.Contains(object.Manifest.JSON, []byte(text)) }
		isWebhook := object.ID.Kind == "MutatingWebhookConfiguration" && mentions(`"kustomize.toolkit.fluxcd.io"`)
		if isWebhook || policyKind.MatchString(object.ID.Kind) && mentions("postBuild") || object.Owns != nil && mutatorName.MatchString(object.ID.Name) {
			clusters[object.ID.Cluster] = true
		}
	}
	return clusters
}

// spelling keeps the closing brace where there is one, so that ${HOST} is not found in ${HOSTNAME}.
func spelling(object *repograph.Object, name string) string {
	if plain := "${" + name + "}"; bytes.Contains(object.Manifest.JSON, []byte(plain)) {
		return plain
	}
	return "${" + name
}
