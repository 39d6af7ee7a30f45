package imports

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// In returns the sorted paths of the imports of a revision.
func In(files *tree.Tree) []string {
	var names []string
	for _, file := range files.Under(Dir) {
		if path.Dir(file.Path) == Dir && path.Ext(file.Path) == extension {
			names = append(names, file.Path)
		}
	}
	return names
}

// LoadAll reads the imports of a revision.
func LoadAll(files *tree.Tree) ([]*repograph.Import, error) {
	var all []*repograph.Import
	for _, name := range In(files) {
		imported, err := Load(files, name)
		if err != nil {
			return nil, err
		}
		all = append(all, imported)
	}
	return all, nil
}

// Load reads one import of a revision.
func Load(files *tree.Tree, name string) (*repograph.Import, error) {
	data, err := tree.NewView(files, nil).ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	file, err := Parse(name, data)
	if err != nil {
		return nil, err
	}
	return file.model(name), nil
}

// model returns the file as the checks take it.
func (f *File) model(name string) *repograph.Import {
	imported := &repograph.Import{
		Name: strings.TrimSuffix(path.Base(name), extension), File: name, Date: string(f.Date),
		Versions: repograph.Versions{
			Kubernetes: string(f.Versions.Kubernetes), Flux: string(f.Versions.Flux), Argo: string(f.Versions.Argo),
		},
		APIs: map[string]repograph.API{}, Listed: f.Listed, FluxFeatureGates: f.Flux.FeatureGates, Argo: f.Argo.model(),
		Schemas: f.Schemas, Definitions: f.Definitions,
	}
	for apiVersion, api := range f.APIs {
		imported.APIs[apiVersion] = repograph.API{Namespaced: api.Namespaced, ClusterScoped: api.ClusterScoped}
	}
	origin := repograph.Origin{Path: name, Imported: imported.Date}
	imported.Roots = manifestsOf(f.Roots, origin)
	imported.Objects = manifestsOf(slices.Concat(f.Sources, f.Projects, f.namedObjects()), origin)
	return imported
}

func manifestsOf(written []Manifest, origin repograph.Origin) []*repograph.Manifest {
	manifests := make([]*repograph.Manifest, len(written))
	for i, object := range written {
		fields := mapTexts(object.Fields, "", func(key, text string) any { return withUnknowns(key, text) })
		manifests[i], _ = manifest.New(fields.(manifest.Fields)) // it was checked as it was read
		manifests[i].Origin = origin
	}
	return manifests
}

// withUnknowns puts an unknown value, named after its key, in the place of what is hidden.
func withUnknowns[T ~string](key string, text T) string {
	return strings.ReplaceAll(unknown.Escape(string(text)), Hidden, unknown.New(key))
}

// namedObjects returns manifests for the objects of which the file has little more than the name.
func (f *File) namedObjects() []Manifest {
	var objects []Manifest
	add := func(apiVersion, kind, namespace, name string) manifest.Fields {
		fields := manifest.Fields{"apiVersion": apiVersion, "kind": kind, "metadata": manifest.Fields{"name": name, "namespace": namespace}}
		objects = append(objects, Manifest{fields})
		return fields
	}
	for _, name := range f.Namespaces {
		add("v1", repograph.Namespace.Kind, "", name)
	}
	for _, name := range slices.Sorted(maps.Keys(f.StorageClasses)) {
		class := add("storage.k8s.io/v1", repograph.StorageClass.Kind, "", name)
		class["allowVolumeExpansion"], class["volumeBindingMode"] = f.StorageClasses[name].AllowVolumeExpansion, f.StorageClasses[name].VolumeBindingMode
	}
	for _, key := range slices.Sorted(maps.Keys(f.Secrets)) {
		namespace, name := key.split()
		add("v1", repograph.Secret.Kind, namespace, name)["stringData"] = dataOf(f.Secrets[key], nil)
	}
	for _, key := range slices.Sorted(maps.Keys(f.ConfigMaps)) {
		namespace, name := key.split()
		add("v1", repograph.ConfigMap.Kind, namespace, name)["data"] = dataOf(f.ConfigMaps[key], f.Values[key])
	}
	return objects
}

func dataOf(keys Words, values Texts) manifest.Fields {
	data := manifest.Fields{}
	for _, key := range keys {
		data[key] = Hidden
	}
	for key, value := range values {
		data[key] = string(value)
	}
	return data
}

func (a Argo) model() repograph.ArgoInstance {
	instance := repograph.ArgoInstance{Settings: a.Settings.model(), HasScopedRepositories: len(a.ScopedRepositories) > 0}
	for _, key := range slices.Sorted(maps.Keys(a.Clusters)) {
		c := a.Clusters[key]
		namespace, name := key.split()
		instance.Clusters = append(instance.Clusters, repograph.ArgoCluster{
			Secret: repograph.Secret.Named("", namespace, name),
			Name:   withUnknowns(name, c.Name), Server: withUnknowns(name, c.Server), Project: withUnknowns("project", c.Project),
			Labels: c.Labels.model(), Annotations: c.Annotations.model(),
		})
	}
	for _, name := range slices.Sorted(maps.Keys(a.Plugins)) {
		p := a.Plugins[name]
		instance.Plugins = append(instance.Plugins, repograph.ArgoPlugin{
			Name: name, Version: p.Version, Discover: p.Discover, DiscoverScript: withUnknowns(name, p.DiscoverScript),
			Init: withUnknowns(name, p.Init), Generate: withUnknowns(name, p.Generate),
		})
	}
	return instance
}

func (t Texts) model() map[string]string {
	texts := make(map[string]string, len(t))
	for key, text := range t {
		texts[key] = withUnknowns(key, text)
	}
	return texts
}
