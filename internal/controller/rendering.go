package controller

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Rendering is a later render of a base owner, indexed.
type Rendering struct {
	Owner *repograph.Owner

	base             *repograph.Owner
	objects, earlier map[repograph.ID]*repograph.Object
	// added has the objects that base lacked, by their type.
	added     map[repograph.GroupKind][]repograph.ID
	isBlocked bool
}

// NewRendering indexes a later rendering of a base owner.
func NewRendering(base, later *repograph.Owner) *Rendering {
	r := &Rendering{
		Owner: later, base: base, objects: byID(later), earlier: byID(base), added: map[repograph.GroupKind][]repograph.ID{},
	}
	for _, object := range later.Objects {
		if r.earlier[object.ID] == nil {
			r.added[object.ID.GroupKind()] = append(r.added[object.ID.GroupKind()], object.ID)
		}
	}
	return r
}

func byID(owner *repograph.Owner) map[repograph.ID]*repograph.Object {
	objects := make(map[repograph.ID]*repograph.Object, len(owner.Objects))
	for _, object := range owner.Objects {
		objects[object.ID] = object
	}
	return objects
}

// Block records that the render can't be applied, so that its owner prunes nothing.
func (r *Rendering) Block() { r.isBlocked = true }

// Object finds an object, or gives nil.
func (r *Rendering) Object(id repograph.ID) *repograph.Object { return r.objects[id] }

// Added returns the objects that the base owner lacked, or none if the render can't be applied.
func (r *Rendering) Added() []*repograph.Object {
	if r.isBlocked || r.Owner.Failure != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Owner.Objects), func(object *repograph.Object) bool { return r.earlier[object.ID] != nil })
}

// Drops reports whether the render succeeds and certainly lacks an object.
func (r *Rendering) Drops(id repograph.ID) bool {
	return r.DropsApartFrom(id, func(repograph.Gap) bool { return false })
}

// DropsApartFrom is Drops if some of the gaps hold nothing.
func (r *Rendering) DropsApartFrom(id repograph.ID, isEmpty func(repograph.Gap) bool) bool {
	if r.isBlocked || r.Owner.Failure != nil || r.objects[id] != nil || r.mayBeRespelt(id) {
		return false
	}
	return !slices.ContainsFunc(r.Owner.Gaps, func(gap repograph.Gap) bool { return !isEmpty(gap) && r.mayTakeOver(gap, id) })
}

// wasCertain reports whether base had an object that git alone accounts for.
func (r *Rendering) wasCertain(id repograph.ID) bool {
	return r.earlier[id] != nil && r.earlier[id].Manifest.Inferred == repograph.NotInferred
}

// mayBeRespelt reports whether a new object is the same one, for some unknown value in one of the two names.
func (r *Rendering) mayBeRespelt(id repograph.ID) bool {
	return slices.ContainsFunc(r.added[id.GroupKind()], func(other repograph.ID) bool {
		if !id.Unresolved() && !other.Unresolved() {
			return false
		}
		if r.wasCertain(id) && r.objects[other].Manifest.Inferred == repograph.StandIn {
			return false // it stands for what is outside git, and this one was in git
		}
		return unknown.MayEqual(id.Name, other.Name) && unknown.MayEqual(id.Namespace, other.Namespace)
	})
}

// mayTakeOver reports whether an object that left the rendered part may now be in a gap.
func (r *Rendering) mayTakeOver(gap repograph.Gap, id repograph.ID) bool {
	if gap.Key == "" {
		return true // nothing tells whether it is the gap that base had
	}
	i := slices.IndexFunc(r.base.Gaps, gap.IsLike)
	if i < 0 {
		return r.mayMoveTo(gap, id)
	}
	old := r.base.Gaps[i]
	if count(gap.Scope.Spelt, id.Kind) > count(old.Scope.Spelt, id.Kind) {
		return true
	}
	// A new version of someone else's base or chart may add what the repository used to supply, but hardly its data.
	isNewVersion := !slices.ContainsFunc(r.base.Gaps, func(old repograph.Gap) bool { return old.Key == gap.Key })
	return isNewVersion && gap.Scope.MayHold(id) && !new(repograph.Graph).HoldsData(id.GroupKind())
}

// mayMoveTo is mayTakeOver for a gap that base did not have.
func (r *Rendering) mayMoveTo(gap repograph.Gap, id repograph.ID) bool {
	if gap.OfStandIn && r.wasCertain(id) {
		return false
	}
	if object := r.earlier[id]; object != nil && object.Owns != nil && gap.Scope.Kinds == repograph.BaseKinds {
		readsThisRepository := len(object.Owns.Paths) > 0
		return !readsThisRepository
	}
	if id.GroupKind() == repograph.Namespace {
		return true // a chart may create its own, unasked
	}
	return gap.Scope.MayHold(id)
}

func count(list []string, item string) (n int) {
	for _, other := range list {
		if other == item {
			n++
		}
	}
	return n
}
