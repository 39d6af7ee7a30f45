package kustomize

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// The limits of one build. A base counts once for each time that it is included. kustomize is quadratic
// in the documents, so a controller too would take half a minute for that many.
const (
	maxDocuments  = 5_000
	maxInclusions = 20_000
)

// measure refuses text that kustomize would expand without bound.
func (p *plan) measure(name string, data []byte) {
	if p.refusal == nil && isTooLarge(data) {
		p.refusal = &repograph.Gap{Kind: repograph.GapLimit, Reason: fmt.Sprintf("%s: %v", path.Base(name), manifest.ErrTooLarge)}
	}
}

// measured has the answer of isTooLarge for each text that had to be parsed.
var measured sync.Map

func isTooLarge(data []byte) bool {
	hasAliases := bytes.ContainsRune(data, '&') && bytes.ContainsRune(data, '*')
	mayNest := bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("- -")) > manifest.MaxDepth
	if !hasAliases && !mayNest {
		return false
	}
	answer, _ := measured.LoadOrStore(tree.Digest(data), sync.OnceValue(func() bool {
		nodes, _ := manifest.Nodes(data) // kustomize reports a syntax error
		return slices.ContainsFunc(nodes, func(node *yaml.Node) bool {
			_, err := manifest.Value(node)
			return errors.Is(err, manifest.ErrTooLarge)
		})
	}))
	return answer.(func() bool)()
}

func (p *plan) checkSize() {
	if top := p.layers[0]; top.documents > maxDocuments || top.inclusions > maxInclusions {
		p.refusal = &repograph.Gap{Kind: repograph.GapLimit, Reason: fmt.Sprintf("its build has more than %d documents, or includes its bases too often", maxDocuments)}
	}
}
