// Package repograph is the model that rules read: what each controller renders from a revision
// of a repository, and what becomes of every object when one revision follows another.
// It is plain data with queries, and does no I/O.
package repograph

import (
	"cmp"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
)

// ID is an object's identity after every patch, namespace, prefix and variable.
// The API version is no part of it.
type ID struct {
	Cluster, Group, Kind, Namespace, Name string
}

// String returns Kind/namespace/name.
func (id ID) String() string { return unknown.Display(id.Kind + "/" + id.Namespace + "/" + id.Name) }

// Qualified returns Kind.group/namespace/name, for where two objects would read the same.
func (id ID) Qualified() string {
	if id.Group == "" {
		return id.String()
	}
	return unknown.Display(id.Kind + "." + id.Group + "/" + id.Namespace + "/" + id.Name)
}

// Title names the object in a sentence: "HelmRelease db/postgres".
func (id ID) Title() string { return id.Kind + " " + id.Short() }

// Short returns namespace/name, or the name alone where there is no namespace.
func (id ID) Short() string {
	if id.Namespace == "" {
		return unknown.Display(id.Name)
	}
	return unknown.Display(id.Namespace + "/" + id.Name)
}

// GroupKind returns the object's type.
func (id ID) GroupKind() GroupKind { return GroupKind{id.Group, id.Kind} }

// In returns the same name in another cluster.
func (id ID) In(cluster string) ID {
	id.Cluster = cluster
	return id
}

// Unresolved reports whether the name holds a variable whose value is not in git.
func (id ID) Unresolved() bool {
	return unknown.Has(id.Name) || unknown.Has(id.Namespace)
}

// Compare orders identities by cluster, kind, namespace, name and group.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Cluster, other.Cluster), cmp.Compare(id.Kind, other.Kind),
		cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Name, other.Name), cmp.Compare(id.Group, other.Group))
}

// GroupKind is a Kubernetes type. The core group is empty.
type GroupKind struct{ Group, Kind string }

// Named returns the identity of one object of this type.
func (gk GroupKind) Named(cluster, namespace, name string) ID {
	return ID{cluster, gk.Group, gk.Kind, namespace, name}
}

// Revision says which side of a change something is on.
type Revision string

// Base is what is deployed, and Head what is proposed.
const (
	Base Revision = "base"
	Head Revision = "head"
)

// Engine names a family of controllers.
type Engine string

// The engines, spelt as in flags and config.
const (
	Flux   Engine = "flux"
	ArgoCD Engine = "argo"
)
