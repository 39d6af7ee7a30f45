package repograph

import (
	"iter"
	"slices"
	"strings"
)

// Change is two revisions and what the controllers do on the way from one to the other.
type Change struct {
	// Base is empty, not nil, where there is no base.
	Base, Head *Graph
	// Fates has an entry for each base object that changes owner, leaves git or is lost on the way.
	Fates Fates
	// Files are the paths that differ, sorted.
	Files []FileChange
	// Mentions are the names and paths in head's text that point at something that is gone.
	Mentions []Mention
	// Unlisted are the added manifests and folders that nothing reads, where a kustomization file lists their siblings.
	Unlisted []UnlistedFile
	// Postponed has the objects whose edit, creation or deletion does not come with the merge, and what each waits for.
	Postponed map[ID]Assumption
	// Late has the objects whose edit, creation or deletion does not come with the merge if a race goes that way.
	Late map[ID]Lag
	// Woken has the owners that get to run what was held back at base, by a suspension or for want of a new chart version.
	Woken map[ID]bool
	// Reverts has the objects whose immutable fields go back to what they were before a recent commit.
	Reverts map[ID]Commit
	// Reinstalls has the owners of head whose chart is installed anew on the way.
	Reinstalls map[ID]Reinstall
	// Stalled has the owners that would work in a new cluster, and fail on what is live: a root that can't apply its
	// own new spec, or a release that may not take an object over.
	Stalled map[ID]Failure
	// Waiting has the owners that wait for a suspended one.
	Waiting []Remark
	// Unconfirmed has the owners whose runs wait until a person agrees to a deletion, of an object that stays or is lost in another way.
	Unconfirmed []Remark
	// Lockouts has the roots that are sent to a URL or ref from which they may fetch nothing.
	Lockouts []Lockout
	// Ineffective are the edits that will not reach the cluster.
	Ineffective []Remark
	Coverage    Coverage
	// Alone holds the builds around the changed files that no known owner reads, or is nil if there are none.
	// Each has a cluster of its own and a root of the type Build. It has no fates.
	Alone *Change
}

// Lag says why a step may not come with the merge.
type Lag struct {
	Why string
	// Until is the event that it then waits for. It is empty if it only takes another sync.
	Until Assumption
}

// FileChange is one path that differs between base and head.
type FileChange struct {
	Path           string
	Added, Deleted bool
}

// UnlistedFile is a manifest that a kustomization file leaves out.
type UnlistedFile struct {
	Path, Kustomization string
	// Dir is set if the whole directory is new. Path is then the file that stands for it.
	Dir string
}

// Touches reports whether the change adds, edits or deletes a file.
func (c *Change) Touches(path string) bool {
	_, found := slices.BinarySearchFunc(c.Files, path, func(f FileChange, path string) int {
		return strings.Compare(f.Path, path)
	})
	return found
}

// Alters reports whether an owner's manifest, chart, files or objects differ between base and head.
func (c *Change) Alters(before, after *Owner) bool {
	return !before.Object.Manifest.Equal(after.Object.Manifest) || before.ChartVersion != after.ChartVersion ||
		slices.ContainsFunc(after.Inputs, c.Touches) || !SameObjects(before, after)
}

// KeepsOldChart reports whether the change edits an owner's chart in git, and Flux does not package it again.
func (c *Change) KeepsOldChart(before, after *Owner) bool {
	if !before.WaitsForVersion || !after.WaitsForVersion || !before.Complete() || !after.Complete() {
		return false
	}
	if before.Chart != after.Chart || before.ChartVersion != after.ChartVersion || !slices.Equal(before.Paths, after.Paths) {
		return false
	}
	isEdited := func(file string) bool { return c.Touches(file) && !strings.HasSuffix(file, ".md") }
	return slices.ContainsFunc(slices.Concat(before.Inputs, after.Inputs), isEdited) && !SameObjects(before, after)
}

// SameObjects reports whether two owners apply the same objects.
func SameObjects(a, b *Owner) bool {
	return slices.EqualFunc(a.Objects, b.Objects, func(a, b *Object) bool { return a.ID == b.ID && a.Manifest.Equal(b.Manifest) })
}

// FailureOf returns why a head owner fails after this change, or nil. That can depend on what is deployed:
// a new release is installed, and one that the change alters is upgraded.
func (c *Change) FailureOf(owner *Owner) *Failure {
	stall, isStalled := c.Stalled[owner.ID]
	switch before := c.Base.Owner(owner.ID); {
	case owner.Failure != nil:
		return owner.Failure
	case isStalled:
		return &stall
	case before == nil:
		return owner.InstallFailure
	case owner.UpgradeFailure != nil && c.Alters(before, owner):
		return owner.UpgradeFailure
	}
	return nil
}

// Updates yields each object that is in both revisions with different content, base first.
func (c *Change) Updates() iter.Seq2[*Object, *Object] {
	return func(yield func(before, after *Object) bool) {
		for after := range c.Head.Objects() {
			copies := c.Base.Copies(after.ID)
			if len(copies) == 0 || slices.ContainsFunc(copies, func(o *Object) bool { return o.Manifest.Equal(after.Manifest) }) {
				continue
			}
			if !yield(copies[0], after) {
				return
			}
		}
	}
}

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
	// FailsIfItStays is set for an owner that MayStay or MayKeepSpec, and whose base spec can't build from the head files.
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
