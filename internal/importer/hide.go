package importer

import (
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/imports"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// hider takes the credentials out of a document. Every value that an import records passes through it.
type hider struct {
	masker *mask.Masker
	// owner holds the whole snapshot, since the mask learns from a graph.
	owner *repograph.Owner
}

// newHider returns a hider that also knows the copies of each Secret's values, and of the credentials in some other objects.
func newHider(s *Snapshot, others []*repograph.Manifest) *hider {
	nothing, _ := manifest.New(manifest.Fields{}) // it is valid JSON
	h := &hider{owner: &repograph.Owner{Object: &repograph.Object{Manifest: nothing}}}
	for _, m := range manifest.RedactAll(s.ofKind(kinds...)) {
		h.owner.Objects = append(h.owner.Objects, h.object(m))
	}
	graph := &repograph.Graph{}
	graph.Add(h.owner)
	h.masker = mask.New(graph)
	for _, m := range others {
		h.masker.Learn(h.object(m))
	}
	return h
}

func (h *hider) object(m *repograph.Manifest) *repograph.Object {
	return &repograph.Object{ID: idOf(m), Manifest: m, Owner: h.owner}
}

// hide returns a manifest with imports.Hidden in the place of each credential. An address only loses its login,
// so that it still names its repository.
func (h *hider) hide(m *repograph.Manifest) *repograph.Manifest {
	m = manifest.ReplaceTexts(m, func(_, text string) string {
		if strings.HasPrefix(text, "http") && !strings.ContainsAny(text, " \n?") {
			return tree.WithoutCredentials(text)
		}
		return text
	})
	masked, _ := manifest.New(h.masker.Document(h.object(m))) // it came from JSON
	return manifest.ReplaceTexts(masked, func(_, text string) string {
		return strings.ReplaceAll(text, mask.Placeholder, imports.Hidden)
	})
}

// hideTexts is hide for the data of a ConfigMap, or for labels.
func (h *hider) hideTexts(texts map[string]string) imports.Texts {
	m, _ := manifest.New(manifest.Fields{"apiVersion": "v1", "kind": repograph.ConfigMap.Kind, "data": texts}) // they are strings
	hidden := imports.Texts{}
	for key, text := range dataOf(h.hide(m)).Data {
		hidden[key] = imports.Text(text)
	}
	return hidden
}
