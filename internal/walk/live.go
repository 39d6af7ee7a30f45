package walk

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// cluster is what is known so far of the live objects. Previous may be nil.
type cluster struct {
	current, previous *repograph.Graph
	// deployed is base, once that is walked and this is head.
	deployed deployment
	// orphans have left git, and stay in the cluster.
	orphans map[repograph.ID]*repograph.Manifest
}

type deployment struct {
	rev   *controller.Revision
	graph *repograph.Graph
}

func (c cluster) find(id repograph.ID) *repograph.Manifest {
	object := c.current.Object(id)
	if c.previous != nil && (object == nil || object.Owner == nil) {
		if applied := c.previous.Object(id); applied != nil {
			object = applied
		}
	}
	if object == nil {
		return c.orphans[id]
	}
	return object.Manifest
}

func (c cluster) ofKind(kind repograph.ID) []*repograph.Manifest {
	g := c.current
	if c.previous != nil {
		g = c.previous
	}
	var manifests []*repograph.Manifest
	for _, object := range g.OfKind(kind.Cluster, kind.GroupKind()) {
		manifests = append(manifests, object.Manifest)
	}
	ownerless := map[repograph.ID]*repograph.Manifest{}
	isWanted := func(id repograph.ID) bool {
		return id.Cluster == kind.Cluster && id.GroupKind() == kind.GroupKind() && len(g.Copies(id)) == 0
	}
	for id, m := range c.orphans {
		if isWanted(id) {
			ownerless[id] = m
		}
	}
	for id, object := range g.Context {
		// An import may name thousands of Secrets. It has those that register a cluster in a list of their own.
		isImportedSecret := id.Kind == repograph.Secret.Kind && object.Manifest.Origin.Imported != ""
		if !isImportedSecret && isWanted(id) {
			ownerless[id] = object.Manifest
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(ownerless), repograph.ID.Compare) {
		manifests = append(manifests, ownerless[id])
	}
	return manifests
}

// isPruned reports whether base has an object that head certainly lacks, and that its owner deletes.
func (c cluster) isPruned(id repograph.ID) bool {
	if c.deployed.graph == nil {
		return false
	}
	object, head := c.deployed.graph.Object(id), cmp.Or(c.previous, c.current)
	if object == nil || object.Owner == nil || !object.Owner.Prunes || object.Handling.Guarded || head.Object(id) != nil {
		return false
	}
	successor := head.Owner(object.Owner.ID)
	return successor == nil || successor.Prunes && !successor.MayHide(object.Owner, id)
}

// lookups is the controller.Live of one render. It remembers its answers.
type lookups struct {
	cluster       cluster
	found         []answer[*repograph.Manifest]
	listed        []answer[[]*repograph.Manifest]
	pruned        []answer[bool]
	askedDeployed bool
}

type answer[T any] struct {
	question repograph.ID
	value    T
}

// LiveIn returns the objects of a finished graph, as a render sees them.
func LiveIn(g *repograph.Graph) controller.Live { return &lookups{cluster: cluster{current: g}} }

func (l *lookups) Find(id repograph.ID) *repograph.Manifest {
	m := l.cluster.find(id)
	l.found = append(l.found, answer[*repograph.Manifest]{id, m})
	return m
}

func (l *lookups) OfKind(cluster string, kind repograph.GroupKind) []*repograph.Manifest {
	id := kind.Named(cluster, "", "")
	manifests := l.cluster.ofKind(id)
	l.listed = append(l.listed, answer[[]*repograph.Manifest]{id, manifests})
	return manifests
}

func (l *lookups) IsPruned(id repograph.ID) bool {
	isPruned := l.cluster.isPruned(id)
	l.askedDeployed, l.pruned = true, append(l.pruned, answer[bool]{id, isPruned})
	return isPruned
}

func (l *lookups) Deployed() (*controller.Revision, controller.Live) {
	l.askedDeployed = true
	if base := l.cluster.deployed; base.graph != nil {
		return base.rev, &lookups{cluster: cluster{current: base.graph}}
	}
	return nil, nil
}

func (l *lookups) Import(cluster string) *repograph.Import {
	return l.cluster.current.ImportOf(cluster)
}

// hold reports whether a cluster gives the same answers.
func (l *lookups) hold(c cluster) bool {
	if l.askedDeployed && l.cluster.deployed != c.deployed {
		return false
	}
	for _, a := range l.found {
		if !same(a.value, c.find(a.question)) {
			return false
		}
	}
	for _, a := range l.pruned {
		if a.value != c.isPruned(a.question) {
			return false
		}
	}
	for _, a := range l.listed {
		if !slices.EqualFunc(a.value, c.ofKind(a.question), same) {
			return false
		}
	}
	return true
}

func same(a, b *repograph.Manifest) bool { return a == b || a != nil && b != nil && a.Equal(b) }
