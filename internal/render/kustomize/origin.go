package kustomize

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// ownAnnotation starts the keys with which we mark objects on their way through kustomize. It is new
// in each process and never printed, so that no repository can write such a mark.
var ownAnnotation = "gitopsvet-" + strings.ToLower(rand.Text()) + "-"

var originAnnotation = ownAnnotation + "origin"

// provenance is what is known of a manifest besides its content.
type provenance struct {
	Origin     repograph.Origin
	NameVaries bool
	// Varying has a digest of the value in each varying field, since a patch may put a fixed one there.
	Varying map[repograph.Path]string
}

func provenanceOf(m *repograph.Manifest) provenance {
	return provenance{m.Origin, m.NameVaries, digestsAt(m, m.Varying)}
}

func digestsAt(m *repograph.Manifest, fields []repograph.Path) map[repograph.Path]string {
	if len(fields) == 0 {
		return nil
	}
	document, digests := manifest.FieldsOf(m), map[repograph.Path]string{}
	for _, field := range fields {
		digests[field] = tree.Digest(fmt.Append(nil, field.ValueIn(document)))
	}
	return digests
}

// encode writes manifests as a file for kustomize. An annotation carries the provenance of each through the build.
func encode(manifests []*repograph.Manifest) []byte {
	var out []byte
	for _, m := range manifests {
		carried, _ := json.Marshal(provenanceOf(m)) // strings always encode
		marked := manifest.Edit(m, func(fields manifest.Fields) {
			manifest.Child(fields, "metadata", "annotations")[originAnnotation] = string(carried)
		})
		out = fmt.Appendf(out, "---\n%s\n", marked.JSON)
	}
	return out
}

// withProvenance undoes what encode did to a manifest of the output.
func withProvenance(m *repograph.Manifest) *repograph.Manifest {
	var carried provenance
	if json.Unmarshal([]byte(m.Annotations[originAnnotation]), &carried) != nil {
		return m
	}
	m = manifest.Edit(m, func(fields manifest.Fields) {
		metadata := manifest.Child(fields, "metadata")
		annotations := manifest.Child(metadata, "annotations")
		if delete(annotations, originAnnotation); len(annotations) == 0 {
			delete(metadata, "annotations")
		}
	})
	m.Origin, m.NameVaries = carried.Origin, carried.NameVaries
	varying := slices.Sorted(maps.Keys(carried.Varying))
	digests := digestsAt(m, varying)
	m.Varying = slices.DeleteFunc(varying, func(field repograph.Path) bool { return digests[field] != carried.Varying[field] })
	return m
}
