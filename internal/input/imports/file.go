// Package imports reads and writes the files of `gitopsvet import`. docs/import.md describes their format,
// which every later release must read.
package imports

import (
	"fmt"
	"path"
	"regexp"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
)

const (
	// Dir holds one file for each cluster.
	Dir       = ".gitopsvet/clusters"
	extension = ".yaml"
	// Version is that of the format.
	Version = 1
	// MaxSize bounds one file.
	MaxSize = 16 << 20
	// Hidden stands for a value, or a part of one, that may be a credential.
	Hidden = "(masked)"
)

// File is the content of one file. Where a key names an object, it is NAMESPACE/NAME.
type File struct {
	Version int `yaml:"version"`
	// Date is the day on which an import last changed the file.
	Date     Date     `yaml:"date"`
	Versions Versions `yaml:"versions,omitempty"`
	// Listed has the kinds that were read in every namespace, and Forbidden those that the account may not read so.
	Listed    []string `yaml:"listed,omitempty,flow"`
	Forbidden []string `yaml:"forbidden,omitempty,flow"`

	Roots    []Manifest `yaml:"roots,omitempty"`
	Sources  []Manifest `yaml:"sources,omitempty"`
	Projects []Manifest `yaml:"projects,omitempty"`
	Flux     Flux       `yaml:"flux,omitempty"`
	Argo     Argo       `yaml:"argo,omitempty"`

	Namespaces     []string                `yaml:"namespaces,omitempty"`
	StorageClasses map[string]StorageClass `yaml:"storageClasses,omitempty"`
	// Secrets and ConfigMaps have the keys of each object.
	Secrets    map[Key]Words `yaml:"secrets,omitempty"`
	ConfigMaps map[Key]Words `yaml:"configMaps,omitempty"`
	// Values has the data of the ConfigMaps from which an owner takes variables or Helm values.
	Values map[Key]Texts `yaml:"values,omitempty"`

	APIs map[string]API `yaml:"apis,omitempty"`
	// Schemas has one line of JSON for each "apiVersion Kind", and Definitions the parts that those refer to.
	Schemas     map[string]string `yaml:"schemas,omitempty"`
	Definitions map[string]string `yaml:"definitions,omitempty"`
}

// Versions are those that the cluster runs.
type Versions struct {
	Kubernetes Minor `yaml:"kubernetes,omitempty"`
	Flux       Minor `yaml:"flux,omitempty"`
	Argo       Minor `yaml:"argo,omitempty"`
}

// Flux is how Flux is set up.
type Flux struct {
	FeatureGates []string `yaml:"featureGates,omitempty"`
}

// Argo is how Argo CD is set up.
type Argo struct {
	Settings Texts `yaml:"settings,omitempty"`
	// Clusters are keyed by their Secrets, and Plugins by their names.
	Clusters map[Key]Cluster   `yaml:"clusters,omitempty"`
	Plugins  map[string]Plugin `yaml:"plugins,omitempty"`
	// ScopedRepositories are the Secrets of the repositories that belong to one project.
	ScopedRepositories []Key `yaml:"scopedRepositories,omitempty"`
}

// Cluster is one that Argo CD knows.
type Cluster struct {
	Name        string `yaml:"name"`
	Server      string `yaml:"server"`
	Project     string `yaml:"project,omitempty"`
	Labels      Texts  `yaml:"labels,omitempty"`
	Annotations Texts  `yaml:"annotations,omitempty"`
}

// Plugin is a config management plugin, with its commands as shell scripts.
type Plugin struct {
	Version        string `yaml:"version,omitempty"`
	Init           Text   `yaml:"init,omitempty"`
	Generate       Text   `yaml:"generate"`
	Discover       string `yaml:"discover,omitempty"`
	DiscoverScript Text   `yaml:"discoverScript,omitempty"`
}

// StorageClass is what the checks ask of one.
type StorageClass struct {
	AllowVolumeExpansion bool   `yaml:"allowVolumeExpansion" json:"allowVolumeExpansion"`
	VolumeBindingMode    string `yaml:"volumeBindingMode,omitempty" json:"volumeBindingMode"`
}

// API is the kinds of one apiVersion. It is empty where they are not known.
type API struct {
	Namespaced    Words `yaml:"namespaced,omitempty"`
	ClusterScoped Words `yaml:"clusterScoped,omitempty"`
}

// Manifest is an object, without what the API server adds to it.
type Manifest struct{ manifest.Fields }

// Texts maps keys to texts, as the data of a ConfigMap does.
type Texts map[string]Text

var namePattern = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9._-]{0,98}[A-Za-z0-9])?$`)

// PathOf returns the path of a cluster's file, from the top of the repository.
func PathOf(name string) (string, error) {
	if !namePattern.MatchString(name) {
		return "", fmt.Errorf("%q can't name a file: use up to 100 letters and digits, with dots, dashes or underscores between them", name)
	}
	return path.Join(Dir, name+extension), nil
}

// Holds reports whether a path lies among the imports.
func Holds(name string) bool { return tree.Within(name, Dir) }
