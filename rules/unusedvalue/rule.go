// Package unusedvalue reports Helm values that the chart never reads.
package unusedvalue

import (
	_ "embed"
	"slices"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
	"github.com/gitopsvet/gitopsvet/rules/internal/remark"
)

//go:embed doc.md
var doc string

// Analyzer is the rule unused-value.
var Analyzer = &lint.Analyzer{Name: "unused-value", Doc: doc, Severity: lint.Warning, Run: run}

func run(pass *lint.Pass) {
	remark.Report(pass, slices.DeleteFunc(slices.Clone(pass.Graph.Review.UnusedValues), func(r repograph.Remark) bool {
		return isSharedWithOtherChart(pass.Graph, pass.Graph.Owner(r.Subjects[0]), r.At.Path)
	}))
}

// isSharedWithOtherChart reports whether the same values go to another chart, which may read the key.
// The file is empty for values in the owner's manifest.
func isSharedWithOtherChart(g *repograph.Graph, owner *repograph.Owner, file string) bool {
	return slices.ContainsFunc(g.Owners, func(other *repograph.Owner) bool {
		_, readsFile := slices.BinarySearch(other.Inputs, file)
		isSibling := file == "" && other.Author() == owner.Author() && other != owner.Author()
		return other.Chart != owner.Chart && (readsFile || isSibling)
	})
}
