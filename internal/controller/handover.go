package controller

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// Handover is the question put to a controller about one base object. The loader asks when the
// object leaves its owner, when the owner is deleted or leaves git, and when the owner's manifest changes.
type Handover struct {
	Base, Head *repograph.Graph
	// Object is the object at base. Its Owner is the one that decides.
	Object *repograph.Object
	// Next is the object at head: under the same owner if that still renders it, else under another, else nil.
	Next *repograph.Object
	// Successor is the deciding owner as it runs after the merge. One that leaves git and stays in the cluster
	// runs the head files with its base spec. It is nil for an owner that is deleted for good.
	Successor *repograph.Owner
	// Namesake is the owner of that name at head, or nil. It is also set where the loader only asks
	// whether a deletion takes any object along, and gives no Successor.
	Namesake *repograph.Owner
	// OwnerFate is what becomes of the deciding owner's own object. It is Kept for a root that
	// stays, and Orphaned for one that leaves git.
	OwnerFate repograph.Outcome
	// Stale renders the owner's base manifest on the head files. It has no children.
	Stale func() *Rendering
	// StaleInHead is Stale in the cluster as head has it.
	StaleInHead func() *Rendering
	// Early renders the Namesake's manifest on the base files. It has no children.
	Early func() *Rendering
	// Interim returns the owner's own object as its parent gives it with the base spec on the head files, or nil.
	// That can be live by the time that the owner is deleted.
	Interim func() *repograph.Object
	// InterimRun renders that object on the head files. It must not be called if Interim gives nil.
	InterimRun func() *Rendering
	// EditedSettings has the ConfigMaps and Secrets that give the owner its variables or values, and that change together with its files.
	// Each is as head has it, or else as base does.
	EditedSettings []*repograph.Object
	// Current is the Successor's rendering, or nil.
	Current *Rendering
	// Runs is set when the change makes the owner sync or upgrade.
	Runs bool
}

// Stays reports whether the same owner renders the object at head.
func (h Handover) Stays() bool { return h.Next != nil && h.Next.Owner == h.Successor }

// Edited returns an object that differs between two graphs, as head has it or else as base does. Otherwise it returns nil.
func Edited(base, head *repograph.Graph, id repograph.ID) *repograph.Object {
	was, is := base.Object(id), head.Object(id)
	if was != nil && is != nil && was.Manifest.Equal(is.Manifest) {
		return nil
	}
	return cmp.Or(is, was)
}

// Action is what an owner does to a live object.
type Action int

// The actions. The loader words them as outcomes, by whether head still has the object.
const (
	// Leave does not delete it.
	Leave Action = iota
	// Unknown can't be told, because of a gap or a failed render.
	Unknown
	// Wait deletes it once a person agrees.
	Wait
	// Race deletes it if the controllers run in one order.
	Race
	// Delete deletes it.
	Delete
)

// Verdict is a controller's answer to a Handover.
type Verdict struct {
	Action Action
	// Why, Guard, Remedy and RestsOn are copied to the fate.
	Why     []repograph.Evidence
	Guard   repograph.Annotation
	Remedy  string
	RestsOn repograph.Assumption
	// Discards is set when head still renders the object, but the owner never applies it again.
	Discards bool
	// ByOwnRun, Contested and MayKeepSpec are copied to the fate.
	ByOwnRun, Contested, MayKeepSpec bool
}

// KeepGuard is the remedy where a change takes a guard off, and can do so before the deletion that it should stop.
const KeepGuard = "keep the guard in this change, and remove it in a later one"

// Worst returns the verdict with the most harmful action. Of equals, it returns the first.
func Worst(verdicts ...Verdict) Verdict {
	return slices.MaxFunc(verdicts, func(a, b Verdict) int { return cmp.Compare(a.Action, b.Action) })
}
