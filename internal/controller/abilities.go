package controller

import "github.com/gitopsvet/gitopsvet/repograph"

// This file has what only some controllers can answer. The loader asks those that implement it.

// EditReviewer is a Controller that can tell which edits it will not bring to the cluster.
type EditReviewer interface {
	IneffectiveEdits(*repograph.Change) []repograph.Remark
}

// Hanger is a Controller whose owners can hang while they are deleted.
type Hanger interface {
	// Hangs says why the deletion of a base owner does not end, or returns nil.
	// The fates are those of all objects, as if nothing hung. Stale is as in a Handover.
	Hangs(change *repograph.Change, owner *repograph.Owner, stale func() *Rendering) *Hang
}

// ObjectHanger is a Controller that puts finalizers on objects which are no owners.
type ObjectHanger interface {
	// ObjectHangs is Hangs for a base object of any such type.
	ObjectHangs(*repograph.Change, *repograph.Object) *Hang
}

// Hang is why a deletion does not end.
type Hang struct {
	Why    []repograph.Evidence
	Remedy string
	// MayEnd is set if it waits for a person, or hangs only after a race.
	MayEnd bool
	// HoldsUp is copied to the fate.
	HoldsUp []repograph.ID
}

// Confirmer is a Controller whose owners can wait for a person before they delete an object.
type Confirmer interface {
	// Unconfirmed finds the owners that wait, where no fate is Stuck or Contested to show it. The change has its fates.
	Unconfirmed(*repograph.Change) []repograph.Remark
}

// Reinstaller is a Controller that makes some changes to an owner by uninstalling it.
type Reinstaller interface {
	Reinstall(base, head *repograph.Graph, owner repograph.ID) (repograph.Reinstall, bool)
}

// Remediator is a Controller whose owners may delete objects after a run that fails.
type Remediator interface {
	// Remediation returns what a head owner does if the API server refuses one of its objects, or nil if it only tries again.
	Remediation(change *repograph.Change, live Live, owner *repograph.Owner) *Remediation
}

// Remediation is an owner's answer to a run that fails.
type Remediation struct {
	// Deletes holds objects of the head owner.
	Deletes []*repograph.Object
	// Forgets holds the base objects that the failed run was to delete, and of which no later run knows.
	Forgets []*repograph.Object
	// Why says what the owner does, and Remedy how to prevent it.
	Why    repograph.Evidence
	Remedy string
}

// Obstructed is a Controller whose owners can refuse to run because of a live object.
type Obstructed interface {
	// Obstacle returns why a head owner refuses, or nil. The change has its fates.
	Obstacle(*repograph.Change, *repograph.Owner) *repograph.Failure
}

// Sequencer is a Controller whose owners wait for each other.
type Sequencer interface {
	// HeldBy returns the suspended owner that keeps another from applying any new commit, or nil.
	HeldBy(*repograph.Graph, *repograph.Owner) *repograph.Owner
	// Stalls finds the owners that, after a change, wait for a suspended one. The change has its fates.
	Stalls(*repograph.Change) []repograph.Remark
}

// Laggard is a Controller whose owners may not run as soon as the cluster differs from git.
type Laggard interface {
	// Late returns the objects that a race can leave unlike head. The change has its fates.
	Late(*repograph.Change) map[repograph.ID]repograph.Lag
}

// Taker is a Controller whose owners take over any live object that they render.
type Taker interface {
	// DecideTaken is Decide for an object of another owner that only the Stale render gives. The question has it as that render does.
	// It reports false if the owner does not take the object.
	DecideTaken(Handover) (Verdict, bool)
}

// Follower is a Controller that can tell which git repositories an owner fetches.
type Follower interface {
	Upstreams(*repograph.Graph, *repograph.Owner) []Upstream
}

// Upstream is a git repository and the ref that an owner follows there, with the places where they are written.
type Upstream struct {
	URL, Ref     string
	URLAt, RefAt repograph.Ref
}

// MarkerReader is a Controller that can tell from an object alone how it would update it.
type MarkerReader interface {
	// IsNeverPatched reports whether the object asks to be replaced or left alone, so that no field of it is immutable.
	IsNeverPatched(*repograph.Manifest) bool
}

// SelfManaged is a Controller that can recognise its own workload.
type SelfManaged interface {
	IsController(*repograph.Object) bool
}

// Versioned is a Controller that can tell from git which MAJOR.MINOR of itself a cluster runs. It returns "" if it can't.
type Versioned interface {
	Version(rev *Revision, live Live, cluster string) string
}
