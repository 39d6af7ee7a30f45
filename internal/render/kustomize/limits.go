package kustomize

import (
	"bytes"
	"errors"
	"fmt"
	"path"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// The limits on the documents of one build, counted once for each time that a base is included.
// The lower one holds where the build can't be split.
const (
	maxDocuments      = 200_000
	maxWholeDocuments = 5_000
)

// measure refuses text that kustomize would expand without bound.
func (p *plan) measure(name string, data []byte) {
	hasAliases := bytes.ContainsRune(data, '&') && bytes.ContainsRune(data, '*')
	mayNest := bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("- -")) > manifest.MaxDepth
	if p.refusal != nil || !hasAliases && !mayNest {
		return
	}
	nodes, _ := manifest.Nodes(data) // kustomize reports a syntax error
	for _, node := range nodes {
		if _, err := manifest.Value(node); errors.Is(err, manifest.ErrTooLarge) {
			p.refusal = &repograph.Gap{Kind: repograph.GapLimit, Reason: fmt.Sprintf("%s: %v", path.Base(name), err)}
		}
	}
}

func (p *plan) checkSize(split bool) {
	limit := maxWholeDocuments
	if split {
		limit = maxDocuments
	}
	if p.layers[0].documents > limit || p.layers[0].inclusions > maxWholeDocuments*4 {
		p.refusal = &repograph.Gap{Kind: repograph.GapLimit, Reason: fmt.Sprintf("its build has more than %d documents, or includes its bases too often", limit)}
	}
}
