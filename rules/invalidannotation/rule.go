// Package invalidannotation finds Argo CD settings that are ignored as they are spelt.
package invalidannotation

import (
	_ "embed"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/rules/internal/remark"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "invalid-annotation", Doc: doc, Severity: lint.Warning, Run: run}

func run(pass *lint.Pass) { remark.Report(pass, pass.Graph.Review.IgnoredSettings) }
