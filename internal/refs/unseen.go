package refs

import (
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// Unseen is something that may create an object although git does not show that it does.
type Unseen struct {
	// By is an owner with a gap, an object of an operator that the tables lack, or a Role with the right to create it.
	By *repograph.Object
	// Named is set when the object's name points at By.
	Named bool
	// Opaque is set for a gap that is no chart, and so may hold objects of any kind.
	Opaque bool
}

// UnseenMakers returns what may create an object that nothing is known to provide.
func (x *Index) UnseenMakers(id repograph.ID) []Unseen {
	unseen := x.Gaps(id)
	candidates := x.InNamespace(id.Cluster, "")
	if id.Namespace != "" {
		candidates = slices.Concat(candidates, x.InNamespace(id.Cluster, id.Namespace))
	} else {
		candidates = x.InCluster(id.Cluster)
	}
	for _, object := range candidates {
		switch kind := object.ID.GroupKind(); {
		case kind == role && object.ID.Namespace == id.Namespace && x.MayCreate(object, id):
			unseen = append(unseen, Unseen{By: object, Named: x.Spells(object, id.Name)})
		case !isUnknownOperator(kind):
		case x.suggests(object, id):
			unseen = append(unseen, Unseen{By: object, Named: true})
		case x.isComposite(object):
			unseen = append(unseen, Unseen{By: object})
		}
	}
	return unseen
}

// suggests reports whether an object is named as one that an operator creates for another would be.
func (x *Index) suggests(object *repograph.Object, id repograph.ID) bool {
	if NamedAfter(id.Name, object.ID.Name) || NamedAfter(id.Name, strings.ToLower(object.ID.Kind)) {
		return true
	}
	reads := slices.ContainsFunc(x.Uses(object), func(use Use) bool { return use.Target == id && !use.MayCreate })
	return !reads && mayName(object, id) && x.Spells(object, id.Name)
}

// Spells reports whether a name is a whole value, or a key, in an object beyond its metadata.
func (x *Index) Spells(object *repograph.Object, name string) bool {
	document := x.document(object)
	return slices.ContainsFunc(document.keys(""), func(section string) bool {
		return section != "metadata" && document.child(section).contains(func(key string, value field) bool {
			return key == name || value.String() == name
		})
	})
}

// isComposite reports whether Crossplane or kro composes other objects for this one.
func (x *Index) isComposite(object *repograph.Object) bool {
	definitions := x.graph.OfKind(object.ID.Cluster, kind("CompositeResourceDefinition.apiextensions.crossplane.io"))
	return object.ID.Group == "kro.run" || slices.ContainsFunc(definitions, func(definition *repograph.Object) bool {
		return x.document(definition).text("spec.group") == object.ID.Group
	})
}

// MayCreate reports whether an object is a Role or ClusterRole that allows creating a Secret or ConfigMap.
func (x *Index) MayCreate(object *repograph.Object, id repograph.ID) bool {
	if kind := object.ID.GroupKind(); kind != role && kind != clusterRole || !slices.Contains(configuration, id.GroupKind()) {
		return false
	}
	return slices.ContainsFunc(x.document(object).all("rules[]"), func(rule field) bool {
		allows := func(path repograph.Path, word string) bool {
			listed := rule.texts(path)
			return slices.Contains(listed, word) || slices.Contains(listed, "*")
		}
		return allows("verbs[]", "create") && allows("resources[]", strings.ToLower(id.Kind)+"s")
	})
}

// Gaps returns the owners whose unrendered part may hold an object.
func (x *Index) Gaps(id repograph.ID) []Unseen {
	var gaps []Unseen
	for _, hider := range x.graph.Lookup(id).Why {
		named := slices.ContainsFunc(x.ReleaseNames(hider.Owner), func(name string) bool { return NamedAfter(id.Name, name) })
		gaps = append(gaps, Unseen{By: hider.Owner.Object, Named: named, Opaque: hider.Kinds != repograph.ChartKinds})
	}
	return gaps
}

func (x *Index) valuesContain(owner *repograph.Owner, test func(key string, value field) bool) bool {
	return slices.ContainsFunc(x.valuesOf(owner), func(values field) bool { return values.contains(test) })
}
