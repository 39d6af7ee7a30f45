package flux

import (
	"path"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// guesses returns the directories that look like the root of a cluster although nothing declares them.
func (s *survey) guesses(known []controller.Candidate) []controller.Candidate {
	if len(s.kustomizations) == 0 {
		return nil
	}
	holdsKnown := map[string]bool{}
	isParentOfKnown := map[string]bool{}
	for _, candidate := range known {
		isParentOfKnown[path.Dir(candidate.Path)] = true
		for _, dir := range tree.DirsAbove(candidate.Path + "/") {
			holdsKnown[dir] = true
		}
	}
	var candidates []controller.Candidate
	for _, parent := range s.directoriesNamedClusters(".", 3) {
		if len(known) > 0 && !isParentOfKnown[parent] {
			continue // beside a known root, only its siblings are clusters
		}
		for _, dir := range s.clustersIn(parent, 2) {
			if !holdsKnown[dir] && s.mayBeRoot(dir) {
				candidates = append(candidates, s.directory(s.entryOf(dir), nil, controller.ClusterDirectory, "it holds Kustomizations and lies in "+parent))
			}
		}
	}
	if len(known) == 0 {
		for _, dir := range s.topDirectories() {
			dir = s.entryOf(dir)
			candidate := s.directory(dir, nil, controller.LastResort, "it holds Kustomizations that no other one applies")
			if s.appliesTwice(dir) {
				candidate.Doubt = "it would also apply the directories that those apply"
			}
			candidates = append(candidates, candidate)
		}
	}
	return candidates
}

// rootOf returns the root of a cluster. Where that is a guess, a Kustomization that applies the directory from within is the real one.
func (s *survey) rootOf(cluster controller.Candidate) *repograph.Manifest {
	started, _ := cluster.Open()
	for _, k := range s.appliers[cluster.Path] {
		if started[0].Assumed && tree.Within(k.Origin.Path, cluster.Path) {
			return k.Manifest
		}
	}
	return started[0].Manifest
}

// awaitedBy returns the Kustomizations on which the root of a cluster depends, leaving out a name that is written twice.
func (s *survey) awaitedBy(cluster controller.Candidate) []writtenKustomization {
	var awaited []writtenKustomization
	for _, d := range specOf(s.rootOf(cluster)).DependsOn {
		named := slices.DeleteFunc(slices.Clone(s.kustomizations), func(k writtenKustomization) bool {
			return k.Name != d.Name || s.rev.Skips(k.Origin.Path)
		})
		if len(named) == 1 {
			awaited = append(awaited, named[0])
		}
	}
	return awaited
}

// besideRoot returns those of some Kustomizations that read the source of a cluster, and that a person may have applied there once.
// No kustomization lists such a one, except that of the directory which it applies.
func (s *survey) besideRoot(cluster controller.Candidate, among []writtenKustomization, evidence string) []controller.Candidate {
	root := s.rootOf(cluster)
	source := specOf(root).SourceRef
	roots := map[string][]controller.Root{}
	for _, k := range among {
		file := k.Origin.Path
		isListed := slices.ContainsFunc(s.rev.Overlays().ListersOf(file), func(list string) bool { return path.Dir(list) != k.dir })
		readsSource := k.SourceRef.Kind == source.Kind && k.SourceRef.Name == source.Name
		if readsSource && k.dir != "" && k.Name != root.Name && !isListed && !s.rev.Overlays().Lists(path.Dir(file)) {
			roots[file] = append(roots[file], controller.Root{Manifest: manifest.InNamespace(k.Manifest, systemName)})
		}
	}
	var candidates []controller.Candidate
	for _, file := range sortedKeys(roots) {
		candidates = append(candidates, controller.Candidate{
			File: file, Path: file, Basis: controller.BesideRoot, Cluster: cluster.Cluster,
			Evidence: evidence + ", and nothing in git applies it",
			Open:     func() ([]controller.Root, []string) { return slices.Clone(roots[file]), nil },
			Self:     func(*repograph.Owner, *repograph.Object) *repograph.Manifest { return nil },
		})
	}
	return candidates
}

// mayBeRoot reports whether a directory lists Kustomizations, and no overlay or other Kustomization applies it.
func (s *survey) mayBeRoot(dir string) bool {
	listed := s.listedBy(dir)
	if len(listed) == 0 || s.rev.Overlays().Lists(dir) {
		return false
	}
	for _, above := range tree.DirsAbove(dir + "/") {
		for _, k := range s.appliers[above] {
			if k.Name != systemName && !slices.ContainsFunc(listed, func(own writtenKustomization) bool { return own.Manifest == k.Manifest }) {
				return false
			}
		}
	}
	return true
}

// appliesTwice reports whether Flux would take all the files below a directory, among them those of a Kustomization that it holds.
func (s *survey) appliesTwice(dir string) bool {
	appliesPart := func(k writtenKustomization) bool { return k.dir != dir && k.dir != "" && tree.Within(k.dir, dir) }
	return s.kustomizationFile(dir) == "" && slices.ContainsFunc(s.listedBy(dir), appliesPart)
}

// entryOf narrows a guess that would apply twice what its own Kustomizations apply, as clusters/prod does
// with flux/apps.yaml and apps/. Such a cluster starts from the one subdirectory that holds them.
func (s *survey) entryOf(dir string) string {
	listed := s.listedBy(dir)
	liesAtTop := slices.ContainsFunc(listed, func(k writtenKustomization) bool { return path.Dir(k.Origin.Path) == dir })
	if !s.appliesTwice(dir) || liesAtTop {
		return dir
	}
	entries := slices.DeleteFunc(s.subdirectories(dir), func(sub string) bool {
		return !s.mayBeRoot(sub) || slices.ContainsFunc(listed, func(k writtenKustomization) bool {
			return !tree.Within(k.Origin.Path, sub) && tree.Within(k.dir, sub)
		})
	})
	if len(entries) == 1 {
		return entries[0]
	}
	return dir
}

func (s *survey) directoriesNamedClusters(dir string, depth int) []string {
	var found []string
	for _, sub := range s.subdirectories(dir) {
		if path.Base(sub) == "clusters" {
			found = append(found, sub)
		} else if depth > 0 {
			found = append(found, s.directoriesNamedClusters(sub, depth-1)...)
		}
	}
	return found
}

func (s *survey) subdirectories(dir string) []string {
	var dirs []string
	for _, name := range s.rev.Files.List(dir) {
		if sub := path.Join(dir, name); s.rev.Files.IsDir(sub) && !s.rev.Excluded(sub+"/"+name) {
			dirs = append(dirs, sub)
		}
	}
	return dirs
}

// clustersIn returns a directory's subdirectories, and looks inside those that only group several clusters.
func (s *survey) clustersIn(dir string, depth int) []string {
	var clusters []string
	for _, sub := range s.subdirectories(dir) {
		if depth > 0 && s.groupsClusters(sub) {
			clusters = append(clusters, s.clustersIn(sub, depth-1)...)
		} else {
			clusters = append(clusters, sub)
		}
	}
	return clusters
}

// groupsClusters reports whether a directory can't be one cluster: it has no kustomization file,
// and two of its subdirectories hold the same Kustomization.
func (s *survey) groupsClusters(dir string) bool {
	if s.kustomizationFile(dir) != "" {
		return false
	}
	holder := map[string]string{}
	for _, sub := range s.subdirectories(dir) {
		for _, k := range s.listedBy(sub) {
			name := k.Namespace + "/" + k.Name
			if other, held := holder[name]; held && other != sub {
				return true
			}
			holder[name] = sub
		}
	}
	return false
}

// topDirectories returns, for each Kustomization whose path is in this tree, the highest directory that lists it.
// Those that another Kustomization names come back only if no other is left, when all apply each other.
func (s *survey) topDirectories() []string {
	var dirs []string
	for _, k := range s.kustomizations {
		if k.dir == "" {
			continue
		}
		tops := s.rev.Overlays().Above([]string{k.Origin.Path})
		if len(tops) == 0 && !s.rev.Overlays().Lists(k.Origin.Path) {
			tops = []string{k.Origin.Path}
		}
		for _, file := range tops {
			dirs = append(dirs, path.Dir(file))
		}
	}
	slices.Sort(dirs)
	dirs = slices.Compact(dirs)
	unapplied := slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return !s.mayBeRoot(dir) })
	if len(unapplied) > 0 {
		return unapplied
	}
	return dirs
}
