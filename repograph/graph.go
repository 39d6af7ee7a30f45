package repograph

import (
	"iter"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/secret"
)

// Graph is one revision, rendered.
type Graph struct {
	Revision Revision
	// Owners holds every owner once, parents before their children.
	Owners []*Owner
	// Context holds the objects that exist although no owner applies them, such as a generated source.
	Context map[ID]*Object
	// Imports has the import of each cluster that has one. Their objects are in Context.
	Imports map[string]*Import
	// Scopes tells, for each type that an import or a CRD in base or head defines, whether it is namespaced.
	Scopes map[GroupKind]bool
	// ExtraStateful adds kinds to those that are known to hold data.
	ExtraStateful []GroupKind
	// KubernetesVersion is the MAJOR.MINOR that the config gives for every cluster, or empty.
	KubernetesVersion string
	// FluxVersions has the MAJOR.MINOR of Flux in each cluster for which the config, git or an import gives it.
	FluxVersions map[string]string
	// Schemas are those that the config's folders and catalogs have for the kinds with no CRD in git.
	Schemas []Schema
	// Provided holds globs of Kind/namespace/name for the objects that the config says are made outside git.
	Provided []string
	// Assumptions are the guesses that belong to no owner, such as a directory that was skipped.
	Assumptions []Assumption
	// AppliedByHand holds the files of the overlays and charts from which the roots were made.
	AppliedByHand []string
	Review        Review
	// WrittenSecrets is for the mask. It reads what the files put into Secrets, whether or not an owner renders them.
	WrittenSecrets func() []secret.Written
	// MissingArtifacts are the charts, git refs and images that fetch proved not to exist.
	MissingArtifacts []MissingArtifact

	owners map[ID]*Owner
	byKind map[kindInCluster]*kindIndex
}

// Schema describes the fields of one custom kind.
type Schema struct {
	APIVersion, Kind string
	// JSON is a JSON Schema, or the openAPIV3Schema of a CRD if IsFromCRD is set.
	JSON      []byte
	IsFromCRD bool
	// Remote is set instead for one that fetch has not downloaded.
	Remote *Remote
}

// Add records an owner with its objects.
func (g *Graph) Add(owner *Owner) {
	if g.owners == nil {
		g.owners, g.byKind = map[ID]*Owner{}, map[kindInCluster]*kindIndex{}
	}
	g.Owners = append(g.Owners, owner)
	g.owners[owner.ID] = owner
	for _, object := range owner.Objects {
		kind := kindInCluster{object.ID.Cluster, object.ID.GroupKind()}
		index := g.byKind[kind]
		if index == nil {
			index = &kindIndex{}
			g.byKind[kind] = index
		}
		index.add(object)
	}
}

// Owner finds an owner, or gives nil.
func (g *Graph) Owner(id ID) *Owner { return g.owners[id] }

// Copies returns the object once for each owner that renders it.
func (g *Graph) Copies(id ID) []*Object {
	if index := g.byKind[kindInCluster{id.Cluster, id.GroupKind()}]; index != nil {
		return index.named(objectName{id.Namespace, id.Name})
	}
	return nil
}

// Object finds an object, roots and context included, or gives nil.
func (g *Graph) Object(id ID) *Object {
	if copies := g.Copies(id); len(copies) > 0 {
		return copies[0]
	}
	if owner := g.owners[id]; owner != nil {
		return owner.Object
	}
	return g.Context[id]
}

// OfKind returns the objects of one type in one cluster.
func (g *Graph) OfKind(cluster string, kind GroupKind) []*Object {
	if index := g.byKind[kindInCluster{cluster, kind}]; index != nil {
		return index.objects
	}
	return nil
}

// Objects yields every object that an owner applies.
func (g *Graph) Objects() iter.Seq[*Object] {
	return func(yield func(*Object) bool) {
		for _, owner := range g.Owners {
			for _, object := range owner.Objects {
				if !yield(object) {
					return
				}
			}
		}
	}
}

// ObjectsAndRoots yields every object that an owner applies, and each root.
func (g *Graph) ObjectsAndRoots() iter.Seq[*Object] {
	return func(yield func(*Object) bool) {
		for _, owner := range g.Owners {
			if owner.Parent() == nil && !yield(owner.Object) {
				return
			}
		}
		g.Objects()(yield)
	}
}

// Clusters returns the sorted names of the clusters that hold an owner or an object.
func (g *Graph) Clusters() []string {
	var names []string
	for _, owner := range g.Owners {
		names = append(names, owner.ID.Cluster)
	}
	for kind := range g.byKind {
		names = append(names, kind.cluster)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
