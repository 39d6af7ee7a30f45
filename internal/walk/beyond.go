package walk

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// Remains is what a change leaves in the cluster although the head files do not give it.
type Remains struct {
	// Owners go on running. Each is keyed by its object at base.
	Owners map[*repograph.Object]repograph.Leftover
	// Objects have no owner, but a render can still read them.
	Objects map[repograph.ID]*repograph.Manifest
}

// leftover is an owner of Remains, with an object of its own for this walk.
type leftover struct {
	object *repograph.Object
	repograph.Leftover
}

// Keep adds the remains of a change to the walk of head, in place of any earlier ones.
// It reports whether that made a new graph.
func (w *Walker) Keep(ctx context.Context, remains Remains) bool {
	leftovers := map[repograph.ID]*leftover{}
	for object, why := range remains.Owners {
		leftovers[object.ID] = cmp.Or(w.leftovers[object.ID], &leftover{new(*object), why})
	}
	hasSameOwners := maps.Equal(leftovers, w.leftovers)
	w.leftovers, w.orphans = leftovers, remains.Objects
	if hasSameOwners && len(w.unsettled()) == 0 {
		return false
	}
	w.settle(ctx)
	return true
}

// leftoverObjects returns the owners that only the cluster has, in a fixed order.
func (w *Walker) leftoverObjects() []*repograph.Object {
	var objects []*repograph.Object
	for _, id := range slices.SortedFunc(maps.Keys(w.leftovers), repograph.ID.Compare) {
		objects = append(objects, w.leftovers[id].object)
	}
	return objects
}

// Recollection is what an owner has in the cluster, where that is not what the files give.
type Recollection struct {
	// Ran is the render that it last applied.
	Ran *repograph.Owner
	// Objects take the place of those that the files give. They may belong to any graph.
	Objects []*repograph.Object
	// LastRun becomes that of the owner.
	LastRun *repograph.Manifest
	// Gaps are added to those of Ran.
	Gaps []repograph.Gap
}

// Recall puts the live objects of some more owners into the walk of base, and renders the owners among those objects.
func (w *Walker) Recall(ctx context.Context, recollections map[repograph.ID]*Recollection) {
	maps.Copy(w.recollections, recollections)
	maps.DeleteFunc(w.renders, func(object *repograph.Object, _ *render) bool { return recollections[object.ID] != nil })
	w.settle(ctx)
}

// applyTo does nothing for a nil recollection.
func (r *Recollection) applyTo(owner *repograph.Owner) {
	if r == nil {
		return
	}
	owner.Chart, owner.ChartVersion, owner.LastRun = r.Ran.Chart, r.Ran.ChartVersion, r.LastRun
	owner.Failure, owner.Gaps, owner.Downloads = r.Ran.Failure, slices.Concat(r.Ran.Gaps, r.Gaps), r.Ran.Downloads
	owner.Objects, owner.Undefined = nil, nil
	for _, live := range r.Objects {
		object := *live
		object.Owner, object.Owns, object.Revision = owner, nil, repograph.Base
		object.Handling.Why.At = repograph.Ref{} // it points into another graph
		owner.Objects = append(owner.Objects, &object)
	}
}
