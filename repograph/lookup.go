package repograph

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
)

// Scope says which objects a gap could hold. The zero value is anything, in any cluster.
type Scope struct {
	// Cluster is empty where it is not known.
	Cluster string
	// Namespaces is empty where the objects may be in any.
	Namespaces []string
	Kinds      Kinds
	// Named holds the namespaces that a chart's values name. The chart creates no Namespace but those.
	Named []string
	// Spelt has the kind of each whole object in a chart's values. Many charts copy those to their output.
	Spelt []string
}

// Kinds is a class of types.
type Kinds int

// The classes, from the widest to the narrowest.
const (
	// AnyKind is for a gap of which nothing is known.
	AnyKind Kinds = iota
	// BaseKinds are those of a remote base beside objects of the repository's own: all but the owners that read git.
	BaseKinds
	// ChartKinds are those of a chart that installs an application: no owner, and none of Flux's sources.
	ChartKinds
)

// MayHold reports whether an object could be in the scope.
func (s Scope) MayHold(id ID) bool {
	if s.Cluster != "" && s.Cluster != id.Cluster || !s.mayHoldKind(id.GroupKind()) {
		return false
	}
	isAmong := func(namespaces []string, namespace string) bool {
		return slices.ContainsFunc(namespaces, func(own string) bool { return unknown.MayEqual(own, namespace) })
	}
	namespace := id.Namespace
	if id.GroupKind() == Namespace {
		if namespace = id.Name; s.Kinds == ChartKinds && !slices.Contains(s.Spelt, id.Kind) {
			return isAmong(s.Named, namespace)
		}
	}
	return namespace == "" || len(s.Namespaces) == 0 || isAmong(s.Namespaces, namespace) || isAmong(s.Named, namespace)
}

func (s Scope) mayHoldKind(kind GroupKind) bool {
	switch {
	case s.Kinds == AnyKind || slices.Contains(s.Spelt, kind.Kind):
		return true
	case slices.Contains([]GroupKind{Kustomization, ResourceSet, Application, ApplicationSet, AppProject}, kind):
		return false
	}
	return s.Kinds == BaseKinds || kind != HelmRelease && kind.Group != "source.toolkit.fluxcd.io"
}

// Presence is whether a revision has an object.
type Presence int

// The three answers.
const (
	// Absent means that no owner applies it, and that no gap could hold it.
	Absent Presence = iota
	// MayExist means that no owner is seen to apply it, but that a gap could hold it.
	MayExist
	// Present means that it is rendered, or is a root or was installed with one.
	Present
)

// Lookup is the answer to whether a revision has an object.
type Lookup struct {
	Presence Presence
	// Object is set if it is Present.
	Object *Object
	// Why has the owners that could hide it, if it MayExist.
	Why []Hider
}

// Hider is an owner whose unrendered part could hold an object.
type Hider struct {
	Owner *Owner
	// Kinds is the widest class that it could hold.
	Kinds Kinds
}

// Lookup tells whether the revision has an object.
func (g *Graph) Lookup(id ID) Lookup {
	if object := g.Object(id); object != nil {
		return Lookup{Presence: Present, Object: object}
	}
	var answer Lookup
	for _, owner := range g.Owners {
		hider, hides := Hider{owner, ChartKinds}, false
		for _, gap := range owner.Unrendered() {
			if gap.Scope.MayHold(id) {
				hider.Kinds, hides = min(hider.Kinds, gap.Scope.Kinds), true
			}
		}
		if hides {
			answer.Presence, answer.Why = MayExist, append(answer.Why, hider)
		}
	}
	return answer
}

// Unrendered returns an owner's gaps. A failed build is one that hides all that the owner would apply.
func (o *Owner) Unrendered() []Gap {
	if o.Failure != nil {
		return []Gap{{Kind: GapFailedBuild, Scope: o.Scope}}
	}
	return o.Gaps
}

// GapsBeyond returns those of an owner's gaps that it does not have in another revision.
// Another version of the same download counts as the same gap.
func (o *Owner) GapsBeyond(other *Owner) []Gap {
	return slices.DeleteFunc(slices.Clone(o.Gaps), func(gap Gap) bool { return slices.ContainsFunc(other.Gaps, gap.IsLike) })
}

// IsLike reports whether two gaps stand for the same thing, perhaps in two versions.
func (g Gap) IsLike(other Gap) bool {
	if g.Remote != nil && other.Remote != nil {
		return g.Remote.URL == other.Remote.URL && g.Remote.Name == other.Remote.Name
	}
	return g.Kind == other.Kind && g.Key == other.Key
}

// MayHide reports whether an owner could hold an object out of sight that it would show in another revision:
// its build fails, or it has a gap that the other lacks.
func (o *Owner) MayHide(other *Owner, id ID) bool {
	return o.Failure != nil || slices.ContainsFunc(o.GapsBeyond(other), func(gap Gap) bool { return gap.Scope.MayHold(id) })
}

// MayHide reports whether this revision could hold, out of sight, an object that another revision shows.
// It asks the nearest owner above the object that this revision has.
func (g *Graph) MayHide(object *Object) bool {
	for ; object.Owner != nil; object = object.Owner.Object {
		if own := g.Owner(object.Owner.ID); own != nil {
			return own.MayHide(object.Owner, object.ID)
		}
	}
	return false
}
