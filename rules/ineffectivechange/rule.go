// Package ineffectivechange reports edits that will not reach the cluster.
package ineffectivechange

import (
	_ "embed"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/rules/internal/remark"
)

//go:embed doc.md
var doc string

// Analyzer is the rule ineffective-change.
var Analyzer = &lint.Analyzer{Name: "ineffective-change", Doc: doc, Severity: lint.Warning, NeedsNoOwner: true, Run: run}

func run(pass *lint.Pass) {
	remark.Report(pass, pass.Change.Ineffective)
	remark.Report(pass, pass.Graph.Review.RepeatedKeys)
}
