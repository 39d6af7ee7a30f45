package flux

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const syncFile = "gotk-sync.yaml"

// Offer returns one candidate for each possible cluster, which is named after its directory.
func (*Flux) Offer(rev *controller.Revision, declared []controller.DeclaredRoot) controller.Offer {
	s := scan(rev)
	var candidates []controller.Candidate
	for _, root := range declared {
		dir, _ := tree.Join(".", root.Path)
		candidate := s.directory(dir, root.Variables, controller.Declared, "the config or a flag names it")
		candidate.Cluster = cmp.Or(root.Name, dir)
		candidates = append(candidates, candidate)
	}
	candidates = append(candidates, s.bootstrapped()...)
	if len(declared) == 0 {
		candidates = append(candidates, s.guesses(candidates)...)
	}
	// One directory is one cluster, but a guess that is dropped may come back as a last resort.
	best := map[string]controller.Basis{}
	candidates = slices.DeleteFunc(candidates, func(c controller.Candidate) bool {
		basis, seen := best[c.Path]
		if !seen {
			best[c.Path] = c.Basis
		}
		return seen && (basis != controller.ClusterDirectory || c.Basis != controller.LastResort)
	})
	var beside []controller.Candidate
	for _, cluster := range candidates {
		switch {
		case cluster.Basis == controller.Bootstrapped && len(candidates) == 1:
			beside = s.besideRoot(cluster, s.kustomizations, "it reads the source of "+cluster.Cluster)
		case cluster.Basis == controller.Bootstrapped || cluster.Basis == controller.ClusterDirectory:
			beside = append(beside, s.besideRoot(cluster, s.awaitedBy(cluster), "the root of "+cluster.Cluster+" depends on it")...)
		}
	}
	return controller.Offer{Candidates: append(candidates, beside...)}
}

// bootstrapped returns the FluxInstances, and the Kustomizations that Flux was started with.
func (s *survey) bootstrapped() []controller.Candidate {
	var candidates []controller.Candidate
	for _, i := range s.instances {
		if dir := s.bootstrapDir(i.Origin.Path, i.Path, i.URL); dir != "" {
			candidates = append(candidates, s.candidate(i.root(dir), controller.Bootstrapped, "a FluxInstance syncs it"))
		}
	}
	var starters []controller.Candidate
	for _, k := range s.kustomizations {
		file, dir := k.Origin.Path, k.dir
		if path.Base(file) == syncFile {
			dir = s.bootstrapDir(file, k.Path, s.sourceOf(k).URL)
		} else if !s.isEntryPoint(k) {
			continue
		}
		root := controller.Root{Dir: dir, Manifest: manifest.InNamespace(k.Manifest, systemName)}
		root.Context = s.appliedWith(file)
		if dir != "" {
			starters = append(starters, s.candidate(root, controller.Bootstrapped, "its Kustomization applies its own directory"))
		}
	}
	slices.SortStableFunc(starters, func(a, b controller.Candidate) int { return len(a.Path) - len(b.Path) })
	return append(candidates, starters...)
}

// appliedWith returns what flux bootstrap applies with the root in a file: the sources there, and the controller beside it.
func (s *survey) appliedWith(file string) []*repograph.Manifest {
	var manifests []*repograph.Manifest
	for _, m := range s.sourcesIn[file] {
		manifests = append(manifests, manifest.InNamespace(m, systemName))
	}
	for _, m := range s.controllers {
		if path.Dir(m.Origin.Path) == path.Dir(file) && m.Namespace != "" {
			manifests = append(manifests, m)
		}
	}
	return manifests
}

// bootstrapDir returns the directory that a bootstrap file names, or "" if the file is a template or a copy that was put aside.
func (s *survey) bootstrapDir(file, written, url string) string {
	dir := s.resolve(file, written)
	fromTop, _ := tree.Join(".", path.Clean("/"+written))
	if dir == "" && !unknown.Has(written) && (s.isOwnURL(url) || fromTop == "." && path.Base(file) == syncFile) {
		dir = fromTop // it is the top, or its build will say that it is missing
	}
	// Evidence beats a folder's name only if the path, as it is written, leads into that folder.
	if s.rev.Skips(file) && (dir != fromTop || !s.rev.Skips(dir+"/")) {
		return ""
	}
	return dir
}

func (s *survey) isOwnURL(url string) bool {
	return slices.ContainsFunc(s.rev.URLs, func(own string) bool { return controller.NormalURL(own) == controller.NormalURL(url) })
}

// isEntryPoint tells the root of a cluster from an app whose Kustomization merely lies in its own directory.
func (s *survey) isEntryPoint(k writtenKustomization) bool {
	if k.dir == "" || !tree.Within(k.Origin.Path, k.dir) || k.SourceRef.Name == "" || s.bootstrapDir(k.Origin.Path, k.Path, "") == "" {
		return false
	}
	// A path that leads here only from some folder above the file may as well be one of another repository.
	isFromTop := k.dir == path.Clean(strings.TrimLeft(k.Path, "/"))
	isForeign := k.SourceRef.Kind == gitRepository && s.sourceOf(k).URL != "" && !s.isOwnURL(s.sourceOf(k).URL)
	isOneWord := k.SourceRef.Kind != gitRepository && !strings.Contains(path.Clean(k.Path), "/")
	if k.SourceRef.Name != systemName && (isForeign && !isFromTop || isOneWord) {
		return false
	}
	return k.Name == systemName || slices.ContainsFunc(s.under(k.dir), func(other writtenKustomization) bool {
		return !tree.Within(other.dir, k.dir)
	})
}

// directory returns the candidate that flux bootstrap would make for a directory.
func (s *survey) directory(dir string, values map[string]string, basis controller.Basis, evidence string) controller.Candidate {
	spec := manifest.Fields{"path": "./" + dir, "prune": true, "sourceRef": manifest.Fields{"kind": gitRepository, "name": systemName}}
	if len(values) > 0 {
		spec["postBuild"] = manifest.Fields{"substitute": values}
	}
	m := newObject(kustomizationKind, systemName, systemName, spec)
	m.Origin.Path = s.firstManifest(dir)
	return s.candidate(controller.Root{Manifest: m, Assumed: true, Dir: dir}, basis, evidence)
}

// firstManifest returns the file that stands for a directory.
func (s *survey) firstManifest(dir string) string {
	if file := s.kustomizationFile(dir); file != "" {
		return file
	}
	if listed := s.listedBy(dir); len(listed) > 0 {
		return listed[0].Origin.Path
	}
	files := s.rev.Files.Under(dir)
	if len(files) == 0 {
		return dir
	}
	return files[max(0, slices.IndexFunc(files, func(file tree.File) bool { return manifest.HasExtension(file.Path) }))].Path
}

func (s *survey) candidate(root controller.Root, basis controller.Basis, evidence string) controller.Candidate {
	file := root.Manifest.Origin.Path
	if basis == controller.Bootstrapped && !tree.Within(file, root.Dir) && s.rev.Files.IsDir(root.Dir) {
		file = s.firstManifest(root.Dir) // clusters may share the file that declares their roots
	}
	return controller.Candidate{
		File: file, Basis: basis, Evidence: evidence, Path: root.Dir, Cluster: root.Dir, Reads: []string{root.Dir},
		Open: func() ([]controller.Root, []string) { return []controller.Root{root}, nil },
		Self: func(owner *repograph.Owner, object *repograph.Object) *repograph.Manifest {
			return s.asApplied(root, owner, object)
		},
	}
}

// asApplied returns an object's manifest if it is the root itself, with the patches of its own directory.
// Where the root is a guess, any Kustomization of that directory is the real one.
func (s *survey) asApplied(root controller.Root, owner *repograph.Owner, object *repograph.Object) *repograph.Manifest {
	if object.ID.GroupKind() != kustomizationKind || object.ID != owner.ID && !root.Assumed {
		return nil
	}
	origin := root.Manifest.Origin
	if s.resolve(origin.Path, manifest.Spec[sourcePath](object.Manifest).Path) != root.Dir {
		return nil
	}
	if root.Assumed {
		declared := ""
		for _, k := range s.listedIn(object.Owner.Inputs) {
			if k.Name == object.ID.Name && (declared == "" || k.dir == root.Dir) {
				declared = k.Origin.Path
			}
		}
		origin.Path = cmp.Or(declared, origin.Path)
	}
	applied := *object.Manifest
	applied.Origin = origin
	return &applied
}

func newObject(kind repograph.GroupKind, namespace, name string, spec manifest.Fields) *repograph.Manifest {
	m, _ := manifest.New(manifest.Fields{ // the fields are strings and booleans
		"apiVersion": kind.Group + "/v1", "kind": kind.Kind, "spec": spec,
		"metadata": manifest.Fields{"name": name, "namespace": namespace},
	})
	return m
}
