package walk

import (
	"maps"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func definedScopes(g *repograph.Graph) map[repograph.GroupKind]bool {
	scopes, seen := map[repograph.GroupKind]bool{}, map[string]bool{}
	for object := range g.Objects() {
		if object.ID.GroupKind() == repograph.CRD && !seen[object.ID.Name] {
			d := manifest.DefinitionOf(object.Manifest)
			seen[object.ID.Name], scopes[d.Kind] = true, d.Namespaced
		}
	}
	return scopes
}

func importedScopes(layout Layout) map[repograph.GroupKind]bool {
	scopes := map[repograph.GroupKind]bool{}
	for _, cluster := range slices.Sorted(maps.Keys(layout.Imports)) {
		apis := layout.Imports[cluster].APIs
		for _, apiVersion := range slices.Sorted(maps.Keys(apis)) {
			for _, kind := range apis[apiVersion].Kinds() {
				scopes[repograph.GroupKind{Group: manifest.Group(apiVersion), Kind: kind}] = slices.Contains(apis[apiVersion].Namespaced, kind)
			}
		}
	}
	return scopes
}

// learn takes in the scopes of custom types. It reports whether some objects were given the
// wrong identity without them, and forgets the renders of those.
func (w *Walker) learn(scopes map[repograph.GroupKind]bool) (outdated bool) {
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
