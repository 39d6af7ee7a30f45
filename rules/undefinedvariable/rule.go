// Package undefinedvariable finds substitution variables that have no value.
package undefinedvariable

import (
	_ "embed"
	"bytes"
	"fmt"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "undefined-variable", Doc: doc, Severity: lint.Error, Run: run}

func run(pass *lint.Pass) {
	for _, owner := range pass.Graph.Owners {
		for _, variable := range owner.Undefined {
			object := owner.Objects[variable.Object]
			help := fmt.Sprintf("define it, give it a default as in ${%[1]s:=value}, or write $${%[1]s} if it is not meant for Flux", variable.Name)
			if variable.Nearest != "" {
				help = fmt.Sprintf("did you mean ${%s}? If not, %s", variable.Nearest, help)
			}
			pass.Report(lint.Diagnostic{
				At: object.Ref("").Narrow(spelling(object, variable.Name)), Subjects: []repograph.ID{object.ID}, Cause: variable.Name,
				Message: fmt.Sprintf("${%s} in %s has no value, so the build will fail, or before Flux 2.9 leave it empty", variable.Name, object.ID.Title()),
				Related: []repograph.Evidence{{Message: "none of these sources defines it", At: owner.Ref("spec.postBuild")}},
				Help:    help,
			})
		}
	}
}

// spelling keeps the closing brace where there is one, so that ${HOST} is not found in ${HOSTNAME}.
func spelling(object *repograph.Object, name string) string {
	if plain := "${" + name + "}"; bytes.Contains(object.Manifest.JSON, []byte(plain)) {
		return plain
	}
	return "${" + name
}
