// Package projectviolation finds Applications that their AppProject does not let sync.
package projectviolation

import (
	_ "embed"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/rules/internal/remark"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "project-violation", Doc: doc, Severity: lint.Error, Run: run}

func run(pass *lint.Pass) { remark.Report(pass, pass.Graph.Review.ProjectViolations) }
