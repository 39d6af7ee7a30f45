package repograph

import "slices"

// Import is what `gitopsvet import` recorded of one cluster. Git wins where both speak, and nothing that
// an import lacks is certain, since it grows old.
type Import struct {
	// Name is the name of its file, without the folder and the extension.
	Name, File, Date string
	Versions         Versions
	// APIs has the apiVersions that the cluster serves beyond the stable ones of Kubernetes itself.
	APIs map[string]API
	// Roots are the owners that git does not apply.
	Roots []*Manifest
	// Objects are the sources, projects, Secrets, ConfigMaps, Namespaces and StorageClasses that git does not make.
	// A value that was not recorded is unknown.
	Objects []*Manifest
	// Listed has the names of the kinds that were read in every namespace.
	Listed []string
	// FluxFeatureGates has settings such as StrictPostBuildSubstitutions=true.
	FluxFeatureGates []string
	Argo             ArgoInstance
	// Schemas has the schema of each "apiVersion Kind" as JSON, which may refer to Definitions with $ref.
	Schemas, Definitions map[string]string
}

// Versions holds MAJOR.MINOR of each product, or "" where it is not known.
type Versions struct{ Kubernetes, Flux, Argo string }

// API is the kinds of one apiVersion. It is empty where they are not known.
type API struct{ Namespaced, ClusterScoped []string }

// Kinds returns all of its kinds.
func (a API) Kinds() []string { return slices.Concat(a.Namespaced, a.ClusterScoped) }

// ArgoInstance is how a cluster's Argo CD is set up.
type ArgoInstance struct {
	// Settings holds some keys of argocd-cm and argocd-cmd-params-cm.
	Settings map[string]string
	Clusters []ArgoCluster
	Plugins  []ArgoPlugin
	// HasScopedRepositories is set if a repository's Secret names a project, which then permits it.
	HasScopedRepositories bool
}

// ArgoCluster is a cluster that a Secret registers with Argo CD.
type ArgoCluster struct {
	// Secret has no cluster.
	Secret                ID
	Name, Server, Project string
	Labels, Annotations   map[string]string
}

// ArgoPlugin is a config management plugin, with its commands as shell scripts.
type ArgoPlugin struct {
	Name, Version, Init, Generate, Discover, DiscoverScript string
}

// ImportOf returns the import of a cluster. Without one, it is empty. The caller must not change it.
func (g *Graph) ImportOf(cluster string) *Import {
	if imported := g.Imports[cluster]; imported != nil {
		return imported
	}
	return &noImport
}

var noImport Import

// KubernetesVersionOf returns the MAJOR.MINOR that the config or an import gives for a cluster, or "".
func (g *Graph) KubernetesVersionOf(cluster string) string {
	if g.KubernetesVersion != "" {
		return g.KubernetesVersion
	}
	return g.ImportOf(cluster).Versions.Kubernetes
}

// Title names the import in a sentence.
func (i *Import) Title() string { return ImportTitle(i.Date) }

// ImportTitle names the import of some date in a sentence.
func ImportTitle(date string) string { return "the import of " + date }

// Covers reports whether the import would have recorded an object, had the cluster held it.
func (i *Import) Covers(id ID) bool {
	// A saved list may be that of one namespace. One that comes with the Namespaces is taken to be whole.
	isWhole := id.Namespace == "" || slices.Contains(i.Listed, Namespace.Kind)
	if isWhole && slices.Contains(i.Listed, id.Kind) {
		return true
	}
	return slices.ContainsFunc(i.Objects, func(m *Manifest) bool { return m.Kind == id.Kind && m.Namespace == id.Namespace })
}

// StillHolds returns the open question whether something is still as the import has it.
func (i *Import) StillHolds(subject string) Assumption {
	return Assumption{
		Kind: AssumedImport, Subject: i.File,
		Message: subject + " is still as " + i.Title() + " has it", Evidence: "`gitopsvet import` has recorded nothing newer",
	}
}

// AsImported returns the open question whether an object from an import is still the same.
// For any other object it returns the zero value, on which no finding rests.
func (g *Graph) AsImported(object *Object) Assumption {
	if object.Manifest.Origin.Imported == "" {
		return Assumption{}
	}
	return g.ImportOf(object.ID.Cluster).StillHolds(object.ID.Title())
}
