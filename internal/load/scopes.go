package load

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// definition is what a CRD says of its type.
type definition struct {
	kind       repograph.GroupKind
	namespaced bool
}

func definitionOf(crd *repograph.Manifest) definition {
	var document struct {
		Spec struct {
			Group, Scope string
			Names        struct{ Kind string }
		}
	}
	data := crd.JSON
	// The keys are sorted, so the schemas, which can take megabytes, come last.
	if head, _, cut := bytes.Cut(data, []byte(`,"versions":[`)); cut {
		data = append(slices.Clip(head), "}}"...)
	}
	_ = json.Unmarshal(data, &document) // a broken CRD defines no type
	spec := document.Spec
	return definition{repograph.GroupKind{Group: spec.Group, Kind: spec.Names.Kind}, spec.Scope != "Cluster"}
}

func definedScopes(g *repograph.Graph) map[repograph.GroupKind]bool {
	scopes, seen := map[repograph.GroupKind]bool{}, map[string]bool{}
	for object := range g.Objects() {
		if object.ID.GroupKind() == repograph.CRD && !seen[object.ID.Name] {
			d := definitionOf(object.Manifest)
			seen[object.ID.Name], scopes[d.kind] = true, d.namespaced
		}
	}
	return scopes
}

// learn takes in the scopes of custom types. It reports whether some objects were given the
// wrong identity without them, and forgets the renders of those.
func (w *walker) learn(scopes map[repograph.GroupKind]bool) (outdated bool) {
	misjudged := map[repograph.GroupKind]bool{}
	for kind, namespaced := range scopes {
		if guess, _ := w.graph.Namespaced(kind); guess != namespaced {
			misjudged[kind] = true
		}
		w.scopes[kind] = namespaced
	}
	if len(misjudged) == 0 {
		return false
	}
	for object, r := range w.renders {
		if slices.ContainsFunc(r.owner.Objects, func(o *repograph.Object) bool { return misjudged[o.ID.GroupKind()] }) {
			delete(w.renders, object)
			outdated = true
		}
	}
	return outdated
}
