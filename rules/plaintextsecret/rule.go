// Package plaintextsecret finds Secrets that are committed in the clear where SOPS was meant.
package plaintextsecret

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule plaintext-secret.
var Analyzer = &lint.Analyzer{Name: "plaintext-secret", Doc: doc, Severity: lint.Error, Run: run}

func run(pass *lint.Pass) {
	for _, plain := range pass.Graph.Review.PlainSecrets {
		what, why := "Secret "+plain.Name, "it has been encrypted with SOPS so far"
		if plain.Name == "" {
			what = "a Secret"
		}
		if plain.Config != "" {
			why = plain.Config + " says that this file is encrypted"
		}
		d := lint.Diagnostic{
			At:      repograph.Ref{Revision: pass.Graph.Revision, Path: plain.Path, Line: plain.Line},
			Paths:   []string{plain.Path},
			Cause:   plain.Path + " " + plain.Name,
			Message: fmt.Sprintf("%s has %s in plain text, but %s", what, strings.Join(plain.Keys, ", "), why),
			Help:    "encrypt the file with `sops`; if the commit has been pushed, change the values too, since git keeps them",
		}
		if plain.Object != nil {
			d.Subjects = []repograph.ID{plain.Object.ID}
		}
		pass.Report(d)
	}
}
