package downloads

import (
	"iter"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/remote"
	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/internal/schema"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// LackingSchema is an edited object whose CRD is likely in a chart or base that is not downloaded.
type LackingSchema struct {
	Object *repograph.Object
	// Owner would install the CRD, and Gap is its download.
	Owner *repograph.Owner
	Gap   repograph.Gap
}

// LackingSchemas returns one entry for each such kind that is written in the repository.
func LackingSchemas(change *repograph.Change) []LackingSchema {
	if len(lackedBy(change.Head.Owners)) == 0 {
		return nil
	}
	var lacking []LackingSchema
	for kind, object := range editedWithoutSchema(change, refs.NewChange(change)) {
		isListed := func(other LackingSchema) bool { return other.Object.ID.GroupKind() == object.ID.GroupKind() }
		if !kind.isWrittenHere || slices.ContainsFunc(lacking, isListed) {
			continue
		}
		likely, _ := kind.possibleDefiners(change.Head)
		if owner, gap := firstLacking(change.Head, likely); owner != nil {
			lacking = append(lacking, LackingSchema{object, owner, gap})
		}
	}
	return lacking
}

// firstLacking finds an owner that waits for one of some sources.
func firstLacking(graph *repograph.Graph, sources []repograph.Remote) (*repograph.Owner, repograph.Gap) {
	for _, owner := range graph.Owners {
		for _, gap := range owner.Gaps {
			if gap.Remote != nil && slices.Contains(sources, remote.Normalize(*gap.Remote)) {
				return owner, gap
			}
		}
	}
	return nil, repograph.Gap{}
}

// editedWithoutSchema yields one added or edited object of each custom kind whose schema is not known.
func editedWithoutSchema(change *repograph.Change, index *refs.Change) iter.Seq2[unknownKind, *repograph.Object] {
	return func(yield func(unknownKind, *repograph.Object) bool) {
		schemas, seen := schema.NewSet(change.Head), map[unknownKind]bool{}
		for _, object := range index.Edited() {
			kind := unknownKind{object.ID.Cluster, object.Manifest.APIVersion, object.ID.Kind, object.Manifest.Origin.Template == ""}
			if seen[kind] || !strings.Contains(object.ID.Group, ".") || object.ID.GroupKind() == repograph.CRD {
				continue
			}
			seen[kind] = true
			if known, _ := schemas.Check(object); known.Source == schema.None && !yield(kind, object) {
				return
			}
		}
	}
}
