package refs

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// usesByConvention returns the fields of head's custom objects that name a lost object in the way that most APIs do:
// under a key such as eventSourceName, secretRef or configMapKeyRef, or in a reference that gives the kind.
// No table says that they mean it, so this is asked only about what base had and head has not.
func (c *Change) usesByConvention(lost repograph.ID) []Use {
	var uses []Use
	for _, object := range c.Head.InCluster(lost.Cluster) {
		if !mayNameByConvention(object, lost) {
			continue
		}
		document := c.Head.document(object)
		for _, section := range document.keys("") {
			if section == "metadata" || section == "status" {
				continue
			}
			for _, name := range namesOf(document.child(section), object.ID.Namespace, lost) {
				use := Use{By: object, Target: lost, At: object.At(name.path).Narrow(lost.Name), Need: Expected, Form: Convention}
				if !c.Head.explains(use) {
					uses = append(uses, use)
				}
			}
		}
	}
	return uses
}

func mayNameByConvention(object *repograph.Object, lost repograph.ID) bool {
	switch {
	case !strings.Contains(object.ID.Group, "."), object.ID.GroupKind() == repograph.CRD:
		return false
	case object.Owns != nil, object.Handling.Apply == repograph.NeverApplied:
		return false
	}
	return bytes.Contains(object.Manifest.JSON, []byte(lost.Name))
}

// explains reports whether the tables already know the field of a use, or head has something else that it can mean.
func (x *Index) explains(use Use) bool {
	if slices.ContainsFunc(x.Uses(use.By), func(known Use) bool { return known.At.Field == use.At.Field }) {
		return true
	}
	// An operator looks in a namespace of its own for what a cluster-wide object names.
	if use.By.ID.Namespace == "" && len(x.Namesakes(use.Target)) > 0 {
		return true
	}
	// The kind may have moved to another group, or gained a cluster-wide twin.
	candidates := slices.Concat(x.InNamespace(use.Target.Cluster, use.Target.Namespace), x.InNamespace(use.Target.Cluster, ""))
	return slices.ContainsFunc(candidates, func(other *repograph.Object) bool {
		return other != use.By && other.ID.Name == use.Target.Name && other.ID.Kind == use.Target.Kind
	})
}

// namesOf returns the values below a field that name an object. The namespace is that of the object that holds the field.
func namesOf(start field, namespace string, target repograph.ID) []field {
	var names []field
	take := func(name, holder field, written ...string) {
		meant := cmp.Or(cmp.Or(written...), namespace, target.Namespace)
		isThere := target.Namespace == "" || meant == target.Namespace
		if name.String() == target.Name && isThere && !holder.isTrue("optional") {
			names = append(names, name)
		}
	}
	visit := func(key string, value, holder field) {
		stem, isName, isRef := splitKey(key)
		namesKind := strings.HasSuffix(strings.ToLower(stem), strings.ToLower(target.Kind))
		switch {
		case value.String() != "" && namesKind && (isName || isRef):
			take(value, holder, holder.child(stem+"Namespace").String(), holder.text("namespace"))
		case isRef && (namesKind || value.at("kind").exists()) && mayBeOfKind(value, target):
			take(value.child("name"), value, value.text("namespace"))
		}
	}
	start.walk("", func(_ string, holder field) bool {
		if holder.text("enabled") == "false" || holder.at("apiVersion").exists() && holder.at("metadata").exists() {
			return false // a feature that is off, or a whole manifest with a namespace of its own
		}
		for _, key := range holder.keys("") {
			for _, value := range append(holder.child(key).items(), holder.child(key)) {
				visit(key, value, holder)
			}
		}
		return true
	})
	return names
}

// splitKey takes the usual endings off a key. The stem of configMapKeyRef is configMap.
func splitKey(key string) (stem string, isName, isRef bool) {
	key = strings.TrimSuffix(key, "s")
	if stem, isName = strings.CutSuffix(key, "Name"); isName {
		return stem, true, false
	}
	for _, ending := range []string{"KeyRef", "Ref", "Reference"} {
		if stem, isRef = strings.CutSuffix(key, ending); isRef {
			return stem, false, true
		}
	}
	return key, false, false
}

// mayBeOfKind reports whether the kind and group that a reference gives, if it does, are those of an object.
func mayBeOfKind(reference field, id repograph.ID) bool {
	group := cmp.Or(reference.text("group"), reference.text("apiGroup"), kindAt(reference).Group, id.Group)
	return cmp.Or(reference.text("kind"), id.Kind) == id.Kind && unknown.MayEqual(group, id.Group)
}
