package alone

import (
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// buildsAround returns the top kustomizations and charts of head that include a file, or that lie above it.
// The file itself may be gone.
func (j *judge) buildsAround(file string) []build {
	if source.IsProse(file) && !j.Head.Overlays().Names(file) {
		return nil
	}
	var builds []build
	overlays := j.Head.Overlays()
	tops := overlays.Including(file)
	if nearest := j.Head.Index().KustomizationAbove(file); len(tops) == 0 && nearest != "" && manifest.HasExtension(file) {
		tops = overlays.Including(nearest) // a plugin may read the file, or this one may have left it out
	}
	for _, top := range tops {
		if !j.IsOwned(top) {
			builds = append(builds, build{Tool: kustomizeTool, File: top, IsPartial: overlays.IsComponent(top), IsPiece: isBase(top)})
		}
	}
	return append(builds, j.installsOf(file)...)
}

// isBase reports whether a kustomization lies where kustomize's convention puts those that an overlay completes.
func isBase(kustomization string) bool {
	return slices.Contains(strings.Split(path.Dir(kustomization), "/"), "base")
}

// installsOf returns the ways to render the chart that holds a file, and the charts that depend on that one.
func (j *judge) installsOf(file string) []build {
	index := j.Head.Index()
	chart := index.ChartAbove(file)
	if chart == "" {
		return nil
	}
	if slices.Contains(index.ValuesOf(chart), file) {
		return []build{{Tool: helmTool, File: chart, Values: file, IsPartial: true}}
	}
	var builds []build
	for _, top := range index.ChartsUsing(chart) {
		if j.IsOwned(top) {
			continue
		}
		// Whoever installs a chart may give it more values, which can add what an object lacks.
		builds = append(builds, build{Tool: helmTool, File: top, IsPartial: true})
		for _, values := range index.ValuesOf(top) {
			builds = append(builds, build{Tool: helmTool, File: top, Values: values, IsPartial: true})
		}
	}
	return builds
}

// plainBuilds returns the builds that take a manifest as it is written. The unlisted manifests of one directory
// share a cluster, so that they can refer to each other, unless two of them are versions of one object.
func (j *judge) plainBuilds(file string) []build {
	if j.Head.Overlays().Names(file) {
		return []build{{Tool: plainTool, File: file, IsPartial: true}} // the build that fails may have patched it
	}
	dir, mayBePatch := path.Dir(file), j.mayBePatch(file)
	siblings := j.looseManifests(j.Head, dir)
	if repeatsObject(j.Head, siblings) || repeatsObject(j.Base, j.looseManifests(j.Base, dir)) {
		return []build{{Tool: plainTool, File: file, IsPiece: mayBePatch}}
	}
	var builds []build
	if j.Head.Files.Exists(file) {
		builds = append(builds, build{Tool: plainTool, File: file, IsPiece: mayBePatch, Dir: dir})
	}
	for _, sibling := range siblings {
		builds = append(builds, build{Tool: plainTool, File: sibling, IsPiece: mayBePatch, Dir: dir})
	}
	return builds
}

// mayBePatch reports whether a manifest lies below a kustomization, or names an object that an owner applies.
func (j *judge) mayBePatch(file string) bool {
	if j.Head.Index().KustomizationAbove(file) != "" {
		return true
	}
	type key struct{}
	applied := controller.Once(j.Head, key{}, func() map[repograph.ID]bool {
		names := map[repograph.ID]bool{}
		for object := range j.Change.Head.Objects() {
			names[object.ID.GroupKind().Named("", "", object.ID.Name)] = true
		}
		return names
	})
	return slices.ContainsFunc(j.Head.Index().Content(file).Documents, func(m *repograph.Manifest) bool {
		return applied[manifest.GroupKind(m).Named("", "", m.Name)]
	})
}

// looseManifests returns the manifests of a directory that neither an owner nor a kustomization reads.
func (j *judge) looseManifests(rev *controller.Revision, dir string) []string {
	type key struct{ looseIn string }
	return controller.Once(rev, key{dir}, func() (files []string) {
		for _, name := range rev.Files.List(dir) {
			file := path.Join(dir, name)
			if roleOf(rev, file) == source.Manifest && !j.IsOwned(file) && !rev.Excluded(file) && !rev.Overlays().Names(file) {
				files = append(files, file)
			}
		}
		return files
	})
}

func repeatsObject(rev *controller.Revision, files []string) bool {
	seen := map[repograph.ID]bool{}
	for _, file := range files {
		for _, m := range rev.Index().Content(file).Documents {
			id := manifest.GroupKind(m).Named("", m.Namespace, m.Name)
			if m.Name != "" && seen[id] {
				return true
			}
			seen[id] = true
		}
	}
	return false
}

// roleOf returns what a file is for. What is hidden, as under .github, belongs to a tool unless a kustomization names it.
func roleOf(rev *controller.Revision, file string) source.Role {
	if _, exists := rev.Files.File(file); !exists || source.IsHidden(file) && !rev.Overlays().Names(file) {
		return source.Tool
	}
	role, _ := rev.Index().Role(file)
	return role
}

// atBase returns a build of head as base has it, following its files if the change moves them.
func (j *judge) atBase(b build) (old build, exists bool) {
	b.File, b.Values = j.formerPath(b.File), j.formerPath(b.Values)
	if b.Values != "" && !j.Base.Files.Exists(b.Values) {
		b.Values = "" // a new values file is compared with the chart's own
	}
	return b, j.Base.Files.Exists(b.File)
}

// formerPath returns where base has a file: at its own path, or else at a deleted one with the same content
// or the same name. Of several, it takes the one whose path ends most alike.
func (j *judge) formerPath(file string) string {
	if file == "" || j.Base.Files.Exists(file) {
		return file
	}
	after, _ := j.Head.Files.File(file)
	for _, candidates := range [][]string{j.deletedByContent[after.ID], j.deletedByName[path.Base(file)]} {
		if len(candidates) > 0 {
			return slices.MaxFunc(candidates, func(a, b string) int { return sharedEnd(a, file) - sharedEnd(b, file) })
		}
	}
	return file
}

func (j *judge) indexDeleted() {
	j.deletedByContent, j.deletedByName = map[string][]string{}, map[string][]string{}
	for _, file := range j.Change.Files {
		if before, _ := j.Base.Files.File(file.Path); file.Deleted {
			j.deletedByContent[before.ID] = append(j.deletedByContent[before.ID], file.Path)
			j.deletedByName[path.Base(file.Path)] = append(j.deletedByName[path.Base(file.Path)], file.Path)
		}
	}
}

// sharedEnd counts the last segments that two paths have in common.
func sharedEnd(a, b string) (count int) {
	for ; a != "." && b != "." && path.Base(a) == path.Base(b); count++ {
		a, b = path.Dir(a), path.Dir(b)
	}
	return count
}
