package diff

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/apiserver"
	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// action is what happens to an object. A plan lists them in this order.
type action int

const (
	remove action = iota
	replace
	// refuse is an update that the API server rejects.
	refuse
	orphan
	move
	update
	// rerun is a hook that is created anew, as on each sync or upgrade.
	rerun
	create
	// ignore is an edit that the controller does not apply.
	ignore
	// unknown is an object that only one revision could render.
	unknown
)

// step is what happens to one object.
type step struct {
	action action
	id     repograph.ID
	// before and after are the object at base and at head. Either may be nil.
	before, after *repograph.Object
	// fate is nil where the object is only created or updated.
	fate *repograph.Fate
	// cause is the step that brings this one about.
	cause *step
	// predecessor and successor link the two steps of an object whose generated name changes.
	predecessor, successor *step
	// immutable is set when a field can't be updated in place.
	immutable *apiserver.Refusal
	// reason explains an action that no fate decides.
	reason string
	// late says why the step may not come with the merge.
	late string
	// compare returns the object's edits. They are worked out on the first call.
	compare func() *comparison
}

// object returns the object at head, or else at base.
func (s *step) object() *repograph.Object { return cmp.Or(s.after, s.before) }

// old returns what the object at head is compared with, or nil.
func (s *step) old() *repograph.Object {
	if s.predecessor != nil {
		return s.predecessor.before
	}
	return s.before
}

func (s *step) moves() bool {
	from, to := ownerOf(s.before), ownerOf(s.after)
	return s.fate != nil && from != nil && to != nil && from.ID != to.ID
}

// mayStay reports whether the object is deleted for good in some orders of the controllers, and stays in others.
func (s *step) mayStay() bool {
	return s.fate != nil && s.fate.Outcome == repograph.Deleted && !s.fate.IsCertain()
}

// isHook reports whether the object is created anew on each run, as its author intends.
func (s *step) isHook() bool {
	object := s.object()
	return object.Handling.Order.Phase != repograph.DuringSync || len(helm.Hooks(object.Manifest)) > 0 ||
		object.Handling.Update == repograph.Replaced || object.Handling.Update == repograph.ReplacedOnSuccess
}

func ownerOf(object *repograph.Object) *repograph.Owner {
	if object == nil {
		return nil
	}
	return object.Owner
}

// stepsOf returns one step for each object that a change affects.
func stepsOf(change *repograph.Change) []*step {
	var steps []*step
	byID := map[repograph.ID]*step{}
	add := func(s *step) {
		if s != nil && byID[s.id] == nil {
			byID[s.id] = s
			steps = append(steps, s)
		}
	}
	// An object that two owners apply can have two fates, and the worse one counts.
	fates := slices.Clone(change.Fates)
	slices.SortStableFunc(fates, func(a, b *repograph.Fate) int { return cmp.Compare(b.Outcome, a.Outcome) })
	for _, fate := range fates {
		add(stepOfFate(change, fate))
	}
	for before, after := range change.Updates() {
		s := &step{action: update, id: after.ID, before: before, after: after}
		s.decideUpdate(change)
		add(s)
	}
	for after := range change.Head.Objects() {
		if change.Base.Object(after.ID) == nil {
			add(stepOfArrival(change.Base, after))
		}
	}
	for before := range change.Base.Objects() {
		if change.Head.Object(before.ID) == nil {
			add(&step{action: ignore, id: before.ID, before: before, reason: "it was never applied"})
		}
	}
	for _, s := range stepsOfRoots(change) {
		add(s)
	}
	for _, s := range steps {
		s.postpone(change)
		if s.action < ignore && s.action != refuse && s.action != orphan {
			s.late = change.Late[s.id].Why
		}
	}
	for _, s := range steps {
		s.link(byID)
	}
	pairGeneratedNames(change.Head, steps)
	return steps
}

// stepOfFate returns nil for a fate that leaves the object where it is.
func stepOfFate(change *repograph.Change, fate *repograph.Fate) *step {
	s := &step{id: fate.Object.ID, before: fate.Object, after: fate.Next, fate: fate, reason: fate.Refusal.Message}
	switch outcome := fate.Outcome; {
	case outcome == repograph.Deleted || outcome == repograph.Stuck:
		s.action = remove
	case outcome.Lost():
		s.action = replace
	case outcome == repograph.Orphaned && s.before.Handling.Apply == repograph.NeverApplied && s.isHook():
		s.action, s.fate, s.reason = ignore, nil, "this hook never ran"
	case outcome == repograph.Orphaned:
		s.action = orphan
	case s.moves():
		s.action = move
		if !s.before.Manifest.Equal(s.after.Manifest) {
			s.decideUpdate(change)
		}
	case outcome == repograph.Unknown && s.after == nil:
		s.action = unknown
	default:
		return nil
	}
	return s
}

// postpone takes the action out of a step that does not come with the merge.
func (s *step) postpone(change *repograph.Change) {
	until, isPostponed := change.Postponed[s.id]
	if !isPostponed || s.action == unknown {
		return
	}
	s.reason = "nothing happens to it until " + until.Message
	if s.action != orphan {
		s.action, s.fate = ignore, nil
	}
}

// decideUpdate sets the action of an edit that does not simply reach the live object.
func (s *step) decideUpdate(change *repograph.Change) {
	was, is := s.before.Handling, s.after.Handling
	// The controllers also read a force marker from the live object.
	forced := is.Update == repograph.Forced || is.Update == repograph.Patched && was.Update == repograph.Forced
	switch {
	case is.Apply == repograph.NeverApplied || is.Update == repograph.Skipped:
		if s.action != move {
			s.action, s.reason = ignore, whyIgnored(s)
		}
	case is.Update == repograph.Refused:
		s.action, s.reason = refuse, is.Why.Message
	case is.Update == repograph.Replaced || is.Update == repograph.ReplacedOnSuccess:
		s.action, s.reason = rerun, "a hook, created anew on each run"
		if change.Base.HoldsData(s.id.GroupKind()) {
			s.action = replace
		}
	case s.after.Manifest.NameVaries:
		s.reason = "it gets a new name on each run"
	default:
		s.decideImmutable(change, forced)
	}
}

func (s *step) decideImmutable(change *repograph.Change, forced bool) {
	s.immutable = apiserver.ImmutableChange(change, s.before, s.after)
	_, reverts := change.Reverts[s.id]
	switch {
	case s.immutable == nil:
		if apiserver.UnexpandableClass(change.Head, s.before, s.after) != nil {
			s.action, s.reason = refuse, "its storage class does not allow it to grow"
		}
	case forced:
		s.action, s.reason = replace, "deleted, then created again: "+s.immutable.String()+", and force is on"
	case s.before.Handling.Update == repograph.Replaced || s.before.Handling.Update == repograph.ReplacedOnSuccess:
		s.immutable = nil // it was a hook, which may be gone by now
	case reverts:
		s.action, s.reason = refuse, s.immutable.String()+"; this passes if the edit that it reverts never applied"
	case apiserver.JobExpires(s.before):
		s.action, s.reason = refuse, s.immutable.String()+", so it fails until the old Job expires"
	default:
		s.action, s.reason = refuse, s.immutable.String()
	}
}

func whyIgnored(s *step) string {
	if s.isHook() {
		return cmp.Or(s.after.Handling.Why.Message, "this hook never runs")
	}
	return cmp.Or(s.after.Handling.Why.Message, "its controller does not apply it")
}

// stepOfArrival tells a new object from one that a gap or a failed render may have hidden at base.
func stepOfArrival(base *repograph.Graph, object *repograph.Object) *step {
	s := &step{action: create, id: object.ID, after: object}
	if base.MayHide(object) {
		s.action = unknown
		return s
	}
	handling := object.Handling
	// An upgrade does not run the hooks of an install.
	missesItsRun := s.isHook() && handling.Update == repograph.Skipped && base.Owner(object.Owner.ID) != nil
	switch {
	case handling.Apply == repograph.NeverApplied || missesItsRun:
		s.action, s.reason = ignore, whyIgnored(s)
	case handling.Order.Phase == repograph.OutsideSync:
		s.action, s.reason = ignore, "a sync that succeeds does not run this hook"
	case handling.Update == repograph.Refused && !handling.CreatedOnce:
		s.action, s.reason = refuse, handling.Why.Message
	}
	return s
}

// stepsOfRoots returns the edits to the roots that git declares and that no owner applies.
func stepsOfRoots(change *repograph.Change) []*step {
	const reason = "a root, applied from outside the repository"
	isDeclared := func(owner *repograph.Owner) bool {
		return owner.Parent() == nil && !owner.Assumed && owner.Object.Manifest.Origin.Path != ""
	}
	var steps []*step
	for _, owner := range change.Head.Owners {
		if !isDeclared(owner) || len(change.Head.Copies(owner.ID)) > 0 {
			continue
		}
		s := &step{action: update, id: owner.ID, before: change.Base.Object(owner.ID), after: owner.Object, reason: reason}
		if s.before == nil {
			s.action = create
		}
		if s.before == nil || !s.before.Manifest.Equal(s.after.Manifest) {
			steps = append(steps, s)
		}
	}
	for _, owner := range change.Base.Owners {
		if isDeclared(owner) && change.Head.Object(owner.ID) == nil {
			steps = append(steps, &step{action: orphan, id: owner.ID, before: owner.Object, reason: reason})
		}
	}
	return steps
}

// link sets the step that brings this one about, if there is one.
func (s *step) link(byID map[repograph.ID]*step) {
	var cause *step
	var ofOwner *step
	if owner := s.object().Owner; owner != nil {
		ofOwner = byID[cmp.Or(ownerOf(s.before), owner).ID]
	}
	switch {
	case s.fate != nil && s.fate.Cause != nil:
		cause = byID[s.fate.Cause.Object.ID]
	case ofOwner == nil:
	case s.action == create && ofOwner.action == create:
		cause = ofOwner
	case s.leaves() && ofOwner.leaves():
		cause = ofOwner
	}
	for above := cause; above != nil; above = above.cause {
		if above == s { // an owner that applies itself, or the Namespace that it lives in
			return
		}
	}
	s.cause = cause
}

// leaves reports whether a fate deletes the live object or leaves it with no owner.
func (s *step) leaves() bool {
	return s.action == remove || s.action == orphan || s.action == replace && s.fate != nil && s.fate.Outcome.Lost()
}
