package schema

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"strings"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// controllersTable has the fields and rules of Flux's and Argo CD's own kinds. The program in generate/ writes it.
//
//go:embed controllers.json
var controllersTable []byte

func readControllersTable() (table struct{ Kinds, Definitions map[string]json.RawMessage }) {
	_ = json.Unmarshal(controllersTable, &table) // a test reads it
	return table
}

// bundled returns the schemas of that table, by "group/version Kind".
var bundled = sync.OnceValue(func() map[string]Schema {
	table, kinds := readControllersTable(), map[string]Schema{}
	for name, root := range table.Kinds {
		custom := sync.OnceValue(func() *customSchema { return compile(root, table.Definitions) })
		kinds[name] = Schema{Source: Bundled, custom: custom, mayHaveTransitions: true}
	}
	return kinds
})

// Set finds the schemas that the clusters of one revision have.
type Set struct {
	graph *repograph.Graph
	// crds has the CRDs of each cluster by the kind that they define.
	crds map[string]map[repograph.GroupKind][]*repograph.Object
	// imported has the schemas of the imports that have been compiled.
	imported map[importedKind]*customSchema
}

// NewSet reads nothing until it is asked.
func NewSet(graph *repograph.Graph) *Set {
	return &Set{graph: graph, crds: map[string]map[repograph.GroupKind][]*repograph.Object{}, imported: map[importedKind]*customSchema{}}
}

func (s *Set) definitions(cluster string) map[repograph.GroupKind][]*repograph.Object {
	if s.crds[cluster] == nil {
		s.crds[cluster] = map[repograph.GroupKind][]*repograph.Object{}
		for _, crd := range s.graph.OfKind(cluster, repograph.CRD) {
			if crd.Handling.Apply != repograph.NeverApplied {
				kind := manifest.DefinitionOf(crd.Manifest).Kind
				s.crds[cluster][kind] = append(s.crds[cluster][kind], crd)
			}
		}
	}
	return s.crds[cluster]
}

// CRDs returns the definitions of an object's kind that its cluster gets from git.
func (s *Set) CRDs(id repograph.ID) []*repograph.Object {
	if !strings.Contains(id.Group, ".") {
		return nil
	}
	return s.definitions(id.Cluster)[id.GroupKind()]
}

// Check returns the problems of an object and the schema that shows them. Where owners apply different
// CRDs for one kind, either may be live, so the one that finds least counts.
func (s *Set) Check(object *repograph.Object) (Schema, []Problem) {
	var best Schema
	var fewest []Problem
	for i, schema := range s.schemasOf(object) {
		if problems := schema.Check(object.Manifest); i == 0 || len(problems) < len(fewest) {
			best, fewest = schema, problems
		}
	}
	return best, append(fewest, copyTooLarge(object)...)
}

func (s *Set) schemasOf(object *repograph.Object) []Schema {
	m := object.Manifest
	if t := goType(m.APIVersion, m.Kind); t != nil {
		return []Schema{{Source: BuiltIn, builtIn: nodeOfType(t)}}
	}
	var defined []Schema
	for _, crd := range s.CRDs(object.ID) {
		if root := crdRootOf(crd.Manifest, m.APIVersion); root.raw != nil {
			defined = append(defined, Schema{
				Source: Definition, CRD: crd, custom: root.custom, mayHaveTransitions: root.mentionsOldSelf,
			})
		}
	}
	if len(defined) > 0 {
		return defined
	}
	if schema, isBundled := bundled()[m.APIVersion+" "+m.Kind]; isBundled {
		return []Schema{schema}
	}
	if imported := s.importedSchema(object); imported != nil {
		return []Schema{{Source: Imported, custom: imported}}
	}
	for _, listed := range s.graph.Schemas {
		if listed.APIVersion == m.APIVersion && listed.Kind == m.Kind && listed.JSON != nil {
			return []Schema{{Source: Catalog, custom: listedSchema(listed)}}
		}
	}
	return []Schema{{}}
}

// crdSchemas is the part of a CRD that holds its schemas.
type crdSchemas struct {
	PreserveUnknownFields bool         `json:"preserveUnknownFields"`
	Versions              []crdVersion `json:"versions"`
}

type crdVersion struct {
	Name   string `json:"name"`
	Schema struct {
		Root crdRoot `json:"openAPIV3Schema"`
	} `json:"schema"`
}

// crdRoot is read once for all the objects that use it.
type crdRoot struct {
	raw             json.RawMessage
	custom          lazySchema
	mentionsOldSelf bool
}

func (r *crdRoot) UnmarshalJSON(data []byte) error {
	r.raw = append(json.RawMessage(nil), data...)
	r.custom, r.mentionsOldSelf = schemaOfCRD(r.raw), bytes.Contains(data, []byte("oldSelf"))
	return nil
}

func crdRootOf(crd *repograph.Manifest, apiVersion string) crdRoot {
	if spec := manifest.Spec[crdSchemas](crd); !spec.PreserveUnknownFields && crd.APIVersion == "apiextensions.k8s.io/v1" {
		for _, version := range spec.Versions {
			if strings.HasSuffix(apiVersion, "/"+version.Name) {
				return version.Schema.Root
			}
		}
	}
	return crdRoot{}
}

func listedSchema(listed repograph.Schema) lazySchema {
	if listed.IsFromCRD {
		return schemaOfCRD(listed.JSON)
	}
	return schemaOfCatalog(listed.JSON)
}
