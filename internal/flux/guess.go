package flux

import (
	"path"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
)

// guessDirs gives the directories that look like the root of a cluster although nothing declares them:
// those under a clusters directory, or failing all else, those of the Kustomizations that no other reaches.
func (f *finder) guessDirs(declared bool) []string {
	if declared || len(f.written) == 0 {
		return nil
	}
	var candidates []string
	for _, dir := range f.clustersDirs() {
		// Beside a declared root, only its siblings are clusters.
		if len(f.roots) == 0 || slices.ContainsFunc(f.roots, func(root controller.Root) bool { return path.Dir(root.Cluster) == dir }) {
			candidates = append(candidates, f.clustersIn(dir, 2)...)
		}
	}
	if found := f.unreached(candidates); len(found) > 0 || len(f.roots) > 0 {
		return found
	}
	return f.unreached(f.topDirs())
}

// entryOf narrows a guess that would apply twice what its own Kustomizations apply, as clusters/prod does
// with flux/apps.yaml and apps/. Such a cluster starts from the one subdirectory that holds them.
func (f *finder) entryOf(dir string) string {
	listed := f.listedBy(dir)
	_, whole := kustomize.File(f.rev.View(f.rev.Files), dir)
	if whole || !slices.ContainsFunc(listed, func(k writtenKustomization) bool { return k.dir != dir && tree.Within(k.dir, dir) }) {
		return dir
	}
	entries := f.unreached(f.subdirs(dir))
	if len(entries) == 1 && !slices.ContainsFunc(listed, func(k writtenKustomization) bool { return path.Dir(k.Origin.Path) == dir }) {
		return entries[0]
	}
	return dir
}

func (f *finder) clustersDirs() []string {
	var dirs []string
	var visit func(dir string, depth int)
	visit = func(dir string, depth int) {
		for _, sub := range f.subdirs(dir) {
			if path.Base(sub) == "clusters" {
				dirs = append(dirs, sub)
			} else if depth > 0 {
				visit(sub, depth-1)
			}
		}
	}
	visit(".", 3)
	return dirs
}

func (f *finder) subdirs(dir string) []string {
	var dirs []string
	for _, name := range f.rev.Files.List(dir) {
		if sub := path.Join(dir, name); f.rev.Files.IsDir(sub) && !shelved.MatchString(name) && !f.rev.Excluded(sub+"/"+name) {
			dirs = append(dirs, sub)
		}
	}
	return dirs
}

// clustersIn gives a directory's subdirectories, and looks inside those that only group several clusters.
func (f *finder) clustersIn(dir string, depth int) []string {
	var clusters []string
	for _, sub := range f.subdirs(dir) {
		if depth > 0 && f.groupsClusters(sub) {
			clusters = append(clusters, f.clustersIn(sub, depth-1)...)
		} else {
			clusters = append(clusters, sub)
		}
	}
	return clusters
}

// groupsClusters reports whether a directory can't be one cluster: it has no kustomization file,
// and two of its subdirectories hold the same Kustomization.
func (f *finder) groupsClusters(dir string) bool {
	if _, whole := kustomize.File(f.rev.View(f.rev.Files), dir); whole {
		return false
	}
	holder := map[string]string{}
	for _, sub := range f.subdirs(dir) {
		for _, k := range f.listedBy(sub) {
			name := k.Namespace + "/" + k.Name
			if other, held := holder[name]; held && other != sub {
				return true
			}
			holder[name] = sub
		}
	}
	return false
}

// reach gives the sorted files and directories that a directory's build lists.
func (f *finder) reach(dir string) []string {
	type reach struct{ Dir string }
	return controller.Once(f.rev, reach{dir}, func() []string {
		return f.rev.Cache.Build(f.rev.View(f.rev.Files), reach{dir}, func(view *tree.View) memo.Build {
			return memo.Build{Listed: slices.Sorted(slices.Values(kustomize.Reach(view, dir)))}
		}).Listed
	})
}

func (f *finder) lists(dir, name string) bool {
	_, listed := slices.BinarySearch(f.reach(dir), name)
	return listed
}

func (f *finder) listedBy(dir string) []writtenKustomization {
	var listed []writtenKustomization
	for _, k := range f.written {
		if f.lists(dir, k.Origin.Path) {
			listed = append(listed, k)
		}
	}
	return listed
}

// unreached keeps the directories that list a Kustomization and are no part of a root or of each other.
func (f *finder) unreached(candidates []string) []string {
	candidates = slices.DeleteFunc(candidates, func(dir string) bool { return len(f.listedBy(dir)) == 0 })
	others := slices.Clone(candidates)
	for _, root := range f.roots {
		others = append(others, root.Cluster)
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(dir string) bool {
		inOther := slices.ContainsFunc(others, func(other string) bool {
			return other != dir && (tree.Within(other, dir) && !slices.Contains(candidates, other) || f.includes(other, dir))
		})
		return inOther || slices.ContainsFunc(f.written, func(k writtenKustomization) bool {
			return k.dir != "" && !f.lists(dir, k.Origin.Path) && k.Name != systemName && (tree.Within(dir, k.dir) || f.isBelow(k.dir, dir))
		})
	})
}

// includes reports whether one directory's build lists all the Kustomizations of another.
func (f *finder) includes(outer, dir string) bool {
	if f.lists(outer, dir) {
		return true
	}
	return !slices.ContainsFunc(f.listedBy(dir), func(k writtenKustomization) bool {
		return !tree.Within(k.Origin.Path, dir) || !f.lists(outer, k.Origin.Path)
	})
}

// isBelow reports whether a Kustomization's directory is the part of dir that holds all of its Kustomizations.
func (f *finder) isBelow(applied, dir string) bool {
	return tree.Within(applied, dir) && f.includes(applied, dir)
}

// topDirs gives, for each Kustomization whose path is in this tree, the highest directory that lists it.
func (f *finder) topDirs() []string {
	applied := map[string]bool{}
	for _, k := range f.written {
		if k.dir != "" && !tree.Within(k.Origin.Path, k.dir) {
			applied[k.dir] = true
		}
	}
	var dirs []string
	view := f.rev.View(f.rev.Files)
	for _, k := range f.written {
		above := dirsAbove(k.Origin.Path)
		if k.dir == "" || shelved.MatchString(path.Dir(k.Origin.Path)) || slices.ContainsFunc(above, func(dir string) bool { return applied[dir] }) {
			continue
		}
		i := slices.IndexFunc(above, func(dir string) bool {
			_, has := kustomize.File(view, dir)
			return has && f.lists(dir, k.Origin.Path)
		})
		if i < 0 {
			i = len(above) - 1
		}
		dirs = append(dirs, above[i])
	}
	slices.Sort(dirs)
	dirs = slices.Compact(dirs)
	return slices.DeleteFunc(dirs, func(dir string) bool {
		for applier := range applied {
			if f.includes(applier, dir) {
				return true
			}
		}
		return false
	})
}
