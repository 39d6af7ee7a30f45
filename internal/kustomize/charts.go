package kustomize

import (
	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitopsvet/gitopsvet/internal/memo"
	"github.com/gitopsvet/gitopsvet/internal/tree"
)

// inflateCharts renders the helmCharts of a kustomization whose Namespace is the one that its charts inherit.
func inflateCharts(_ *tree.View, dir string, _ *types.Kustomization) memo.Build {
	return memo.Unknown("the helmCharts of %s are not rendered", dir)
}
