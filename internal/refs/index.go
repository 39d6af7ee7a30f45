package refs

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Index answers questions about one revision. It builds each of its tables on first use, and is not
// safe for concurrent use.
type Index struct {
	graph     *repograph.Graph
	documents map[*repograph.Manifest]manifest.Fields
	uses      map[*repograph.Object][]Use
	layered   map[*repograph.Owner][]layeredValues
	clusters  map[string]*cluster

	releaseNames map[*repograph.Owner][]string
}

// cluster holds the tables of one cluster.
type cluster struct {
	objects     []*repograph.Object
	byNamespace map[string][]*repograph.Object
	catalogs    map[repograph.GroupKind]*catalog
	// searches counts the questions about users. After maxSearches of them, users is built and has every answer.
	searches int
	users    map[repograph.ID][]Use
}

// catalog holds all that a cluster gets of one kind.
type catalog struct {
	// byName has the provisions whose names are known in full, and patterns the rest.
	byName   map[string][]Provision
	patterns []Provision
	// names are the keys of byName, sorted.
	names []string
}

// NewIndex returns an index of a graph. It does no work yet.
func NewIndex(graph *repograph.Graph) *Index {
	return &Index{
		graph: graph, documents: map[*repograph.Manifest]manifest.Fields{}, uses: map[*repograph.Object][]Use{},
		layered: map[*repograph.Owner][]layeredValues{}, releaseNames: map[*repograph.Owner][]string{},
	}
}

func (x *Index) document(object *repograph.Object) field {
	fields, known := x.documents[object.Manifest]
	if !known {
		fields = manifest.FieldsOf(object.Manifest)
		x.documents[object.Manifest] = fields
	}
	return field{value: fields}
}

func (x *Index) cluster(name string) *cluster {
	if x.clusters == nil {
		x.splitByCluster()
	}
	if x.clusters[name] == nil {
		x.clusters[name] = &cluster{catalogs: map[repograph.GroupKind]*catalog{}}
	}
	return x.clusters[name]
}

func (x *Index) splitByCluster() {
	x.clusters = map[string]*cluster{}
	add := func(object *repograph.Object) {
		c := x.cluster(object.ID.Cluster)
		c.objects = append(c.objects, object)
		// An owner's values name objects where it installs.
		if owner := object.Owns; owner != nil && owner.Destination.Cluster != object.ID.Cluster {
			c = x.cluster(owner.Destination.Cluster)
			c.objects = append(c.objects, object)
		}
	}
	for _, owner := range x.graph.Owners {
		if len(x.graph.Copies(owner.ID)) == 0 {
			add(owner.Object)
		}
		for _, object := range owner.Objects {
			add(object)
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(x.graph.Context), repograph.ID.Compare) {
		if len(x.graph.Copies(id)) == 0 {
			add(x.graph.Context[id])
		}
	}
}

// InCluster returns the objects of a cluster, with its roots and the owners that install into it from elsewhere.
func (x *Index) InCluster(name string) []*repograph.Object { return x.cluster(name).objects }

// InNamespace returns the objects of one namespace, or for "" the cluster-scoped ones.
func (x *Index) InNamespace(cluster, namespace string) []*repograph.Object {
	c := x.cluster(cluster)
	if c.byNamespace == nil {
		c.byNamespace = map[string][]*repograph.Object{}
		for _, object := range c.objects {
			if object.ID.Cluster == cluster {
				c.byNamespace[object.ID.Namespace] = append(c.byNamespace[object.ID.Namespace], object)
			}
		}
	}
	return c.byNamespace[namespace]
}

func (x *Index) catalog(cluster string, kind repograph.GroupKind) *catalog {
	c := x.cluster(cluster)
	if c.catalogs[kind] != nil {
		return c.catalogs[kind]
	}
	found := &catalog{byName: map[string][]Provision{}}
	add := func(p Provision) {
		switch {
		case p.ID.GroupKind() != kind || p.ID.Cluster != cluster:
		case unknown.Has(p.ID.Name):
			found.patterns = append(found.patterns, p)
		default:
			found.byName[p.ID.Name] = append(found.byName[p.ID.Name], p)
		}
	}
	canMake := map[repograph.GroupKind]bool{}
	for _, object := range c.objects {
		own := object.ID.GroupKind()
		add(Provision{ID: object.ID, By: object})
		if _, known := canMake[own]; !known {
			maker := makerOf(own)
			canMake[own] = maker.provide != nil && (maker.makes == nil || slices.Contains(maker.makes, kind))
		}
		if canMake[own] {
			for _, p := range x.madeFor(object) {
				add(p)
			}
		}
	}
	found.names = slices.Sorted(maps.Keys(found.byName))
	c.catalogs[kind] = found
	return found
}

// Providers returns what provides an object, or may. Each result has that ID, unless its name is not known in full.
func (x *Index) Providers(id repograph.ID) []Provision {
	providers := x.unfilledProviders(id)
	for i, p := range providers {
		if p.copyOf.Name == "" {
			continue
		}
		providers[i].Parts = nil
		if sources := x.unfilledProviders(p.copyOf); len(sources) == 1 && sources[0].copyOf.Name == "" {
			providers[i].Parts = sources[0].Parts
		}
	}
	return providers
}

// unfilledProviders is Providers, without the keys that a stub gets from its source.
func (x *Index) unfilledProviders(id repograph.ID) []Provision {
	catalog := x.catalog(id.Cluster, id.GroupKind())
	var providers []Provision
	for _, p := range slices.Concat(catalog.byName[id.Name], catalog.patterns) {
		switch {
		case !unknown.MayEqual(p.ID.Name, id.Name):
			continue
		case p.reaches != nil && (id.Namespace == "" || p.reaches(x.namespace(id.Cluster, id.Namespace))):
			p.ID.Namespace = id.Namespace
		case p.reaches != nil || !unknown.MayEqual(p.ID.Namespace, id.Namespace):
			continue
		case p.Direct():
			p = x.itself(p.By)
		}
		providers = append(providers, p)
	}
	if !slices.ContainsFunc(providers, func(p Provision) bool { return !p.amends }) {
		return nil
	}
	return providers
}

// Exists reports whether the cluster has an object, or may, going by git, the config and Kubernetes itself.
func (x *Index) Exists(id repograph.ID) bool {
	return x.graph.Object(id) != nil || x.IsGiven(id) || len(x.unfilledProviders(id)) > 0
}

// IsGiven reports whether Kubernetes creates an object, or the config says that it is made outside git.
func (x *Index) IsGiven(id repograph.ID) bool {
	return isBuiltIn(id) || x.IsProvided(id)
}

// IsProvided reports whether the config, or a helmfile, says that an object is made outside git.
func (x *Index) IsProvided(id repograph.ID) bool {
	return slices.ContainsFunc(x.graph.Provided, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, id.String()) || doublestar.MatchUnvalidated(glob, id.Qualified())
	})
}

// Satisfies reports whether the target of a use exists, and has the key, port or listener that it asks for.
func (x *Index) Satisfies(use Use) bool {
	if use.Part == "" {
		return x.Exists(use.Target)
	}
	hasPart := func(p Provision) bool { return p.Has(use.Part) }
	return x.IsGiven(use.Target) || slices.ContainsFunc(x.Providers(use.Target), hasPart)
}

// Names returns the sorted names that a namespace has of one kind. It ignores the name in the ID.
func (x *Index) Names(like repograph.ID) []string {
	catalog := x.catalog(like.Cluster, like.GroupKind())
	return slices.DeleteFunc(slices.Clone(catalog.names), func(name string) bool {
		return !slices.ContainsFunc(catalog.byName[name], func(p Provision) bool {
			return p.ID.Namespace == like.Namespace || p.reaches != nil && p.reaches(x.namespace(like.Cluster, like.Namespace))
		})
	})
}

// Namesakes returns what has an object's kind and name in other namespaces.
func (x *Index) Namesakes(id repograph.ID) []Provision {
	return slices.DeleteFunc(slices.Clone(x.catalog(id.Cluster, id.GroupKind()).byName[id.Name]), func(p Provision) bool {
		return p.reaches != nil || p.amends || p.ID.Namespace == id.Namespace
	})
}

// UnderOtherKind returns what has an object's name and a kind that is often written in place of its own.
// The namespace is the one to look in if only the other kind has namespaces.
func (x *Index) UnderOtherKind(id repograph.ID, namespace string) []Provision {
	for _, pair := range confusedKinds {
		if i := slices.Index(pair, id.GroupKind()); i >= 0 {
			other := pair[1-i].Named(id.Cluster, "", id.Name)
			if namespaced, _ := x.graph.Namespaced(other.GroupKind()); namespaced {
				other.Namespace = cmp.Or(id.Namespace, namespace)
			}
			return slices.DeleteFunc(x.Providers(other), func(p Provision) bool { return p.ID != other })
		}
	}
	return nil
}

// maxSearches is how many searches of a cluster cost about as much as reading all of its objects once.
const maxSearches = 40

// Users returns the uses of an object.
func (x *Index) Users(id repograph.ID) []Use {
	c := x.cluster(id.Cluster)
	if c.searches++; c.searches <= maxSearches {
		return slices.DeleteFunc(x.usersOfName(id), func(use Use) bool { return use.Target != id })
	}
	if c.users == nil {
		c.users = map[repograph.ID][]Use{}
		for _, object := range c.objects {
			for _, use := range x.Uses(object) {
				c.users[use.Target] = append(c.users[use.Target], use)
			}
		}
	}
	return slices.Clone(c.users[id])
}

// usersOfName returns the uses of an object's kind and name, in any namespace of its cluster.
func (x *Index) usersOfName(id repograph.ID) []Use {
	var uses []Use
	for _, object := range x.InCluster(id.Cluster) {
		if !mayName(object, id) {
			continue
		}
		for _, use := range x.Uses(object) {
			if use.Target.Name == id.Name && use.Target.GroupKind() == id.GroupKind() && use.Target.Cluster == id.Cluster {
				uses = append(uses, use)
			}
		}
	}
	return uses
}

// mayName saves decoding the objects that can't name another. It decides nothing else.
func mayName(object *repograph.Object, id repograph.ID) bool {
	switch {
	case id.GroupKind() == repograph.Namespace && object.ID.Namespace == id.Name:
		return true
	case object.ID.GroupKind() == repograph.CRD:
		return false
	case object.Owns != nil && object.Owns.Destination.Namespace == id.Namespace && !object.Owns.Complete():
		return true // its values may build the name from that of the release
	}
	return bytes.Contains(object.Manifest.JSON, []byte(id.Name))
}

// DefinedKind returns the kind that a CustomResourceDefinition defines.
func DefinedKind(definition *repograph.Object) repograph.GroupKind {
	return manifest.DefinitionOf(definition.Manifest).Kind
}

// Dependants returns the objects that can't exist or run without one: its users, or the objects of the kind that it defines.
func (x *Index) Dependants(object *repograph.Object) []Use {
	if object.ID.GroupKind() != repograph.CRD {
		return slices.DeleteFunc(x.Users(object.ID), func(use Use) bool { return use.Need == Optional || use.Form == ShortHost })
	}
	var uses []Use
	for _, instance := range x.graph.OfKind(object.ID.Cluster, DefinedKind(object)) {
		uses = append(uses, Use{By: instance, Target: object.ID, At: instance.Ref("kind"), Form: Placement})
	}
	return uses
}

// Definition returns the CustomResourceDefinition of an object's kind in its cluster, or nil.
func (x *Index) Definition(id repograph.ID) *repograph.Object {
	for _, definition := range x.graph.OfKind(id.Cluster, repograph.CRD) {
		if strings.HasSuffix(definition.ID.Name, "."+id.Group) && DefinedKind(definition) == id.GroupKind() {
			return definition
		}
	}
	return nil
}
