package schema

import (
	_ "embed"
	"encoding/json"
	"strings"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// controllersTable has the fields of Flux's and Argo CD's own kinds. The program in generate/ writes it.
//
//go:embed controllers.json
var controllersTable []byte

// bundled returns the schemas of that table, by "group/version Kind".
var bundled = sync.OnceValue(func() map[string]lazyNode {
	var table struct{ Kinds, Definitions map[string]json.RawMessage }
	_ = json.Unmarshal(controllersTable, &table) // a test reads it
	kinds := map[string]lazyNode{}
	for name, raw := range table.Kinds {
		kinds[name] = document{definitions: table.Definitions, closesObjects: true}.lazy(raw)
	}
	return kinds
})

// Set finds the schemas that the clusters of one revision have.
type Set struct {
	graph *repograph.Graph
	// crds has the CRDs of each cluster by the kind that they define.
	crds map[string]map[repograph.GroupKind][]*repograph.Object
}

// NewSet reads nothing until it is asked.
func NewSet(graph *repograph.Graph) *Set {
	return &Set{graph: graph, crds: map[string]map[repograph.GroupKind][]*repograph.Object{}}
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
	return best, fewest
}

func (s *Set) schemasOf(object *repograph.Object) []Schema {
	m := object.Manifest
	if t := goType(m.APIVersion, m.Kind); t != nil {
		return []Schema{{Source: BuiltIn, root: nodeOfType(t)}}
	}
	var defined []Schema
	for _, crd := range s.CRDs(object.ID) {
		if root := versionOf(crd.Manifest, m.APIVersion); root != nil {
			defined = append(defined, Schema{Source: Definition, CRD: crd, root: root})
		}
	}
	if len(defined) > 0 {
		return defined
	}
	if root := bundled()[m.APIVersion+" "+m.Kind]; root != nil {
		return []Schema{{Source: Bundled, root: root}}
	}
	for _, listed := range s.graph.Schemas {
		if listed.APIVersion == m.APIVersion && listed.Kind == m.Kind && listed.JSON != nil {
			return []Schema{{Source: Catalog, root: catalogRoot(listed)}}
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
	raw  json.RawMessage
	node lazyNode
}

func (r *crdRoot) UnmarshalJSON(data []byte) error {
	r.raw = append(json.RawMessage(nil), data...)
	r.node = document{closesObjects: true}.lazy(r.raw)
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

// versionOf returns a CRD's schema for an apiVersion, or nil.
func versionOf(crd *repograph.Manifest, apiVersion string) lazyNode {
	return crdRootOf(crd, apiVersion).node
}

func catalogRoot(listed repograph.Schema) lazyNode {
	var top struct {
		Definitions map[string]json.RawMessage
		Defs        map[string]json.RawMessage `json:"$defs"`
	}
	_ = json.Unmarshal(listed.JSON, &top) // a broken schema accepts anything
	if top.Definitions == nil {
		top.Definitions = top.Defs
	}
	return document{definitions: top.Definitions, closesObjects: listed.IsFromCRD}.lazy(listed.JSON)
}
