// Package refs knows which objects each kind uses, and which it provides, directly or through an operator.
// The tables are in users.go and makers.go. An Index answers questions from them, and reads an object only when asked.
package refs

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Use is one place where an object names another.
type Use struct {
	By     *repograph.Object
	Target repograph.ID
	// Part is a key of a Secret or ConfigMap, a port of a Service, or a listener of a Gateway. It may be empty.
	Part string
	// At is where the target is named, and PartAt where the part is.
	At, PartAt repograph.Ref
	Need       Need
	Form       Form
	// MayCreate is set when the user's own chart, operator or installer may be what creates the target.
	MayCreate bool
}

// Need says what happens to an object when what it names is missing.
type Need int

// The degrees of need.
const (
	// Required means that the object can't be applied, or does not work.
	Required Need = iota
	// Expected means that it may still work, as a pod does without its pull secret if the image is public.
	Expected
	// Optional means that the manifest allows for it.
	Optional
)

// Form says how a use is written, and so how sure it is.
type Form int

// The forms of a use.
const (
	// Field is a field of a kind in the table.
	Field Form = iota
	// Placement is the object's own namespace, without which the API server refuses it.
	Placement
	// OwnerReference is one of repograph.Owner.References.
	OwnerReference
	// Convention is a usual key, such as existingSecret, in Helm values or in a kind that the table lacks.
	Convention
	// DNSName is a host such as db.shop.svc.
	DNSName
	// ShortHost is a host such as db or db.shop, which need not be a Service at all.
	ShortHost
)

// Provision is an object that the cluster gets because another is applied.
type Provision struct {
	// ID may hold unknown values where the name is not known in full.
	ID repograph.ID
	// By is the object itself, or the one for which an operator creates it.
	By *repograph.Object
	// Parts are its keys, ports or listeners. They are nil where git does not show them all.
	Parts []string
	// Leftover is what remains of it once By no longer asks for it.
	Leftover Leftover

	// reaches is set for what is copied into many namespaces.
	reaches func(namespace) bool
	// copyOf is set for a stub that a replicator fills from another object.
	copyOf repograph.ID
	// amends is set for what only adds keys to an object that something else must create.
	amends bool
}

// Leftover is what remains of an object that an operator is no longer asked for.
type Leftover int

// The kinds of leftover.
const (
	// Nothing means that the object is deleted.
	Nothing Leftover = iota
	// Stale means that it stays, and nothing renews it.
	Stale
	// Intact means that it stays as good as before.
	Intact
)

// Direct reports whether git holds the object itself.
func (p Provision) Direct() bool { return p.By.ID == p.ID }

// Has reports whether the object has, or may have, a key, port or listener.
func (p Provision) Has(part string) bool {
	if part == "" || p.Parts == nil {
		return true
	}
	return slices.ContainsFunc(p.Parts, func(known string) bool { return unknown.MayEqual(known, part) })
}

// PartName returns what the parts of a kind are called.
func PartName(kind repograph.GroupKind) string {
	switch kind {
	case Service:
		return "port"
	case Gateway:
		return "listener"
	}
	return "key"
}
