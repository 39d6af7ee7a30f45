package flux

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// shelved matches the directories whose manifests nothing is meant to apply.
var shelved = regexp.MustCompile(`(?i)(^|/)[._]?(archived?|attic|backups?|deprecated|disabled|docs?|examples?|fixtures?|old|retired|templates?|testdata)(/|$)`)

// finder looks for the roots of one revision.
type finder struct {
	rev *controller.Revision
	// written are the Kustomizations as the files have them.
	written []writtenKustomization
	roots   []controller.Root
}

type writtenKustomization struct {
	*repograph.Manifest
	sourceUse
	// dir is the directory that its path names, or "" if this tree has none.
	dir string
}

// Roots gives one root for each cluster, named after its directory.
func (*Flux) Roots(rev *controller.Revision, declared []controller.DeclaredRoot, walk func([]controller.Root) *repograph.Graph) []controller.Root {
	f := &finder{rev: rev}
	for _, m := range scan(rev).Kustomizations {
		k := writtenKustomization{Manifest: m, sourceUse: *manifest.Spec[sourceUse](m)}
		k.dir, _ = f.resolve(m.Origin.Path, k.Path)
		f.written = append(f.written, k)
	}
	for _, d := range declared {
		f.add(f.assume(d.Path, d.Variables))
	}
	for _, instance := range scan(rev).Instances {
		f.addInstance(instance)
	}
	f.addSelfApplying(walk)
	for _, dir := range f.guessDirs(len(declared) > 0) {
		f.add(f.assume(f.entryOf(dir), nil))
	}
	return f.roots
}

func (f *finder) add(root controller.Root) {
	if !slices.ContainsFunc(f.roots, func(other controller.Root) bool { return other.Cluster == root.Cluster }) {
		f.roots = append(f.roots, f.asApplied(root))
	}
}

// resolve finds the directory that a file's spec.path names, in the repository or in a folder above the file.
func (f *finder) resolve(file, written string) (dir string, found bool) {
	top, found := findTop(f.rev.Files, dirsAbove(file), written)
	if !found {
		return "", false
	}
	return tree.Join(top, path.Clean("/"+written))
}

func (f *finder) addInstance(instance instance) {
	dir, found := f.resolve(instance.Origin.Path, instance.Path)
	if !found && instance.isGit() && f.rev.IsOwnURL(instance.URL) && !unresolved(instance.Path) {
		dir, found = tree.Join(".", instance.Path) // it is the top, or its build will say that it is missing
	}
	if found && (!shelved.MatchString(path.Dir(instance.Origin.Path)) || shelved.MatchString(dir) && len(f.roots) == 0) {
		f.add(instance.root(dir))
	}
}

// addSelfApplying adds the Kustomizations whose path holds their own file, as in gotk-sync.yaml,
// unless another root applies them.
func (f *finder) addSelfApplying(walk func([]controller.Root) *repograph.Graph) {
	var candidates []writtenKustomization
	for _, k := range f.written {
		file := k.Origin.Path
		if bootstrapped := path.Base(file) == "gotk-sync.yaml"; bootstrapped && k.dir == "" && !unresolved(k.Path) {
			if k.dir, _ = tree.Join(".", k.Path); k.dir != "." && !f.hasOwnSourceBeside(file) {
				continue
			}
		} else if k.dir == "" || !bootstrapped && (!tree.Within(file, k.dir) || !f.isEntryPoint(k)) {
			continue
		}
		if !shelved.MatchString(path.Dir(file)) {
			candidates = append(candidates, k)
		}
	}
	slices.SortStableFunc(candidates, func(a, b writtenKustomization) int { return len(a.dir) - len(b.dir) })
	for _, k := range candidates {
		if path.Base(k.Origin.Path) == "gotk-sync.yaml" || !f.applied(k, walk) {
			f.add(controller.Root{Cluster: k.dir, Manifest: inNamespace(k.Manifest), Context: f.sourcesBeside(k.Origin.Path)})
		}
	}
}

// isEntryPoint tells the root of a cluster from an app whose Kustomization merely lies in its own directory.
func (f *finder) isEntryPoint(k writtenKustomization) bool {
	if k.SourceRef.Name == "" {
		return false // a patch
	}
	if k.SourceRef.Kind != gitRepository && k.SourceRef.Name != systemName && !strings.Contains(path.Clean(k.Path), "/") {
		return false // a path of one word in another's artifact, which is also the name of the app's folder here
	}
	return k.Name == systemName || slices.ContainsFunc(f.written, func(other writtenKustomization) bool {
		return other.dir != k.dir && tree.Within(other.Origin.Path, k.dir) && !tree.Within(other.dir, k.dir)
	})
}

func (f *finder) applied(k writtenKustomization, walk func([]controller.Root) *repograph.Graph) bool {
	// No walk is needed to see that clusters/b is no part of clusters/a.
	if k.Name == systemName || len(f.roots) == 0 || slices.ContainsFunc(f.roots, func(root controller.Root) bool {
		return root.Manifest.Name == k.Name
	}) {
		return slices.ContainsFunc(f.roots, func(root controller.Root) bool { return tree.Within(k.dir, root.Cluster) })
	}
	return slices.ContainsFunc(walk(f.roots).Owners, func(owner *repograph.Owner) bool {
		_, read := slices.BinarySearch(owner.Inputs, k.Origin.Path)
		return read
	}) || slices.ContainsFunc(f.written, func(other writtenKustomization) bool {
		return other.dir != "" && other.dir != k.dir && tree.Within(k.dir, other.dir)
	})
}

func (f *finder) sourcesBeside(file string) []*repograph.Manifest {
	var sources []*repograph.Manifest
	for _, m := range scan(f.rev).Sources {
		if m.Origin.Path == file {
			sources = append(sources, inNamespace(m))
		}
	}
	return sources
}

func (f *finder) hasOwnSourceBeside(file string) bool {
	return slices.ContainsFunc(f.sourcesBeside(file), func(m *repograph.Manifest) bool { return f.rev.IsOwnURL(sourceSpecOf(m).URL) })
}

func inNamespace(m *repograph.Manifest) *repograph.Manifest {
	if m.Namespace != "" {
		return m
	}
	return manifest.Edit(m, func(fields manifest.Fields) { manifest.Child(fields, "metadata")["namespace"] = systemName })
}

// assume makes the root that flux bootstrap would for a directory.
func (f *finder) assume(dir string, values map[string]string) controller.Root {
	dir, _ = tree.Join(".", dir)
	spec := manifest.Fields{"path": "./" + dir, "prune": true, "sourceRef": manifest.Fields{"kind": gitRepository, "name": systemName}}
	if len(values) > 0 {
		spec["postBuild"] = manifest.Fields{"substitute": values}
	}
	m := newObject(kustomizationKind, systemName, systemName, spec)
	m.Origin.Path = f.firstManifest(dir)
	return controller.Root{Cluster: dir, Manifest: m, Assumed: true, Dir: dir}
}

// firstManifest gives the file that findings about an assumed root point at.
func (f *finder) firstManifest(dir string) string {
	files := f.rev.Files.Under(dir)
	for _, wanted := range []string{path.Join(dir, "kustomization.yaml"), ".yaml", ""} {
		if i := slices.IndexFunc(files, func(file tree.File) bool { return strings.HasSuffix(file.Path, wanted) }); i >= 0 {
			return files[i].Path
		}
	}
	return dir
}

// asApplied gives a root as it applies itself, with the patches of its own directory, if it does.
func (f *finder) asApplied(root controller.Root) controller.Root {
	own := root.Manifest
	if !slices.ContainsFunc(f.written, func(k writtenKustomization) bool { return k.Name == own.Name }) {
		return root
	}
	id := kustomizationKind.Named(root.Cluster, own.Namespace, own.Name)
	owner := &repograph.Owner{ID: id, Engine: repograph.Flux, Assumed: root.Assumed, Object: &repograph.Object{ID: id, Manifest: own}}
	out := renderKustomization(f.rev, contextOnly(root.Context), owner)
	for _, m := range out.Manifests {
		if manifest.GroupKind(m).Named(root.Cluster, m.Namespace, m.Name) != id {
			continue
		}
		if dir, _ := f.resolve(own.Origin.Path, specOf(m).Path); dir != root.Cluster {
			break
		}
		applied := *m
		applied.Origin = own.Origin
		if root.Assumed {
			applied.Origin.Path = cmp.Or(f.declaration(own.Name, root.Cluster, out.Inputs), own.Origin.Path)
		}
		root.Manifest, root.Assumed = &applied, false
	}
	return root
}

// declaration finds the input that sets a root's path to its directory, or else any that declares it.
func (f *finder) declaration(name, dir string, inputs []string) (file string) {
	for _, k := range f.written {
		if k.Name == name && slices.Contains(inputs, k.Origin.Path) && (file == "" || k.dir == dir) {
			file = k.Origin.Path
		}
	}
	return file
}

// contextOnly is the cluster before any owner has run.
type contextOnly []*repograph.Manifest

func (c contextOnly) Find(id repograph.ID) *repograph.Manifest {
	for _, m := range c {
		if manifest.GroupKind(m).Named(id.Cluster, m.Namespace, m.Name) == id {
			return m
		}
	}
	return nil
}

func (contextOnly) OfKind(string, repograph.GroupKind) []*repograph.Manifest { return nil }

func newObject(kind repograph.GroupKind, namespace, name string, spec manifest.Fields) *repograph.Manifest {
	m, _ := manifest.New(manifest.Fields{ // the fields are strings and booleans
		"apiVersion": kind.Group + "/v1", "kind": kind.Kind, "spec": spec,
		"metadata": manifest.Fields{"name": name, "namespace": namespace},
	})
	return m
}
