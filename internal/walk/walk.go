// Package walk renders one revision: it starts at the roots, and has the controllers render each owner that it finds.
package walk

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/parallel"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const (
	// maxOwnerDepth and maxOwners end a repository whose owners make new ones for ever.
	maxOwnerDepth = 32
	maxOwners     = 100_000
	// maxPasses ends a walk whose variables or sources keep changing each other.
	maxPasses = 32
	// worthLogging keeps what comes from the cache out of the log.
	worthLogging = 5 * time.Millisecond
)

// Settings are the same for every walk of a run.
type Settings struct {
	Controllers controller.All
	// Stateful adds kinds to those that are known to hold data.
	Stateful []repograph.GroupKind
	// Provided holds globs of the objects that are made outside git.
	Provided []string
}

// Layout is where the walk of one revision starts.
type Layout struct {
	Roots []controller.Root
	// Assumptions are the guesses that belong to no root, such as what was skipped.
	Assumptions []repograph.Assumption
	// Inputs are the files of the overlays and charts from which the roots were made.
	Inputs []string
	// Provided holds globs of the objects that an installer has made.
	Provided []string
	// Context holds the objects that exist although no owner applies them, and that come with no root.
	Context []Placed
	// Imports has the import of each cluster that has one.
	Imports map[string]*repograph.Import
}

// Placed is a manifest in a cluster.
type Placed struct {
	Cluster  string
	Manifest *repograph.Manifest
}

// Walker renders one revision.
type Walker struct {
	settings Settings
	rev      *controller.Revision
	revision repograph.Revision
	layout   Layout
	graph    *repograph.Graph
	scopes   map[repograph.GroupKind]bool
	// deployed is the walk of base, once that is done and this is head.
	deployed *Walker
	// leftovers and orphans are set by Keep, and recollections by Recall.
	leftovers     map[repograph.ID]*leftover
	orphans       map[repograph.ID]*repograph.Manifest
	recollections map[repograph.ID]*Recollection
	// rootObjects and renders let a later pass keep all that still holds.
	rootObjects map[rootKey]*repograph.Object
	renders     map[*repograph.Object]*render
}

type rootKey struct {
	cluster  string
	manifest *repograph.Manifest
}

// render is an owner with what it asked of the cluster.
type render struct {
	owner        *repograph.Owner
	lookups      *lookups
	unusedValues controller.ValuesProbe
}

// Run renders all below the roots of a layout.
func Run(ctx context.Context, settings Settings, rev *controller.Revision, name repograph.Revision, layout Layout) *Walker {
	w := &Walker{
		settings: settings, rev: rev, revision: name, layout: layout, scopes: importedScopes(layout),
		rootObjects: map[rootKey]*repograph.Object{}, renders: map[*repograph.Object]*render{},
		recollections: map[repograph.ID]*Recollection{},
	}
	w.settle(ctx)
	return w
}

// Graph returns what was rendered.
func (w *Walker) Graph() *repograph.Graph { return w.graph }

// settle walks until every render has seen the cluster as the walk leaves it.
func (w *Walker) settle(ctx context.Context) {
	var unsettled []*repograph.Owner
	for range maxPasses {
		w.graph = w.walk(ctx, w.graph)
		outdated := w.learn(definedScopes(w.graph))
		unsettled = w.unsettled()
		if !outdated && len(unsettled) == 0 {
			return
		}
	}
	for _, owner := range unsettled {
		reason := fmt.Sprintf("its variables or sources still change after %d passes", maxPasses)
		owner.Gaps = append(slices.Clip(owner.Gaps), repograph.Gap{Kind: repograph.GapLimit, Reason: reason, Scope: owner.Scope})
	}
}

// unsettled returns the owners whose renders saw another cluster than the one that the walk has left.
func (w *Walker) unsettled() []*repograph.Owner {
	final := w.cluster(w.graph, nil)
	return slices.DeleteFunc(slices.Clone(w.graph.Owners), func(owner *repograph.Owner) bool {
		r := w.renders[owner.Object]
		return r != nil && r.lookups.hold(final)
	})
}

func (w *Walker) cluster(current, previous *repograph.Graph) cluster {
	c := cluster{current: current, previous: previous, orphans: w.orphans}
	if w.deployed != nil {
		c.deployed = deployment{w.deployed.rev, w.deployed.graph}
	}
	return c
}

// BuildOn tells the walk of head what is deployed, and renders again what depends on that.
func (w *Walker) BuildOn(ctx context.Context, base *Walker) {
	w.deployed = base
	if slices.ContainsFunc(w.graph.Owners, func(owner *repograph.Owner) bool { return w.renders[owner.Object].lookups.askedDeployed }) {
		w.settle(ctx)
	}
	// An object must have one identity on both sides, even if only one of them has its CRD.
	scopes := maps.Clone(base.scopes)
	maps.Copy(scopes, w.scopes)
	for _, side := range []*Walker{base, w} {
		if side.learn(scopes) {
			side.settle(ctx)
		}
	}
}

// RenderFiles renders an owner of another graph on this revision's files, in the cluster as that graph has it.
func (w *Walker) RenderFiles(ctx context.Context, owner *repograph.Owner, in *repograph.Graph) *repograph.Owner {
	return w.render(ctx, owner.Object, controller.Root{Assumed: owner.Assumed}, w.cluster(in, nil), nil).owner
}

// RenderStale is RenderFiles, except that an owner which was recalled has its live objects.
func (w *Walker) RenderStale(ctx context.Context, owner *repograph.Owner, in *repograph.Graph) *repograph.Owner {
	rendered := w.RenderFiles(ctx, owner, in)
	w.recollections[owner.ID].applyTo(rendered)
	return rendered
}

// UnusedValues finds, for each of some owners, the Helm values that have no effect. It costs further renders.
func (w *Walker) UnusedValues(owners []*repograph.Owner) [][]repograph.UnusedValue {
	unused := make([][]repograph.UnusedValue, len(owners))
	parallel.Each(len(owners), func(i int) {
		if probe := w.renders[owners[i].Object].unusedValues; probe != nil {
			unused[i] = probe(w.graph, owners[i])
		}
	})
	return unused
}

// walk renders the owners in waves, parents first. What it has not reached yet, it takes from the pass before.
func (w *Walker) walk(ctx context.Context, previous *repograph.Graph) *repograph.Graph {
	g := &repograph.Graph{
		Revision: w.revision, ExtraStateful: w.settings.Stateful, Scopes: w.scopes, Context: map[repograph.ID]*repograph.Object{},
		KubernetesVersion: w.rev.KubernetesVersion, Provided: slices.Concat(w.settings.Provided, w.layout.Provided),
		Assumptions: w.layout.Assumptions, AppliedByHand: w.layout.Inputs, Imports: w.layout.Imports,
	}
	wave, roots := w.start(g)
	leftovers := w.leftoverObjects()
	claimed := map[repograph.ID]bool{}
	var copies []*repograph.Object
	for depth := 0; len(wave) > 0; depth++ {
		copies = append(copies, wave...)
		wave = slices.DeleteFunc(wave, func(object *repograph.Object) bool {
			seen := claimed[object.ID]
			claimed[object.ID] = true
			return seen
		})
		live, renders := w.cluster(g, previous), make([]*render, len(wave))
		parallel.Each(len(wave), func(i int) {
			object := wave[i]
			if depth >= maxOwnerDepth || len(claimed) > maxOwners {
				renders[i] = w.refuse(object)
			} else if renders[i] = w.renders[object]; renders[i] == nil || !renders[i].lookups.hold(live) {
				renders[i] = w.render(ctx, object, roots[object], live, renders[i])
				w.recollections[object.ID].applyTo(renders[i].owner)
			}
		})
		// What is left behind comes last, so that an owner in git is the first to have each object.
		if wave = w.record(g, renders); len(wave) == 0 {
			wave, leftovers = leftovers, nil
		}
	}
	for _, object := range copies {
		object.Owns = g.Owner(object.ID)
	}
	return g
}

func (w *Walker) start(g *repograph.Graph) (wave []*repograph.Object, roots map[*repograph.Object]controller.Root) {
	roots = map[*repograph.Object]controller.Root{}
	// Of two objects with one identity, the later one counts. So git wins over an import.
	addContext := func(cluster string, manifests ...*repograph.Manifest) {
		for _, m := range manifests {
			object := w.rootObject(cluster, m)
			g.Context[object.ID] = object
		}
	}
	for cluster, imported := range w.layout.Imports {
		addContext(cluster, imported.Objects...)
	}
	for _, placed := range w.layout.Context {
		addContext(placed.Cluster, placed.Manifest)
	}
	for _, root := range w.layout.Roots {
		addContext(root.Cluster, root.Context...)
		object := w.rootObject(root.Cluster, root.Manifest)
		wave, roots[object] = append(wave, object), root
	}
	return wave, roots
}

func (w *Walker) rootObject(cluster string, m *repograph.Manifest) *repograph.Object {
	key := rootKey{cluster, m}
	if w.rootObjects[key] == nil {
		id := manifest.GroupKind(m).Named(cluster, m.Namespace, m.Name)
		w.rootObjects[key] = &repograph.Object{ID: id, Manifest: m, Revision: w.revision}
	}
	return w.rootObjects[key]
}

// record adds a wave to the graph, and gives the owners among its objects.
func (w *Walker) record(g *repograph.Graph, renders []*render) (next []*repograph.Object) {
	for _, r := range renders {
		w.renders[r.owner.Object] = r
		g.Add(r.owner)
		for _, object := range r.owner.Objects {
			object.Owner = r.owner // it may be taken over from an earlier render
			if w.settings.Controllers.For(object.ID.GroupKind()) != nil {
				next = append(next, object)
			}
		}
	}
	return next
}
