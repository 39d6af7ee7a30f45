package load

import (
	"bytes"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// contents is what the text of one file says about the objects that it can give. It errs on the side of too many.
type contents struct {
	// Kinds are the words after each "kind:", at any depth. A templated one is anyKind.
	Kinds []string
	// MakesOwners is set if it may give an owner other than a HelmRelease.
	MakesOwners bool
	// Charts are the values after each "chart:" that may be a path.
	Charts []string
	// Renames is set if a patch or a replacement in it may change a name.
	Renames bool
	// RegistersCluster is set if it may hold a Secret that registers a cluster with Argo CD.
	RegistersCluster bool
}

const anyKind = "*"

var (
	kindValue  = regexp.MustCompile(`^kind["']?: *["']?([A-Z]\w*|\{\{|\$\{|[&*])`)
	chartValue = regexp.MustCompile(`^chart["']?: *["']?([^\s"',}]+)`)
	ownerAPIs  = []string{"kustomize.toolkit.fluxcd.io/v", "fluxcd.controlplane.io/v", "flux2-sync", "flux-instance"}
	renamings  = []string{"metadata/name", "metadata.name", "allowNameChange"}
)

// valuesAfter returns what a pattern captures at each place where a key is written.
func valuesAfter(text []byte, key string, pattern *regexp.Regexp) []string {
	var values []string
	for i := bytes.Index(text, []byte(key)); i >= 0; i = bytes.Index(text, []byte(key)) {
		if found := pattern.FindSubmatch(text[i:min(len(text), i+300)]); found != nil {
			values = append(values, string(found[1]))
		}
		text = text[i+len(key):]
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func contentsOf(name string, data []byte) contents {
	text := manifest.Text(data)
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	c := contents{
		Kinds: valuesAfter(text, "kind", kindValue), Charts: valuesAfter(text, "chart", chartValue),
		Renames: slices.ContainsFunc(renamings, has), RegistersCluster: has("argocd.argoproj.io/secret-type"),
	}
	for i, kind := range c.Kinds {
		if kind[0] < 'A' || kind[0] > 'Z' {
			c.Kinds[i] = anyKind
		}
	}
	if kustomize.IsFile(name) && has("Generator") {
		c.Kinds, c.Renames = append(c.Kinds, "ConfigMap", "Secret"), true
	}
	isUnreadable := manifest.HasExtension(name) && (data == nil || has("\x00"))
	isOpaque := isUnreadable || path.Ext(name) == ".tgz" || strings.HasSuffix(name, "sonnet")
	c.MakesOwners = isOpaque || slices.ContainsFunc(ownerAPIs, has) ||
		has("argoproj.io/v1alpha1") && (c.mayHold(repograph.Application.Kind) || c.mayHold(repograph.ApplicationSet.Kind))
	return c
}

func (c contents) mayHold(kind string) bool {
	return slices.Contains(c.Kinds, kind) || slices.Contains(c.Kinds, anyKind)
}

// eachContents yields the contents of each file that an owner reads, and then, with no name, of the patches and values in its spec.
func (w *walker) eachContents(owner *repograph.Owner) iter.Seq2[string, contents] {
	return func(yield func(string, contents) bool) {
		for _, name := range owner.Inputs {
			if file, exists := w.rev.Files.File(name); exists && !yield(name, memo.FileFacts(w.rev.Cache, w.rev.Files, file, contentsOf)) {
				return
			}
		}
		yield("", memo.Value(w.rev.Cache, owner.Object.Manifest, func() contents {
			_, spec, _ := bytes.Cut(owner.Object.Manifest.JSON, []byte(`"spec":`))
			c := contentsOf("", bytes.ReplaceAll(spec, []byte(`\"`), []byte(`"`)))
			c.MakesOwners = c.MakesOwners && owner.Engine == repograph.ArgoCD // a Flux patch adds no object
			return c
		}))
	}
}

// allContents joins all that eachContents yields.
func (w *walker) allContents(owner *repograph.Owner) contents {
	type key struct{ owner *repograph.Owner }
	return controller.Once(w.rev, key{owner}, func() contents {
		var all contents
		for _, c := range w.eachContents(owner) {
			for _, kind := range c.Kinds {
				if !slices.Contains(all.Kinds, kind) {
					all.Kinds = append(all.Kinds, kind)
				}
			}
			all.Charts = append(all.Charts, c.Charts...)
			all.MakesOwners = all.MakesOwners || c.MakesOwners
			all.Renames = all.Renames || c.Renames
			all.RegistersCluster = all.RegistersCluster || c.RegistersCluster
		}
		return all
	})
}

// mayHaveChildren reports whether an owner may apply other owners that read this repository.
func (w *walker) mayHaveChildren(owner *repograph.Owner) bool {
	type key struct{}
	charts := controller.Once(w.rev, key{}, func() map[string]bool {
		names := map[string]bool{}
		for _, file := range w.rev.Files.Files() {
			if path.Base(file.Path) == "Chart.yaml" {
				names[path.Base(path.Dir(file.Path))] = true
			} else if path.Ext(file.Path) == ".tgz" {
				names[path.Base(file.Path)] = true
			}
		}
		return names
	})
	isLocalChart := func(chart string) bool {
		return charts[path.Base(chart)] || len(charts) > 0 && strings.Contains(chart, "$")
	}
	all := w.allContents(owner)
	return all.MakesOwners || w.liesAboveOwners(owner) || w.holdsReleases(owner) && slices.ContainsFunc(all.Charts, isLocalChart)
}

// liesAboveOwners reports whether an Application's directory holds owners that it does not read. If its build fails,
// they count as its children.
func (w *walker) liesAboveOwners(owner *repograph.Owner) bool {
	return owner.Engine == repograph.ArgoCD && owner.Parent() == nil && slices.ContainsFunc(w.rev.Files.Under(owner.Paths[0]), func(file tree.File) bool {
		return manifest.HasExtension(file.Path) && memo.FileFacts(w.rev.Cache, w.rev.Files, file, contentsOf).MakesOwners
	})
}

func (w *walker) holdsReleases(owner *repograph.Owner) bool {
	return slices.Contains(w.allContents(owner).Kinds, repograph.HelmRelease.Kind)
}

// mayProvide reports whether an unbuilt owner may apply an object. With no name, it asks for any object of the kind.
func (w *walker) mayProvide(owner *repograph.Owner, id repograph.ID) bool {
	holdsKind := func(c contents) bool {
		return c.mayHold(id.Kind) && (id.Name != "" || id.GroupKind() != repograph.Secret || c.RegistersCluster)
	}
	if owner.Destination.Cluster != id.Cluster || !holdsKind(w.allContents(owner)) {
		return false
	}
	isElsewhere := id.Namespace != "" && !w.mentions(owner, id.Namespace) && (id.GroupKind() == repograph.CRD || !w.mentions(owner, "${"))
	if isElsewhere {
		return false
	}
	for file, c := range w.eachContents(owner) {
		if holdsKind(c) && w.mayName(owner, file, id) {
			return true
		}
	}
	return false
}

// mayName reports whether one of an owner's files may give an object of the right kind the name that is wanted.
func (w *walker) mayName(owner *repograph.Owner, file string, id repograph.ID) bool {
	names, isPlain := w.writtenNames(file)
	if !isPlain || file == "" || kustomize.IsFile(file) {
		return owner.Chart != "" || kustomize.IsFile(file) && w.mentionsPartOf(file, id.Name) || file != "" && !isPlain
	}
	anyName := id.Name == "" || w.allContents(owner).Renames
	return slices.ContainsFunc(names, func(written repograph.ID) bool {
		return written.Kind == id.Kind && (anyName || strings.Contains(id.Name, written.Name) || repograph.HasPlaceholder(written.Name)) ||
			written.Kind == "" && owner.Chart != ""
	})
}

// mentionsPartOf reports whether a kustomization file has a name: of which another name may have been made.
func (w *walker) mentionsPartOf(file, name string) bool {
	text, _ := w.rev.Files.ReadFile(file) // its outline has read it
	return name == "" || slices.ContainsFunc(valuesAfter(manifest.Text(text), "name", nameValue), func(written string) bool {
		return strings.Contains(name, written) || strings.Contains(written, "$")
	})
}

var nameValue = regexp.MustCompile(`^name["']?: *["']?([^\s"',}]+)`)

// writtenNames returns the kinds and names of a file's documents, unless it is no plain YAML.
func (w *walker) writtenNames(name string) (ids []repograph.ID, isPlain bool) {
	type documents struct {
		IDs     []repograph.ID
		IsPlain bool
	}
	file, _ := w.rev.Files.File(name)
	found := memo.FileFacts(w.rev.Cache, w.rev.Files, file, func(name string, data []byte) documents {
		manifests, err := manifest.Parse(manifest.Text(data))
		d := documents{IsPlain: err == nil && !strings.Contains(name, "templates/")}
		for _, m := range manifests {
			d.IDs = append(d.IDs, repograph.ID{Kind: m.Kind, Name: m.Name})
		}
		return d
	})
	return found.IDs, found.IsPlain
}

// mentions reports whether a word is in an owner's manifest, or in a file that it reads.
func (w *walker) mentions(owner *repograph.Owner, word string) bool {
	return bytes.Contains(owner.Object.Manifest.JSON, []byte(word)) || slices.ContainsFunc(owner.Inputs, func(name string) bool {
		text, _ := w.rev.Files.ReadFile(name) // its outline has read it
		return bytes.Contains(manifest.Text(text), []byte(word))
	})
}
