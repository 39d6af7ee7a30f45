package importer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/imports"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/schema"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxSchemasSize bounds the schemas of one import.
const maxSchemasSize = 1 << 20

func withKind(api imports.API, kind string, isNamespaced bool) imports.API {
	list := &api.ClusterScoped
	if isNamespaced {
		list = &api.Namespaced
	}
	if i, isListed := slices.BinarySearch(*list, kind); !isListed {
		*list = slices.Insert(*list, i, kind)
	}
	return api
}

// apis returns what the cluster serves beyond the stable APIs of Kubernetes. The kinds come from the CRDs,
// which a saved list has too, and from discovery only if those may not be read.
func (s *Snapshot) apis() map[string]imports.API {
	apis := map[string]imports.API{}
	for apiVersion, api := range s.discovered {
		if !slices.Contains(s.forbidden, repograph.CRD) {
			api = imports.API{}
		}
		apis[apiVersion] = api
	}
	for _, service := range s.ofKind(apiServiceKind) {
		version, group, _ := strings.Cut(service.Name, ".")
		apis[strings.TrimPrefix(group+"/"+version, "/")] = imports.API{}
	}
	for _, crd := range s.ofKind(repograph.CRD) {
		definition := manifest.DefinitionOf(crd)
		for _, version := range manifest.VersionsOf(crd) {
			if apiVersion := definition.Kind.Group + "/" + version.Name; version.Served {
				apis[apiVersion] = withKind(apis[apiVersion], definition.Kind.Kind, definition.Namespaced)
			}
		}
	}
	for _, stable := range schema.ServedAPIs("") {
		delete(apis, stable)
	}
	return apis
}

// groupSchemas is the schemas of one API group.
type groupSchemas struct {
	group                string
	schemas, definitions map[string]string
}

type crdVersions struct {
	Spec struct {
		Versions []struct {
			manifest.Version
			Schema struct {
				Root manifest.Fields `json:"openAPIV3Schema"`
			} `json:"schema"`
		} `json:"versions"`
	} `json:"spec"`
}

func (g *groupSchemas) add(crd *repograph.Manifest) {
	var written crdVersions
	_ = crd.Unmarshal(&written) // the API server has checked it
	kind := manifest.DefinitionOf(crd).Kind.Kind
	for _, version := range written.Spec.Versions {
		apiVersion := g.group + "/" + version.Name
		if version.Served && version.Schema.Root != nil && !schema.IsBundled(apiVersion, kind) {
			g.schemas[apiVersion+" "+kind] = schema.Shrink(version.Schema.Root, g.definitions)
		}
	}
}

// sizeBeyond returns the size of the definitions that some others lack.
func (g *groupSchemas) sizeBeyond(others map[string]string) (size int) {
	for name, text := range g.definitions {
		if others[name] == "" {
			size += len(text)
		}
	}
	return size
}

func (g *groupSchemas) clashesWith(others map[string]string) bool {
	for name, text := range g.definitions {
		if others[name] != "" && others[name] != text {
			return true
		}
	}
	return false
}

// recordSchemas records as many API groups as fit, the smallest first, and returns the names of the rest.
func (r *recorder) recordSchemas() (leftOut []string) {
	byName := map[string]*groupSchemas{}
	for _, crd := range r.ofKind(repograph.CRD) {
		group := manifest.DefinitionOf(crd).Kind.Group
		if byName[group] == nil {
			byName[group] = &groupSchemas{group, map[string]string{}, map[string]string{}}
		}
		byName[group].add(crd)
	}
	groups := slices.SortedFunc(maps.Values(byName), func(a, b *groupSchemas) int {
		return cmp.Or(a.sizeBeyond(nil)-b.sizeBeyond(nil), strings.Compare(a.group, b.group))
	})
	r.file.Schemas, r.file.Definitions = map[string]string{}, map[string]string{}
	room := maxSchemasSize
	for _, g := range groups {
		size := g.sizeBeyond(r.file.Definitions)
		if size > room || g.clashesWith(r.file.Definitions) {
			leftOut = append(leftOut, g.group)
			continue
		}
		room -= size
		maps.Copy(r.file.Schemas, g.schemas)
		maps.Copy(r.file.Definitions, g.definitions)
	}
	slices.Sort(leftOut)
	return leftOut
}
