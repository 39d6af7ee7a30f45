package repograph

import (
	"iter"
	"slices"
)

// Outcome is what becomes of a live object.
type Outcome int

// The outcomes, from harmless to harmful.
const (
	// Kept means that it stays, perhaps under another owner.
	Kept Outcome = iota
	// Unknown means that a gap or a failed render hides the answer.
	Unknown
	// Orphaned means that it stays in the cluster and nothing in git owns it.
	Orphaned
	// Stuck means that its deletion starts and never ends.
	Stuck
	// Raced means that head has it, and it is deleted on the way if the controllers run in one order.
	Raced
	// Recreated means that head has it, and it is deleted on the way.
	Recreated
	// Deleted means that it is gone for good.
	Deleted
)

// Lost reports whether the live object is, or can be, deleted.
func (o Outcome) Lost() bool { return o >= Raced }

// Fate is what becomes of one base object.
type Fate struct {
	// Object is the object at base, and Next the same one at head, or nil.
	Object, Next *Object
	Outcome      Outcome
	// Cause is set in a cascade: the owner, Namespace or CRD whose deletion reaches this object.
	// It was decided first, so a chain of causes ends, though it may name an object twice.
	Cause *Fate
	Why   []Evidence
	// TakenBy is set where another owner than the object's own deletes it, after taking it over on the way.
	TakenBy *Owner
	// Guard would save the object if it were live. Remedy says, in the controller's terms, what to merge first.
	Guard  Annotation
	Remedy string
	// RestsOn is set for a loss that comes only if something else is so, as when a suspended owner is resumed.
	RestsOn Assumption
	// Controller is set when the object is the controller itself.
	Controller bool
	// Loses says what goes with the object. It is set last, once every outcome is final.
	Loses LossKind
	// Retained is set for a deleted claim, volume, database or bucket whose data outlives it.
	Retained bool
	// TakesUnknown is set for an owner whose deletion takes its objects along, if some of those could not be rendered.
	TakesUnknown bool
	// SparesObjects is set for an owner whose deletion leaves its objects where they are.
	SparesObjects bool
	// ByOwnRun is set when its owner deletes it and creates it again as a part of a sync or upgrade.
	ByOwnRun bool
	// Refusal is set when force or a remediation does that. It points at the edit that the API server refuses.
	Refusal Evidence
	// MayStay is set when it is Deleted only if the controllers run in one order.
	MayStay bool
	// MayKeepSpec is set when it moves, and a race can leave it as it is at base for good.
	MayKeepSpec bool
	// FailsIfItStays is set for an owner that can run on with its base spec, which can't build from the head files.
	FailsIfItStays *Failure
	// Contested is set when it moves, and its new owner refuses to take it over or its old one does not let go.
	Contested bool
	// MayEnd is set for a deletion that is Stuck only until a person agrees, or only if it loses a race.
	MayEnd bool
	// HoldsUp has, for a deletion that is Stuck, the owners that wait for its end.
	HoldsUp []ID
}

// SetLost gives the outcome of an object that is deleted: in every order of the controllers, or only in some.
// It goes by Next and Cause.
func (f *Fate) SetLost(inEveryOrder bool) {
	switch {
	case f.Next == nil:
		f.Outcome, f.MayStay = Deleted, !inEveryOrder
	case inEveryOrder && (f.Cause == nil || f.Cause.IsCertain()):
		f.Outcome = Recreated
	default:
		f.Outcome = Raced
	}
}

// First returns the fate that starts the cascade.
func (f *Fate) First() *Fate {
	for f.Cause != nil {
		f = f.Cause
	}
	return f
}

// Fates is a list of fates, causes before their effects.
type Fates []*Fate

// With keeps the fates that have one of the outcomes.
func (fs Fates) With(outcomes ...Outcome) Fates {
	return fs.Where(func(f *Fate) bool { return slices.Contains(outcomes, f.Outcome) })
}

// Where keeps the fates that pass a test.
func (fs Fates) Where(keep func(*Fate) bool) Fates {
	var kept Fates
	for _, fate := range fs {
		if keep(fate) {
			kept = append(kept, fate)
		}
	}
	return kept
}

// Of finds an object's fate, or gives nil.
func (fs Fates) Of(id ID) *Fate {
	for _, fate := range fs {
		if fate.Object.ID == id {
			return fate
		}
	}
	return nil
}

// IDs returns the objects' identities.
func (fs Fates) IDs() []ID {
	ids := make([]ID, len(fs))
	for i, fate := range fs {
		ids[i] = fate.Object.ID
	}
	return ids
}

// Moves reports whether head has the object and it is lost on the way, by its own move or its owner's.
// What goes down with a Namespace or CRD that is gone for good does not move.
func (f *Fate) Moves() bool {
	for cause := f.Cause; cause != nil; cause = cause.Cause {
		if cause.Outcome == Deleted && cause.Object.Owns == nil {
			return false
		}
	}
	return (f.Outcome == Raced || f.Outcome == Recreated) && !f.First().ByOwnRun
}

// Evidence returns the reasons for a fate, from those of its first cause down to its own.
func (f *Fate) Evidence() []Evidence {
	if f.Cause == nil {
		return slices.Clone(f.Why)
	}
	return append(f.Cause.Evidence(), f.Why...)
}

// cause names what starts a cascade, without its cluster: an owner that is deleted, or objects
// leaving one owner for another, or for none.
func (f *Fate) cause() string {
	first := f.First()
	switch {
	case first.Next != nil:
		return first.Object.Owner.ID.String() + " to " + first.Next.Owner.ID.String()
	case first.Object.Owns != nil:
		return first.Object.ID.String()
	}
	return "from " + first.Object.Owner.ID.String()
}

// ByCause yields the fates of each cause in each cluster, with a name for the cause that is the same in all clusters.
func (fs Fates) ByCause() iter.Seq2[string, Fates] {
	type key struct{ cluster, cause string }
	return func(yield func(string, Fates) bool) {
		var order []key
		groups := map[key]Fates{}
		for _, fate := range fs {
			k := key{fate.First().Object.ID.Cluster, fate.cause()}
			if groups[k] == nil {
				order = append(order, k)
			}
			groups[k] = append(groups[k], fate)
		}
		for _, k := range order {
			if !yield(k.cause, groups[k]) {
				return
			}
		}
	}
}

// IsCertain reports whether the object is deleted in whatever order the controllers run.
func (f *Fate) IsCertain() bool {
	for cause := f; cause != nil; cause = cause.Cause {
		if cause.Outcome != Deleted && cause.Outcome != Recreated || cause.MayStay {
			return false
		}
	}
	return true
}
