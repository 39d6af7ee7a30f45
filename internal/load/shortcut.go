package load

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Scope says how much of a repository is built. An owner that is left unbuilt has the same settings and reads the
// same files in both revisions, and applies no owner that reads this repository. docs/performance.md has the reasoning.
type Scope int

// The scopes.
const (
	// Everything builds every owner.
	Everything Scope = iota
	// TouchedClusters builds every owner of the clusters in which something changes.
	TouchedClusters
	// TouchedOwners builds less still where objects are only edited, and none of them changes what it uses or provides.
	TouchedOwners
)

// demand says which owners must be built although they have an outline.
type demand struct {
	everything bool
	owners     map[repograph.ID]bool
	clusters   map[string]bool
}

func (d *demand) covers(owner *repograph.Owner) bool {
	return d.everything || d.owners[owner.ID] || d.clusters[owner.Destination.Cluster]
}

func newDemand(everything bool) *demand {
	return &demand{everything: everything, owners: map[repograph.ID]bool{}, clusters: map[string]bool{}}
}

func (w *walker) unbuilt() []*repograph.Owner {
	return slices.DeleteFunc(slices.Clone(w.graph.Owners), func(owner *repograph.Owner) bool { return !owner.Unbuilt })
}

// isWanting reports whether an owner that is in demand is still unbuilt.
func (w *walker) isWanting() bool { return slices.ContainsFunc(w.unbuilt(), w.demand.covers) }

// demandProviders asks for the unbuilt owners that may apply some objects.
func (w *walker) demandProviders(wanted map[repograph.ID]bool) {
	byCluster := map[string][]repograph.ID{}
	for id := range wanted {
		byCluster[id.Cluster] = append(byCluster[id.Cluster], id)
	}
	for _, owner := range w.unbuilt() {
		if slices.ContainsFunc(byCluster[owner.Destination.Cluster], func(id repograph.ID) bool { return w.mayProvide(owner, id) }) {
			w.demand.owners[owner.ID] = true
		}
	}
}

// demandLookups asks for what the renders looked for in the cluster, and did not find.
func (w *walker) demandLookups() {
	if w.demand.everything {
		return
	}
	wanted := map[repograph.ID]bool{}
	for _, owner := range w.graph.Owners {
		if r := w.renders[owner.Object]; r != nil {
			for _, a := range r.lookups.found {
				if a.value == nil {
					wanted[a.question] = true
				}
			}
			for _, a := range r.lookups.listed {
				wanted[a.question] = true
			}
		}
	}
	w.demandProviders(wanted)
}

// widen builds more of both revisions, until what is left can't matter to the change.
func (l *Loader) widen(ctx context.Context, base, head *walker, files []repograph.FileChange) {
	for {
		l.demandFor(&repograph.Change{Base: base.graph, Head: head.graph, Files: files}, base, head)
		maps.Copy(head.demand.owners, base.demand.owners)
		base.demand.everything, base.demand.owners, base.demand.clusters = head.demand.everything, maps.Clone(head.demand.owners), head.demand.clusters
		if !base.isWanting() && !head.isWanting() {
			return
		}
		var group sync.WaitGroup
		group.Go(func() { base.settle(ctx) })
		head.settle(ctx)
		group.Wait()
	}
}

// demandFor adds to head's demand what the difference between the two graphs calls for.
func (l *Loader) demandFor(change *repograph.Change, base, head *walker) {
	d := head.demand
	// Scripts name owners with no cluster, and a deletion can cascade into another one.
	if slices.ContainsFunc(change.Base.Owners, func(owner *repograph.Owner) bool { return change.Head.Owner(owner.ID) == nil }) && !head.hidesOwnersOf(change.Base) {
		d.everything = true
		return
	}
	readAtBase, readAtHead := filesRead(change.Base), filesRead(change.Head)
	unread := slices.DeleteFunc(slices.Clone(change.Files), func(file repograph.FileChange) bool {
		return readAtBase[file.Path] || readAtHead[file.Path] || isProse(file.Path)
	})
	index, wanted := refs.NewChange(change), map[repograph.ID]bool{}
	for _, after := range change.Head.Owners {
		before := change.Base.Owner(after.ID)
		switch {
		case before == nil:
			d.owners[after.ID], d.clusters[after.ID.Cluster], d.clusters[after.Destination.Cluster] = true, true, true
			continue
		case before.Unbuilt || after.Unbuilt:
			isSame := base.renders[before.Object].outline == head.renders[after.Object].outline && before.Object.Manifest.Equal(after.Object.Manifest)
			if !isSame || holdsChangedFile(unread, after) || isBelowEdit(change, after) {
				d.owners[after.ID] = true
			}
			continue
		case len(index.AddedByValues(after)) > 0:
			d.clusters[after.ID.Cluster], d.clusters[after.Destination.Cluster] = true, true
		case !change.Alters(before, after) && sameState(before, after):
			continue
		}
		isPlain := l.Scope == TouchedOwners && sameState(before, after) && isPlainEdit(index, before.Object, after.Object)
		for i := 0; isPlain && i < len(after.Objects); i++ {
			if old, edited := before.Objects[i], after.Objects[i]; !old.Manifest.Equal(edited.Manifest) {
				isPlain = isPlainEdit(index, old, edited)
				wanted[edited.ID] = true
			}
		}
		if !isPlain {
			d.clusters[before.Destination.Cluster], d.clusters[after.Destination.Cluster] = true, true
			d.clusters[after.ID.Cluster] = d.clusters[after.ID.Cluster] || !before.Object.Manifest.Equal(after.Object.Manifest)
			d.everything = d.everything || slices.ContainsFunc(before.Objects, func(object *repograph.Object) bool { return reachesOtherClusters(change, object) })
		}
	}
	for id, project := range change.Head.Context {
		old := change.Base.Context[id]
		d.everything = d.everything || project.ID.GroupKind() == repograph.AppProject && (old == nil || !old.Manifest.Equal(project.Manifest))
	}
	head.demandNeighbours(wanted)
}

// hidesOwnersOf reports whether every owner that this walk lacks of another graph lies below one that it has not built yet.
func (w *walker) hidesOwnersOf(other *repograph.Graph) bool {
	return !slices.ContainsFunc(other.Owners, func(owner *repograph.Owner) bool {
		if w.graph.Owner(owner.ID) != nil {
			return false
		}
		return owner.Parent() == nil || w.graph.Owner(owner.Parent().ID) == nil || !w.graph.Owner(owner.Parent().ID).Unbuilt
	})
}

// demandNeighbours asks for the owners that may hold a copy of an edited object or its CRD, or a HelmRelease that reads it.
func (w *walker) demandNeighbours(edited map[repograph.ID]bool) {
	wanted := maps.Clone(edited)
	for id := range edited {
		if strings.Contains(id.Group, ".") && !slices.ContainsFunc(w.graph.OfKind(id.Cluster, repograph.CRD), func(crd *repograph.Object) bool {
			return manifest.DefinitionOf(crd.Manifest).Kind == id.GroupKind()
		}) {
			wanted[repograph.CRD.Named(id.Cluster, id.Group, "")] = true // its file must mention the group, as that of another object does its namespace
		}
	}
	w.demandProviders(wanted)
	for _, owner := range w.unbuilt() {
		for id := range edited {
			isInput := id.Group == "source.toolkit.fluxcd.io" || id.GroupKind() == repograph.ConfigMap || id.GroupKind() == repograph.Secret
			// A downloaded chart may hold anything.
			if id.Cluster == owner.Destination.Cluster && w.holdsReleases(owner) && (w.HasDownloads || isInput && w.mentions(owner, id.Name)) {
				w.demand.owners[owner.ID] = true
			}
		}
	}
}

// holdsChangedFile reports whether a file that no owner reads changes in an owner's directory. Whether
// that is worth saying depends on whether the owner builds.
func holdsChangedFile(files []repograph.FileChange, owner *repograph.Owner) bool {
	return slices.ContainsFunc(files, func(file repograph.FileChange) bool {
		return slices.ContainsFunc(owner.Paths, func(dir string) bool { return dir != "." && tree.Within(file.Path, dir) })
	})
}

// isBelowEdit reports whether an owner is below one whose settings change, such as its finalizers, apart from what it renders.
func isBelowEdit(change *repograph.Change, owner *repograph.Owner) bool {
	for above := owner.Parent(); above != nil; above = above.Parent() {
		before := change.Base.Owner(above.ID)
		if before == nil || !sameSettings(before.Object.Manifest, above.Object.Manifest) {
			return true
		}
	}
	return false
}

// sameSettings reports whether two manifests of an owner differ at most in what it renders.
func sameSettings(a, b *repograph.Manifest) bool {
	withoutSources := func(fields manifest.Fields) {
		for _, key := range []string{"source", "sources", "generators", "values", "chart", "patches", "images", "postBuild"} {
			delete(manifest.Child(fields, "spec"), key)
		}
	}
	return a.Equal(b) || manifest.Edit(a, withoutSources).Equal(manifest.Edit(b, withoutSources))
}

// sameState reports whether an owner applies the same objects to the same place, and is as complete.
func sameState(a, b *repograph.Owner) bool {
	return a.Destination == b.Destination && (a.Failure == nil) == (b.Failure == nil) && len(a.Gaps) == len(b.Gaps) &&
		slices.Equal(a.References, b.References) &&
		slices.EqualFunc(a.Objects, b.Objects, func(a, b *repograph.Object) bool { return a.ID == b.ID })
}

// contextKinds are those that decide how other objects are judged.
var contextKinds = []string{"Namespace", "CustomResourceDefinition", "AppProject", "Service", "FluxInstance", "MutatingWebhookConfiguration"}

// isPlainEdit reports whether an edit can be judged without the rest of the cluster.
func isPlainEdit(index *refs.Change, before, after *repograph.Object) bool {
	if before.Manifest.Equal(after.Manifest) {
		return true
	}
	isLost := after.Handling.RecreatedOnRun || before.Handling.Apply != after.Handling.Apply || before.Handling.OutsideRelease != after.Handling.OutsideRelease
	isController := after.ID.Name == "kustomize-controller" || after.ID.Name == "flux-instance"
	return !slices.Contains(contextKinds, after.ID.Kind) && !isLost && !isController && before.Manifest.APIVersion == after.Manifest.APIVersion &&
		(after.Owns == nil || sameSettings(before.Manifest, after.Manifest)) && index.KeepsRelations(before, after)
}

// reachesOtherClusters reports whether the change edits a project, or removes something whose deletion can take owners along.
func reachesOtherClusters(change *repograph.Change, before *repograph.Object) bool {
	after, kind := change.Head.Object(before.ID), before.ID.GroupKind()
	return after == nil && (kind == repograph.Namespace || kind == repograph.CRD) ||
		kind == repograph.AppProject && (after == nil || !after.Manifest.Equal(before.Manifest))
}
