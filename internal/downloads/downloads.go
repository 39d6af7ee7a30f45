// Package downloads tells what fetch should ask for, and which of those things it proved not to exist.
package downloads

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/input/remote"
	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Wanted returns the sources that would close the gaps of base and head, sorted and once each.
// With onlyChanged, it leaves out the owners that the change does not touch.
func Wanted(change *repograph.Change, onlyChanged bool) []repograph.Remote {
	owners := slices.Concat(change.Base.Owners, change.Head.Owners)
	if onlyChanged {
		touched := affected.Owners(change)
		owners = slices.DeleteFunc(owners, func(owner *repograph.Owner) bool { return touched[owner.ID] == "" })
	}
	var sources []repograph.Remote
	for _, owner := range owners {
		for _, gap := range owner.Gaps {
			if gap.Remote != nil {
				sources = append(sources, remote.Normalize(*gap.Remote))
			}
		}
	}
	for _, schema := range change.Head.Schemas {
		if schema.Remote != nil {
			sources = append(sources, *schema.Remote)
		}
	}
	return sortedOnce(sources)
}

// AddedImages returns the images that head runs and base does not.
func AddedImages(change *repograph.Change) []repograph.Remote {
	old := map[repograph.Remote]bool{}
	for _, use := range imagesOf(change.Base) {
		old[use.source] = true
	}
	var added []repograph.Remote
	for _, use := range imagesOf(change.Head) {
		if !old[use.source] {
			added = append(added, use.source)
		}
	}
	return sortedOnce(added)
}

type imageUse struct {
	source repograph.Remote
	refs.Image
}

func imagesOf(graph *repograph.Graph) []imageUse {
	var uses []imageUse
	index := refs.NewIndex(graph)
	for object := range graph.Objects() {
		for _, image := range index.Images(object) {
			if source, isValid := remote.Image(image.Name); isValid && image.IsPulled {
				uses = append(uses, imageUse{source, image})
			}
		}
	}
	return uses
}

func sortedOnce(sources []repograph.Remote) []repograph.Remote {
	slices.SortFunc(sources, func(a, b repograph.Remote) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.URL, b.URL), cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Version, b.Version), cmp.Compare(a.Match, b.Match))
	})
	return slices.Compact(sources)
}
