package argocd

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	sourcefile "github.com/gitopsvet/gitopsvet/internal/input/source"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// listedInValues returns the owners in a values file, with which many repositories install their root: whole
// manifests, as in extraObjects, and the entries of the argocd-apps chart. Such charts only copy their values.
func listedInValues(name string, content *sourcefile.Content) []*repograph.Manifest {
	documents := content.Documents
	if len(documents) != 1 || documents[0].Kind != "" || !bytes.Contains(documents[0].JSON, []byte(`repoURL`)) {
		return nil
	}
	values := manifest.FieldsOf(documents[0])
	var owners []*repograph.Manifest
	for _, m := range embeddedOwners(values) {
		owners = append(owners, controller.AsInstalled(sourcefile.Written(m, name)))
	}
	if wrapped, ok := values["argocd-apps"].(manifest.Fields); ok {
		values = wrapped
	}
	for _, list := range []struct{ key, kind string }{{"applications", Application.Kind}, {"applicationsets", ApplicationSet.Kind}} {
		for _, entry := range namedEntries(values[list.key]) {
			m, err := manifest.New(manifest.Fields{"apiVersion": group + "/v1alpha1", "kind": list.kind, "spec": entry, "metadata": manifest.Fields{
				"name": entry["name"], "namespace": entry["namespace"], "finalizers": entry["finalizers"], "annotations": entry["additionalAnnotations"],
			}})
			if err == nil && isWhole(m) {
				m.Origin.Path = name
				owners = append(owners, controller.AsInstalled(m))
			}
		}
	}
	return owners
}

// embeddedOwners returns the whole owners at any depth of some values, written as mappings or as text.
func embeddedOwners(value any) []*repograph.Manifest {
	var found []*repograph.Manifest
	switch value := value.(type) {
	case manifest.Fields:
		if _, isObject := value["apiVersion"].(string); isObject && value["kind"] != nil {
			if m, err := manifest.New(value); err == nil && isWhole(m) {
				found = append(found, m)
			}
			break
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			found = append(found, embeddedOwners(value[key])...)
		}
	case []any:
		for _, item := range value {
			found = append(found, embeddedOwners(item)...)
		}
	case string:
		if strings.Contains(value, "\n") {
			found = slices.DeleteFunc(sourcefile.Parse([]byte(value)).Documents, func(m *repograph.Manifest) bool { return !isWhole(m) })
		}
	}
	return found
}

// namedEntries reads a mapping by name, or the list that earlier versions of the chart took.
func namedEntries(value any) []manifest.Fields {
	byName, isMapping := value.(manifest.Fields)
	if !isMapping {
		return convert[[]manifest.Fields](value)
	}
	var entries []manifest.Fields
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		entry, _ := byName[name].(manifest.Fields)
		entries = append(entries, overlaid(manifest.Fields{"name": name}, entry))
	}
	return entries
}
