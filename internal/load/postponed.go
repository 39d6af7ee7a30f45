package load

import (
	"maps"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// delay is the reason for which an owner does not run what head gives it.
type delay struct {
	// running is what it runs right after the merge. It is nil for a new owner that is not created yet.
	running *repograph.Owner
	until   repograph.Assumption
}

// findDelays finds the owners that are suspended or wait for one that is, or that do not get their new spec, files or
// chart. It notes in the change which objects wait for them.
func (d *decider) findDelays() {
	d.delays, d.change.Postponed = map[repograph.ID]delay{}, map[repograph.ID]repograph.Assumption{}
	d.change.Woken, d.change.Idle = map[repograph.ID]bool{}, map[repograph.ID]repograph.Assumption{}
	for _, after := range d.change.Head.Owners { // parents first, since they hold back their children's specs
		before := d.change.Base.Owner(after.ID)
		if holder := holderOf(d.Controllers, d.change.Head, after); holder != nil {
			d.change.Idle[after.ID] = awaitingResume(holder.ID)
		}
		if found, isDelayed := d.delayOf(before, after); isDelayed {
			d.delays[after.ID] = found
			d.postpone(before, after, found)
		} else if before != nil && d.wakes(before, after) {
			d.change.Woken[after.ID] = true
		}
	}
}

func (d *decider) wakes(before, after *repograph.Owner) bool {
	if holderOf(d.Controllers, d.change.Base, before) != nil {
		return holderOf(d.Controllers, d.change.Head, after) == nil
	}
	if hasSuspendedSource(before) {
		return !keepsOldFiles(before, after)
	}
	return before.WaitsForVersion && before.Failure != nil && before.ChartVersion != after.ChartVersion
}

func (d *decider) delayOf(before, after *repograph.Owner) (delay, bool) {
	until, lacksNewSpec := d.change.Postponed[after.ID]
	holder := holderOf(d.Controllers, d.change.Head, after)
	switch {
	case lacksNewSpec && before == nil:
		return delay{nil, until}, true
	case lacksNewSpec && holderOf(d.Controllers, d.change.Base, before) != nil:
		return delay{before, until}, true
	case lacksNewSpec:
		return delay{d.staleOf(before)().Owner, until}, true
	case holder != nil && (before == nil || holderOf(d.Controllers, d.change.Base, before) != nil) && d.staysSuspended(holder):
		return delay{before, awaitingResume(holder.ID)}, true
	case keepsOldFiles(before, after):
		return delay{d.renderAtBase(after), awaitingResume(after.SuspendedSource)}, true
	case before != nil && d.change.KeepsOldChart(before, after):
		until = awaiting(after.ID, "gets a new version of its chart", "the version in Chart.yaml stays the same")
		return delay{d.renderAtBase(after), until}, true
	}
	return delay{}, false
}

// holderOf returns the suspended owner that keeps an owner from running: itself, or one that it waits for. Otherwise it returns nil.
func holderOf(controllers controller.All, g *repograph.Graph, owner *repograph.Owner) *repograph.Owner {
	if owner == nil || owner.Suspended {
		return owner
	}
	if sequencer, ok := controllers.For(owner.ID.GroupKind()).(controller.Sequencer); ok {
		return sequencer.HeldBy(g, owner)
	}
	return nil
}

// staysSuspended reports whether a suspended head owner has no chance to run head first.
func (d *decider) staysSuspended(owner *repograph.Owner) bool {
	before := d.change.Base.Owner(owner.ID)
	return before == nil || before.Suspended
}

// hasSuspendedSource reports whether an owner's source fetches no new commit. The owner may be nil.
func hasSuspendedSource(owner *repograph.Owner) bool {
	return owner != nil && owner.SuspendedSource != repograph.ID{}
}

// keepsOldFiles reports whether an owner reads the same suspended source in both revisions.
func keepsOldFiles(before, after *repograph.Owner) bool {
	return hasSuspendedSource(before) && after != nil && after.SuspendedSource == before.SuspendedSource
}

func awaitingResume(suspended repograph.ID) repograph.Assumption {
	return awaiting(suspended, "is resumed", "it is suspended")
}

func awaiting(id repograph.ID, event, evidence string) repograph.Assumption {
	return repograph.Assumption{Kind: repograph.AssumedSetting, Subject: id.String(), Message: id.Title() + " " + event, Evidence: evidence}
}

// postpone notes the objects of an owner that head changes, and that stay as they are for now.
func (d *decider) postpone(before, after *repograph.Owner, found delay) {
	live, running, wanted := manifestsOf(before), manifestsOf(found.running), manifestsOf(after)
	isSame := func(a, b *repograph.Manifest) bool { return a == b || a != nil && b != nil && a.Equal(b) }
	for _, id := range slices.AppendSeq(slices.Collect(maps.Keys(live)), maps.Keys(wanted)) {
		if isSame(live[id], running[id]) && !isSame(live[id], wanted[id]) && !d.isAppliedByAnother(id, after) {
			d.change.Postponed[id] = found.until
		}
	}
}

// isAppliedByAnother reports whether an object also has an owner at head that is not known to be delayed.
func (d *decider) isAppliedByAnother(id repograph.ID, owner *repograph.Owner) bool {
	return slices.ContainsFunc(d.change.Head.Copies(id), func(object *repograph.Object) bool {
		_, isDelayed := d.delays[object.Owner.ID]
		return object.Owner != owner && !isDelayed
	})
}

// manifestsOf returns what an owner applies. The owner may be nil.
func manifestsOf(owner *repograph.Owner) map[repograph.ID]*repograph.Manifest {
	manifests := map[repograph.ID]*repograph.Manifest{}
	if owner != nil {
		for _, object := range owner.Objects {
			manifests[object.ID] = object.Manifest
		}
	}
	return manifests
}

// reconcilePostponed lets the fates have the last word: a loss that waits is postponed, and one that does not is not.
func (d *decider) reconcilePostponed() {
	for _, fate := range d.change.Fates {
		switch until, waits := d.waiting[fate]; {
		case waits:
			d.change.Postponed[fate.Object.ID] = until
		case fate.Outcome.Lost():
			delete(d.change.Postponed, fate.Object.ID)
		}
	}
}
