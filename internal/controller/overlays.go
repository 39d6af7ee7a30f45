package controller

import (
	"maps"
	"path"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
)

// Overlays tells which kustomization files list which files and directories.
type Overlays struct {
	listedBy             map[string][]string
	isPatch, isComponent map[string]bool
}

// Overlays reads every kustomization file of the revision, once.
func (rev *Revision) Overlays() *Overlays {
	type key struct{}
	return Once(rev, key{}, func() *Overlays {
		o := &Overlays{map[string][]string{}, map[string]bool{}, map[string]bool{}}
		for _, file := range rev.Files.Files() {
			if !kustomize.IsFile(file.Path) || rev.Excluded(file.Path) {
				continue
			}
			listing := memo.FileFacts(rev.Cache, rev.Files, file, kustomize.ListingOf)
			o.isComponent[file.Path] = listing.IsComponent
			for _, resource := range listing.Resources {
				// A test or an example that includes a live directory does not apply it.
				if !rev.Skips(file.Path) || rev.Skips(resource+"/") {
					o.listedBy[resource] = append(o.listedBy[resource], file.Path)
				}
			}
			for _, patch := range listing.Patches {
				o.isPatch[patch] = true
			}
		}
		return o
	})
}

// Lists reports whether a kustomization file names a file or directory, as a resource or a patch.
func (o *Overlays) Lists(name string) bool { return o.listedBy[name] != nil || o.isPatch[name] }

// Above returns the sorted kustomization files that include some files, at any depth, and that no other one includes.
func (o *Overlays) Above(files []string) []string {
	tops, seen := map[string]bool{}, map[string]bool{}
	var climb func(listers []string)
	climb = func(listers []string) {
		for _, file := range listers {
			if seen[file] {
				continue
			}
			seen[file] = true
			above := o.listedBy[path.Dir(file)]
			if len(above) == 0 && !o.isComponent[file] {
				tops[file] = true
			}
			climb(above)
		}
	}
	for _, file := range files {
		climb(o.listedBy[file])
	}
	return slices.Sorted(maps.Keys(tops))
}
