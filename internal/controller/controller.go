// Package controller is the contract between the loader and the packages that know a controller.
package controller

import (
	"cmp"
	"context"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Controller knows what one engine renders, and what it does to an object when that changes.
// One value serves every revision, from several goroutines.
type Controller interface {
	Engine() repograph.Engine
	// SourceUses returns each place where the files, as they are written, name a source.
	SourceUses(rev *Revision) []SourceUse
	// Offer returns what may be a root, starting with the roots that the user declared.
	Offer(rev *Revision, declared []DeclaredRoot) Offer
	// Owns reports whether objects of a type are owners of this engine.
	Owns(repograph.GroupKind) bool
	// Render returns what an owner applies. Of the owner it reads only the ID, Object and Assumed, and of those
	// above it also the Objects. It changes nothing.
	Render(ctx context.Context, rev *Revision, live Live, owner *repograph.Owner) Output
	// Decide says what an owner does to one of its base objects.
	Decide(Handover) Verdict
	// Review adds what it has to say about a finished graph. Deletion tells what deleting an object would take.
	Review(g *repograph.Graph, review *repograph.Review, deletion func(*repograph.Object) repograph.Fates)
}

// All is the controllers of a run.
type All []Controller

// For returns the controller of a type of owner, or nil for any other type.
func (all All) For(kind repograph.GroupKind) Controller {
	for _, c := range all {
		if c.Owns(kind) {
			return c
		}
	}
	return nil
}

// Live finds the objects that a render would read from the cluster. The loader repeats a
// walk until the answers no longer change, so they don't depend on the order of the walk.
type Live interface {
	Find(repograph.ID) *repograph.Manifest
	OfKind(cluster string, kind repograph.GroupKind) []*repograph.Manifest
	// IsPruned reports whether the change itself deletes an object, which is then absent and not just unseen.
	IsPruned(repograph.ID) bool
	// Deployed returns base and its objects, for a render of head that builds on what is deployed. Otherwise both are nil.
	Deployed() (*Revision, Live)
	// Import returns what has been imported of a cluster. Without an import, it is empty.
	Import(cluster string) *repograph.Import
}

// Output is a build and how its manifests are applied.
type Output struct {
	memo.Build
	// Owner holds what the render learns about the owner itself, such as Prunes, Guard and References.
	// The loader fills in the owner's identity, its objects, and the fields that Build has.
	Owner repograph.Owner
	// Cluster is where the objects go. Empty means the owner's own cluster.
	Cluster string
	// ReachesAnyCluster is set where what can't be rendered may end up in any cluster.
	ReachesAnyCluster bool
	// Namespace is given to namespaced objects that have none.
	Namespace string
	// Handle says how the controller treats one object. The loader calls it for each, once the
	// object has its ID and Owner.
	Handle func(*repograph.Object) repograph.Handling
	// UnusedValues is nil for an owner that renders no chart.
	UnusedValues ValuesProbe
}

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
	// Current is the Successor's rendering, or nil.
	Current *Rendering
	// Runs is set when the change makes the owner sync or upgrade.
	Runs bool
}

// Stays reports whether the same owner renders the object at head.
func (h Handover) Stays() bool { return h.Next != nil && h.Next.Owner == h.Successor }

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

// Worst returns the verdict with the most harmful action. Of equals, it returns the first.
func Worst(verdicts ...Verdict) Verdict {
	return slices.MaxFunc(verdicts, func(a, b Verdict) int { return cmp.Compare(a.Action, b.Action) })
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
	DecideTaken(Handover) Verdict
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
