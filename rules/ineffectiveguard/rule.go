// Package ineffectiveguard reports protections that do nothing as they are written or placed.
package ineffectiveguard

import (
	_ "embed"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/rules/internal/remark"
)

//go:embed doc.md
var doc string

// Analyzer is the rule ineffective-guard.
var Analyzer = &lint.Analyzer{Name: "ineffective-guard", Doc: doc, Severity: lint.Warning, Run: run}

func run(pass *lint.Pass) { remark.Report(pass, pass.Graph.Review.IneffectiveGuards) }
