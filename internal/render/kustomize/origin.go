package kustomize

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"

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
}

// encode writes manifests as a file for kustomize. An annotation carries the provenance of each through the build.
func encode(manifests []*repograph.Manifest) []byte {
	var out []byte
	for _, m := range manifests {
		carried, _ := json.Marshal(provenance{m.Origin, m.NameVaries}) // strings always encode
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
	return m
}
