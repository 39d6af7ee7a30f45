package discover

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// entry is a candidate, with what a walk from it shows.
type entry struct {
	controller.Candidate
	engine repograph.Engine
	rev    *controller.Revision
	// file and chart are those of the candidate, as the model names them.
	file, chart string
	// order breaks the tie between two entries that apply each other.
	order int

	roots  []controller.Root
	inputs []string
	// graph is nil until the entry is walked.
	graph         *repograph.Graph
	appliesItself bool
	// hasChildren is set if it applies other owners from files, as an app of apps does.
	hasChildren bool
	// alias is the destination to which it sends itself, which must be another name of its own cluster.
	alias string

	cluster     string
	assumptions []repograph.Assumption
}

func newEntry(rev *controller.Revision, engine repograph.Engine, candidate controller.Candidate) *entry {
	e := &entry{Candidate: candidate, engine: engine, rev: rev, file: rev.Path(candidate.File), cluster: candidate.Cluster}
	if candidate.Chart != "" {
		e.chart = rev.Path(candidate.Chart)
	}
	return e
}

// walk renders the entry as if it were alone in its cluster. A root that applies itself is then taken as it is applied.
func (e *entry) walk(render func([]controller.Root) *repograph.Graph) {
	e.roots, e.inputs = e.Open()
	for i := range e.roots {
		root := &e.roots[i]
		root.Cluster, root.Manifest = e.walkedCluster(), inRepository(e.rev, root.Manifest)
		root.Context = slices.Clone(root.Context)
		for j, m := range root.Context {
			root.Context[j] = inRepository(e.rev, m)
		}
	}
	e.graph = render(e.roots)
	var owners []*repograph.Object
	for object := range e.graph.Objects() {
		if object.Owns != nil {
			owners = append(owners, object)
		}
	}
	e.dropChildren(owners)
	for i := range e.roots {
		e.takeAsApplied(&e.roots[i], owners)
	}
}

// dropChildren takes out the roots that another root of the same entry applies.
func (e *entry) dropChildren(owners []*repograph.Object) {
	if len(e.roots) < 2 {
		return
	}
	isChild := map[repograph.ID]bool{}
	withoutNamespace := func(id repograph.ID) repograph.ID { return id.GroupKind().Named("", "", id.Name) }
	for _, object := range slices.Backward(owners) {
		child, applier := withoutNamespace(object.ID), withoutNamespace(object.Owner.Root().ID)
		isChild[child] = isChild[child] || child != applier && !isChild[applier]
	}
	context := e.roots[0].Context
	e.roots = slices.DeleteFunc(e.roots, func(root controller.Root) bool { return isChild[withoutNamespace(idOf(root.Manifest, ""))] })
	e.roots[0].Context = context
}

func (e *entry) walkedCluster() string { return cmp.Or(e.Cluster, controller.LocalCluster) }

func (e *entry) takeAsApplied(root *controller.Root, owners []*repograph.Object) {
	owner := e.graph.Owner(idOf(root.Manifest, root.Cluster))
	for _, object := range owners {
		if self := e.Self(owner, object); self != nil {
			root.Manifest, root.Assumed, e.appliesItself = inRepository(e.rev, self), false, true
			if object.ID.Cluster != root.Cluster && e.Cluster == "" {
				e.alias = object.ID.Cluster
			}
			return
		}
	}
}

// isProven reports whether the files or the user show that the entry is applied, so that no folder's name counts.
func (e *entry) isProven() bool { return e.Basis <= controller.Bootstrapped || e.appliesItself }

func (e *entry) configLine() string {
	if e.rev.Name != "" || e.Basis == controller.BesideRoot {
		return ""
	}
	if e.Chart != "" && e.File != e.Chart {
		return fmt.Sprintf("roots: [{engine: %s, path: %s, valueFiles: [%s]}]", e.engine, e.Path, strings.TrimPrefix(e.File, e.Path+"/"))
	}
	return fmt.Sprintf("roots: [{engine: %s, path: %s}]", e.engine, e.Path)
}

// explain records why an entry is taken for a root, unless that is proven. A doubt leaves the question open.
func (e *entry) explain(doubt string) {
	if e.isProven() {
		return
	}
	assumption := repograph.Assumption{
		Kind: repograph.AssumedRoot, Subject: e.file, Config: e.configLine(),
		Message: "something outside git applies " + e.rev.Path(e.Path), Evidence: e.Evidence,
	}
	if doubt != "" {
		assumption.Evidence += ", but " + doubt
	} else {
		assumption.Answer = repograph.Yes
	}
	e.assumptions = append(e.assumptions, assumption)
}

func idOf(m *repograph.Manifest, cluster string) repograph.ID {
	return manifest.GroupKind(m).Named(cluster, m.Namespace, m.Name)
}

// inRepository returns a manifest whose origin says which repository holds it.
func inRepository(rev *controller.Revision, m *repograph.Manifest) *repograph.Manifest {
	if rev.Name == "" || m.Origin.Path == "" || strings.HasPrefix(m.Origin.Path, rev.Path("")) {
		return m
	}
	placed := *m
	placed.Origin.Path = rev.Path(m.Origin.Path)
	return &placed
}
