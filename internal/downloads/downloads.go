// Package downloads tells what fetch should ask for, and which of those things it proved not to exist.
package downloads

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/input/remote"
	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Lacking returns the sources that would close the gaps of base and head, sorted and once each.
func Lacking(change *repograph.Change) []repograph.Remote {
	sources := lackedBy(slices.Concat(change.Base.Owners, change.Head.Owners))
	if change.Alone != nil {
		sources = append(sources, Lacking(change.Alone)...)
	}
	for _, schema := range change.Head.Schemas {
		if schema.Remote != nil {
			sources = append(sources, *schema.Remote)
		}
	}
	return sortedOnce(sources)
}

func lackedBy(owners []*repograph.Owner) []repograph.Remote {
	var sources []repograph.Remote
	for _, owner := range owners {
		for _, gap := range owner.Gaps {
			if gap.Remote != nil {
				sources = append(sources, remote.Normalize(*gap.Remote))
			}
		}
	}
	return sources
}

func askedBy(owners []*repograph.Owner) []repograph.Remote {
	sources := lackedBy(owners)
	for _, owner := range owners {
		for _, source := range owner.Downloads {
			sources = append(sources, remote.Normalize(source))
		}
	}
	return sortedOnce(sources)
}

// NamedBy returns the sources that a revision uses, the URLs of its Flux sources, and its images' repositories.
func NamedBy(graph *repograph.Graph) remote.Deployed {
	named := remote.Deployed{Sources: askedBy(graph.Owners)}
	for object := range graph.Objects() {
		if object.ID.Group == "source.toolkit.fluxcd.io" {
			named.URLs = append(named.URLs, manifest.Spec[struct {
				URL string `json:"url"`
			}](object.Manifest).URL)
		}
	}
	for _, use := range imagesOf(graph) {
		named.URLs = append(named.URLs, use.source.URL)
	}
	return named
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
				source.NeedsLogin = image.HasLogin
				uses = append(uses, imageUse{source, image})
			}
		}
	}
	return uses
}

func sortedOnce(sources []repograph.Remote) []repograph.Remote {
	slices.SortFunc(sources, repograph.Remote.Compare)
	return slices.Compact(sources)
}
