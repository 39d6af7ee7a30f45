package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/suggest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// importedSchema returns the schema that the import of an object's cluster has for its kind, or nil.
func (s *Set) importedSchema(object *repograph.Object) lazySchema {
	imported := s.graph.ImportOf(object.ID.Cluster)
	root := imported.Schemas[object.Manifest.APIVersion+" "+object.ID.Kind]
	if root == "" {
		return nil
	}
	key := importedKind{imported, root}
	if _, isCompiled := s.imported[key]; !isCompiled {
		definitions := make(map[string]json.RawMessage, len(imported.Definitions))
		for name, text := range imported.Definitions {
			definitions[name] = json.RawMessage(text)
		}
		s.imported[key] = compile(json.RawMessage(root), definitions)
	}
	return func() *customSchema { return s.imported[key] }
}

type importedKind struct {
	in   *repograph.Import
	root string
}

// isImported reports whether the import of an object's cluster serves its apiVersion and kind.
func (s *Set) isImported(object *repograph.Object) bool {
	api, isServed := s.graph.ImportOf(object.ID.Cluster).APIs[object.Manifest.APIVersion]
	return isServed && (len(api.Kinds()) == 0 || slices.Contains(api.Kinds(), object.ID.Kind))
}

// unservedByImport is for a custom kind that no table, no CRD in git and no import has.
func (s *Set) unservedByImport(object *repograph.Object, deployed *Set) *Unserved {
	imported, m := s.graph.ImportOf(object.ID.Cluster), object.Manifest
	var kinds, versions []string
	for _, apiVersion := range slices.Sorted(maps.Keys(imported.APIs)) {
		if api := imported.APIs[apiVersion]; manifest.Group(apiVersion) == object.ID.Group {
			if kinds = append(kinds, api.Kinds()...); slices.Contains(api.Kinds(), m.Kind) {
				versions = append(versions, apiVersion)
			}
		}
	}
	hasAllGroups := len(imported.APIs) > 0 && slices.Contains(imported.Listed, repograph.Namespace.Kind)
	if len(kinds) == 0 && !hasAllGroups || s.mayGainCRD(object.ID.Cluster, deployed) {
		return nil
	}
	u := &Unserved{
		Field: "kind", Message: fmt.Sprintf("%s has no kind %s in %s", imported.Title(), m.Kind, m.APIVersion),
		Hint: "install its CRD or, if the cluster has it by now, run `gitopsvet import` again",
	}
	if len(versions) > 0 {
		u.Field, u.Hint = "apiVersion", "use "+strings.Join(versions, " or ")+", or run `gitopsvet import` again"
	} else if nearest := suggest.Nearest(m.Kind, kinds); nearest != "" {
		u.Hint = "did you mean " + nearest + "? If not, " + u.Hint
	}
	return u
}

// mayGainCRD reports whether a part that is not rendered, and is not deployed as it is, may bring a cluster a CRD.
func (s *Set) mayGainCRD(cluster string, deployed *Set) bool {
	if deployed == nil {
		return false
	}
	return slices.ContainsFunc(s.graph.Lookup(repograph.CRD.Named(cluster, "", "")).Why, func(hider repograph.Hider) bool {
		before := deployed.graph.Owner(hider.Owner.ID)
		return before == nil || !before.Object.Manifest.Equal(hider.Owner.Object.Manifest) || !slices.EqualFunc(before.Gaps, hider.Owner.Gaps, hasSameKey)
	})
}

func hasSameKey(a, b repograph.Gap) bool { return a.Key == b.Key }
