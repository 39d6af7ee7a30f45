package load

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/discover"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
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

// walker renders one revision.
type walker struct {
	*Loader
	rev      *controller.Revision
	revision repograph.Revision
	layout   discover.Layout
	graph    *repograph.Graph
	scopes   map[repograph.GroupKind]bool
	// deployed is the walk of base, once that is done and this is head.
	deployed *walker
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
	unusedValues func(*repograph.Owner) []repograph.Remark
}

func (l *Loader) newWalker(rev *controller.Revision, revision repograph.Revision) *walker {
	return &walker{
		Loader: l, rev: rev, revision: revision, scopes: map[repograph.GroupKind]bool{},
		rootObjects: map[rootKey]*repograph.Object{}, renders: map[*repograph.Object]*render{},
	}
}

// load renders all below the roots of a layout.
func (w *walker) load(ctx context.Context, layout discover.Layout) {
	w.layout = layout
	w.settle(ctx)
}

// settle walks until every render has seen the cluster as the walk leaves it.
func (w *walker) settle(ctx context.Context) {
	var unsettled []*repograph.Owner
	for range maxPasses {
		w.graph = w.walk(ctx, w.graph)
		final := cluster{w.graph, nil, w.deployed}
		outdated := w.learn(definedScopes(w.graph))
		unsettled = slices.DeleteFunc(slices.Clone(w.graph.Owners), func(owner *repograph.Owner) bool {
			r := w.renders[owner.Object]
			return r != nil && r.lookups.hold(final)
		})
		if !outdated && len(unsettled) == 0 {
			return
		}
	}
	for _, owner := range unsettled {
		reason := fmt.Sprintf("its variables or sources still change after %d passes", maxPasses)
		owner.Gaps = append(slices.Clip(owner.Gaps), repograph.Gap{Kind: repograph.GapLimit, Reason: reason})
	}
}

// buildOn renders again what depends on what is deployed.
func (w *walker) buildOn(ctx context.Context, base *walker) {
	w.deployed = base
	if slices.ContainsFunc(w.graph.Owners, func(owner *repograph.Owner) bool { return w.renders[owner.Object].lookups.askedDeployed }) {
		w.settle(ctx)
	}
}

// walk renders the owners in waves, parents first. What it has not reached yet, it takes from the pass before.
func (w *walker) walk(ctx context.Context, previous *repograph.Graph) *repograph.Graph {
	byHelmfile := findBootstrapped(w.rev)
	g := &repograph.Graph{
		Revision: w.revision, ExtraStateful: w.Stateful, Scopes: w.scopes, Context: map[repograph.ID]*repograph.Object{},
		KubernetesVersion: w.Repo.KubernetesVersion, Provided: slices.Concat(w.Provided, byHelmfile.namespaces),
		Assumptions: slices.Concat(w.layout.Assumptions, byHelmfile.assumptions), AppliedByHand: w.layout.Inputs,
	}
	wave, roots := w.start(g)
	claimed := map[repograph.ID]bool{}
	var copies []*repograph.Object
	for depth := 0; len(wave) > 0; depth++ {
		copies = append(copies, wave...)
		wave = slices.DeleteFunc(wave, func(object *repograph.Object) bool {
			seen := claimed[object.ID]
			claimed[object.ID] = true
			return seen
		})
		live, renders := cluster{g, previous, w.deployed}, make([]*render, len(wave))
		var group errgroup.Group
		group.SetLimit(runtime.GOMAXPROCS(0))
		for i, object := range wave {
			if depth >= maxOwnerDepth || len(claimed) > maxOwners {
				renders[i] = w.refuse(object)
			} else if renders[i] = w.renders[object]; renders[i] == nil || !renders[i].lookups.hold(live) {
				group.Go(func() error {
					renders[i] = w.render(ctx, object, roots[object], live)
					return nil
				})
			}
		}
		_ = group.Wait() // a fault is part of its render
		wave = w.record(g, renders)
	}
	for _, object := range copies {
		object.Owns = g.Owner(object.ID)
	}
	return g
}

func (w *walker) start(g *repograph.Graph) (wave []*repograph.Object, roots map[*repograph.Object]controller.Root) {
	roots = map[*repograph.Object]controller.Root{}
	for _, root := range w.layout.Roots {
		for _, m := range root.Context {
			object := w.rootObject(root.Cluster, m)
			g.Context[object.ID] = object
		}
		object := w.rootObject(root.Cluster, root.Manifest)
		wave, roots[object] = append(wave, object), root
	}
	return wave, roots
}

func (w *walker) rootObject(cluster string, m *repograph.Manifest) *repograph.Object {
	key := rootKey{cluster, m}
	if w.rootObjects[key] == nil {
		id := manifest.GroupKind(m).Named(cluster, m.Namespace, m.Name)
		w.rootObjects[key] = &repograph.Object{ID: id, Manifest: m, Revision: w.revision}
	}
	return w.rootObjects[key]
}

// record adds a wave to the graph, and gives the owners among its objects.
func (w *walker) record(g *repograph.Graph, renders []*render) (next []*repograph.Object) {
	for _, r := range renders {
		w.renders[r.owner.Object] = r
		g.Add(r.owner)
		for _, object := range r.owner.Objects {
			if w.controllerOf(object.ID.GroupKind()) != nil {
				next = append(next, object)
			}
		}
	}
	return next
}

func (w *walker) newOwner(object *repograph.Object) *repograph.Owner {
	return &repograph.Owner{ID: object.ID, Object: object, Engine: w.controllerOf(object.ID.GroupKind()).Engine()}
}

func (w *walker) refuse(object *repograph.Object) *render {
	owner := w.newOwner(object)
	owner.Gaps = []repograph.Gap{{Kind: repograph.GapLimit, Reason: fmt.Sprintf("owners nest deeper than %d, or number more than %d", maxOwnerDepth, maxOwners)}}
	return &render{owner: owner, lookups: &lookups{}}
}

// render renders one owner. Root is empty unless the owner is a root.
func (w *walker) render(ctx context.Context, object *repograph.Object, root controller.Root, live cluster) *render {
	owner, asked := w.newOwner(object), &lookups{cluster: live}
	owner.Assumed = root.Assumed
	out := w.output(ctx, owner, asked)
	out.Owner.ID, out.Owner.Object, out.Owner.Engine, out.Owner.Assumed = owner.ID, object, owner.Engine, root.Assumed
	*owner = out.Owner
	owner.Inputs, owner.PatchFiles, owner.Patches, owner.Chart = out.Inputs, out.PatchFiles, out.Patches, out.Chart
	owner.Downloads = slices.Concat(out.Owner.Downloads, out.Downloads)
	owner.Undefined, owner.Gaps, owner.Failure = out.Undefined, out.Gaps, out.Failure
	owner.ChartVersion, owner.InstallFailure, owner.UpgradeFailure = out.ChartVersion, out.InstallFailure, out.UpgradeFailure
	owner.ChartValues = w.withText(out.ChartValues, out.Inputs)
	owner.Assumptions = slices.Concat(root.Assumptions, out.Owner.Assumptions, out.Assumptions)
	if out.Cluster == "" {
		out.Cluster = owner.ID.Cluster
	}
	owner.Destination = repograph.Destination{Cluster: out.Cluster, Namespace: out.Namespace}
	for _, id := range out.Repeated {
		owner.Repeated = append(owner.Repeated, id.In(out.Cluster))
	}
	objects := make([]repograph.Object, len(out.Manifests))
	for i, m := range out.Manifests {
		id := manifest.GroupKind(m).Named(out.Cluster, m.Namespace, m.Name)
		if namespaced, _ := live.current.Namespaced(id.GroupKind()); !namespaced {
			id.Namespace = ""
		} else if id.Namespace == "" {
			id.Namespace = out.Namespace
		}
		objects[i] = repograph.Object{ID: id, Manifest: m, Owner: owner, Revision: w.revision}
		if out.Handle != nil {
			objects[i].Handling = out.Handle(&objects[i])
		}
		owner.Objects = append(owner.Objects, &objects[i])
	}
	return &render{owner, asked, out.UnusedValues}
}

// withText reads the values files of some charts. It leaves out a chart with a file of another repository.
func (w *walker) withText(charts []repograph.ChartValues, inputs []string) []repograph.ChartValues {
	charts = slices.DeleteFunc(slices.Clone(charts), func(chart repograph.ChartValues) bool {
		return len(chart.Files) == 0 || slices.ContainsFunc(chart.Files, func(file repograph.ValuesFile) bool {
			return !w.rev.Files.Exists(file.Path) || !slices.Contains(inputs, file.Path)
		})
	})
	for i := range charts {
		charts[i].Files = slices.Clone(charts[i].Files) // the build is shared
		for j, file := range charts[i].Files {
			charts[i].Files[j].Text, _ = w.rev.Files.ReadFile(file.Path) // the render has read it
		}
	}
	return charts
}

// output asks an owner's controller what it applies. A panic or a stopped run makes a gap.
func (w *walker) output(ctx context.Context, owner *repograph.Owner, live controller.Live) (out controller.Output) {
	if err := ctx.Err(); err != nil {
		return controller.Output{Build: memo.Unknown(repograph.GapLimit, "the run was stopped: %v", err)}
	}
	start := time.Now()
	defer func() {
		if problem := recover(); problem != nil {
			out = controller.Output{Build: w.Repo.Cache.Crashed(problem)}
		}
		if took := time.Since(start); took > worthLogging {
			w.Repo.Cache.Logger().Info("built",
				"revision", w.revision, "cluster", owner.ID.Cluster, "owner", owner.ID.String(), "ms", took.Milliseconds())
		}
	}()
	return w.controllerOf(owner.ID.GroupKind()).Render(ctx, w.rev, live, owner)
}
