package schema

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// names are what a URL template may use, as kubeconform spells them.
type names struct {
	Group, ResourceKind, ResourceAPIVersion, KindSuffix, NormalizedKubernetesVersion, StrictSuffix string
}

func namesOf(m *repograph.Manifest) names {
	group, version, _ := strings.Cut(m.APIVersion, "/")
	first, _, _ := strings.Cut(group, ".")
	return names{
		Group: group, ResourceKind: strings.ToLower(m.Kind), ResourceAPIVersion: version,
		KindSuffix: "-" + first + "-" + version, NormalizedKubernetesVersion: "master",
	}
}

// Find looks in folders of the repository and in downloaded catalogs for the kinds of a graph that have no other schema.
func Find(graph *repograph.Graph, view *tree.View, locations []string) []repograph.Schema {
	if len(locations) == 0 {
		return nil
	}
	set, lacking := NewSet(graph), map[string]*repograph.Manifest{}
	for object := range graph.Objects() {
		key := object.Manifest.APIVersion + " " + object.ID.Kind
		isCustom := strings.Contains(object.ID.Group, ".") && object.ID.GroupKind() != repograph.CRD && !unknown.Has(key)
		if isCustom && lacking[key] == nil && set.schemasOf(object)[0].Source == None {
			lacking[key] = object.Manifest
		}
	}
	var found []repograph.Schema
	for _, location := range locations {
		find := inCatalog(view, location)
		if !strings.Contains(location, "://") {
			find = inFolder(view, location)
		}
		for _, key := range slices.Sorted(maps.Keys(lacking)) {
			schema := find(lacking[key])
			if schema.APIVersion, schema.Kind = lacking[key].APIVersion, lacking[key].Kind; schema.JSON != nil || schema.Remote != nil {
				found = append(found, schema)
			}
			if schema.JSON != nil {
				delete(lacking, key)
			}
		}
	}
	return found
}

// Borrow returns the schemas that the CRDs of another graph, in any cluster, have for the kinds of a graph.
func Borrow(graph, other *repograph.Graph) []repograph.Schema {
	crds := map[repograph.GroupKind]*repograph.Manifest{}
	for _, cluster := range other.Clusters() {
		for _, crd := range other.OfKind(cluster, repograph.CRD) {
			crds[manifest.DefinitionOf(crd.Manifest).Kind] = crd.Manifest
		}
	}
	var found []repograph.Schema
	seen := map[string]bool{}
	for object := range graph.Objects() {
		m := object.Manifest
		if key, crd := m.APIVersion+" "+m.Kind, crds[manifest.GroupKind(m)]; crd != nil && !seen[key] {
			seen[key] = true
			found = append(found, repograph.Schema{APIVersion: m.APIVersion, Kind: m.Kind, JSON: crdRootOf(crd, m.APIVersion).raw, IsFromCRD: true})
		}
	}
	return found
}

var templateName = regexp.MustCompile(`\{\{-? *\.(\w+) *-?\}\}`)

// urlFor fills in a catalog's template. It takes only plain names, so there is nothing in it to run.
func urlFor(template string, n names) string {
	return templateName.ReplaceAllStringFunc(template, func(use string) string {
		if value := reflect.ValueOf(n).FieldByName(templateName.FindStringSubmatch(use)[1]); value.IsValid() {
			return url.PathEscape(value.String())
		}
		return use
	})
}

// CheckTemplate returns an error for a catalog's URL that can't be filled in.
func CheckTemplate(template string) error {
	if strings.Contains(urlFor(template, names{}), "{{") {
		return errors.New("use only {{.Group}}, {{.ResourceKind}}, {{.ResourceAPIVersion}} and {{.KindSuffix}}")
	}
	return nil
}

func inCatalog(view *tree.View, location string) func(*repograph.Manifest) repograph.Schema {
	return func(m *repograph.Manifest) repograph.Schema {
		remote := repograph.Remote{Kind: repograph.RemoteSchema, URL: urlFor(location, namesOf(m))}
		files, err := view.Remote(remote)
		if err != nil || len(files.List(".")) == 0 {
			return repograph.Schema{Remote: &remote}
		}
		data, _ := files.ReadFile(files.List(".")[0]) // one that can't be read is no schema
		return repograph.Schema{JSON: data}
	}
}

// maxFolderDepth ends a walk through symlinks that loop.
const maxFolderDepth = 4

// inFolder finds a CRD, or a JSON Schema that is named as kubeconform or a catalog would name it.
func inFolder(view *tree.View, dir string) func(*repograph.Manifest) repograph.Schema {
	crds := map[repograph.GroupKind]*repograph.Manifest{}
	var read func(dir string, depth int)
	read = func(dir string, depth int) {
		for _, name := range view.List(dir) {
			if name = path.Join(dir, name); view.IsDir(name) && depth < maxFolderDepth {
				read(name, depth+1)
			} else if ext := path.Ext(name); ext == ".yaml" || ext == ".yml" {
				data, _ := view.ReadFile(name)
				manifests, _ := manifest.Parse(tree.Text(data)) // what can't be read defines nothing
				for _, m := range manifests {
					if manifest.GroupKind(m) == repograph.CRD {
						crds[manifest.DefinitionOf(m).Kind] = m
					}
				}
			}
		}
	}
	read(dir, 0)
	return func(m *repograph.Manifest) repograph.Schema {
		if crd := crds[manifest.GroupKind(m)]; crd != nil {
			return repograph.Schema{JSON: crdRootOf(crd, m.APIVersion).raw, IsFromCRD: true}
		}
		n, data := namesOf(m), ""
		short := n.ResourceKind + "_" + n.ResourceAPIVersion
		for _, name := range []string{path.Join(n.Group, short), n.ResourceKind + n.KindSuffix, short} {
			text, _ := view.ReadFile(path.Join(dir, name+".json"))
			data = cmp.Or(data, string(tree.Text(text)))
		}
		if data == "" {
			return repograph.Schema{}
		}
		return repograph.Schema{JSON: []byte(data)}
	}
}
