// Package outcome holds what real controllers did with a commit, and the file in which that is recorded.
package outcome

import (
	"fmt"
	"slices"
	"strings"
)

// Order says which owners see a new commit first.
// For Flux it orders the sources, since a source wakes all of its users at once.
type Order string

// The orders.
const (
	// Together stands for a webhook: all see it at once.
	Together Order = "together"
	// Down stands for polling that reaches parents first, and siblings by name.
	Down Order = "down"
	// Up is the reverse of Down.
	Up Order = "up"
)

// ID names an object as gitopsvet does: Kind/namespace/name.
type ID string

// Kind returns the object's kind.
func (id ID) Kind() string {
	kind, _, _ := strings.Cut(string(id), "/")
	return kind
}

// Outcome is the difference that one commit made to a cluster, once the controllers had come to rest. Hooks are left out.
type Outcome struct {
	// Kept objects have the same UID and content as before. Changed ones have the same UID, and another spec or data.
	Kept    []ID `json:"kept,omitempty"`
	Changed []ID `json:"changed,omitempty"`
	Created []ID `json:"created,omitempty"`
	// Deleted objects are gone. Recreated ones have another UID.
	Deleted   []ID `json:"deleted,omitempty"`
	Recreated []ID `json:"recreated,omitempty"`
	// Troubles are the failures and hangs that last. TroubledBefore holds the objects that had one before the commit.
	Troubles       []Trouble `json:"troubles,omitempty"`
	TroubledBefore []ID      `json:"troubledBefore,omitempty"`
	// Shared objects are applied by more than one owner.
	Shared []ID `json:"shared,omitempty"`
	// Suspended holds the owners that are suspended.
	Suspended []ID `json:"suspended,omitempty"`
}

// Trouble is an owner that fails, or an object whose sync or deletion does not end.
type Trouble struct {
	Object  ID     `json:"object"`
	Hangs   bool   `json:"hangs,omitempty"`
	Message string `json:"message"`
	// Involves holds the objects that the owner applies, and the ApplicationSet that made it.
	Involves []ID `json:"involves,omitempty"`
	// WaitsFor holds the objects on which it waits, if waiting is all that is wrong with it.
	WaitsFor []ID `json:"waitsFor,omitempty"`
}

// Lost returns the objects whose UID is gone.
func (o *Outcome) Lost() []ID { return slices.Concat(o.Deleted, o.Recreated) }

// Survived reports whether an object existed before the commit, and still has its UID.
func (o *Outcome) Survived(id ID) bool {
	return slices.Contains(o.Kept, id) || slices.Contains(o.Changed, id)
}

// Exists reports whether an object is in the cluster at the end.
func (o *Outcome) Exists(id ID) bool {
	return o.Survived(id) || slices.Contains(o.Created, id) || slices.Contains(o.Recreated, id)
}

// Trouble returns the trouble of an object, or nil.
func (o *Outcome) Trouble(id ID) *Trouble {
	for i := range o.Troubles {
		if o.Troubles[i].Object == id {
			return &o.Troubles[i]
		}
	}
	return nil
}

// Summary says in one line what was lost and what is in trouble.
func (o *Outcome) Summary() string {
	var parts []string
	for _, id := range o.Deleted {
		parts = append(parts, string(id)+" deleted")
	}
	for _, id := range o.Recreated {
		parts = append(parts, string(id)+" deleted and created again")
	}
	for _, trouble := range o.Troubles {
		parts = append(parts, trouble.String())
	}
	if parts == nil {
		return "nothing deleted, nothing failed"
	}
	return strings.Join(parts, "; ")
}

func (t Trouble) String() string {
	if t.Hangs {
		return fmt.Sprintf("%s hangs (%s)", t.Object, t.Message)
	}
	return fmt.Sprintf("%s fails (%s)", t.Object, t.Message)
}
