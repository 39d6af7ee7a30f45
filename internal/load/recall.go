package load

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// recall finds the base owners whose live objects are not those that the files of base give.
// It passes over those that are recalled already, and adds the ones that it finds.
func (h *history) recall(change *repograph.Change, controllers controller.All, isRecalled map[repograph.ID]bool) map[repograph.ID]*walk.Recollection {
	fates := map[repograph.ID]*repograph.Fate{}
	sparesData := map[*repograph.Owner]bool{}
	for _, fate := range change.Fates {
		fates[fate.Object.ID] = fate
		if fate.Outcome == repograph.Orphaned && change.Base.HoldsData(fate.Object.ID.GroupKind()) {
			sparesData[fate.Object.Owner] = true
		}
	}
	isLost := func(id repograph.ID) bool { return fates[id] != nil && fates[id].Outcome.Lost() }
	recollections := map[repograph.ID]*walk.Recollection{}
	for _, before := range change.Base.Owners {
		if isRecalled[before.ID] {
			continue
		}
		e := effect{
			before: before, after: change.Head.Owner(before.ID),
			isDeleted: isLost(before.ID), cascades: isLost(before.ID) && !fates[before.ID].SparesObjects,
			losesNamespace: slices.ContainsFunc(namespacesOf(before), isLost), sparesData: sparesData[before],
		}
		if found := h.recallOwner(change, controllers, e); found != nil {
			recollections[before.ID], isRecalled[before.ID] = found, true
		}
	}
	return recollections
}

// effect is what a change does to one base owner, going by the files of base.
type effect struct {
	// after is nil if head lacks the owner.
	before, after       *repograph.Owner
	isDeleted, cascades bool
	// losesNamespace is set if a Namespace goes in which it has objects, and sparesData if it leaves data behind.
	losesNamespace, sparesData bool
}

// recallOwner returns what an owner has in the cluster, or nil if that is what base gives. It looks only where the change
// brings the difference to bear, since each look costs some renders.
func (h *history) recallOwner(change *repograph.Change, controllers controller.All, e effect) *walk.Recollection {
	before, after, stays := e.before, e.after, e.after != nil
	holder := holderOf(controllers, change.Base, before)
	isResumed := stays && holderOf(controllers, change.Head, after) == nil
	getsNewFiles := stays && !keepsOldFiles(before, after)
	isRepaired := func() bool { return stays && !fails(change.Head, after) }
	getsNewVersion := stays && after.ChartVersion != before.ChartVersion
	switch {
	case holder != nil && (isResumed || e.isDeleted || e.losesNamespace):
		return h.lastRun(change, controllers, before, holder)
	case hasSuspendedSource(before) && (getsNewFiles || e.isDeleted || e.losesNamespace):
		return h.lastFetched(change, before)
	case fails(change.Base, before) && (isRepaired() || e.isDeleted):
		return h.lastBuilt(before)
	case before.WaitsForVersion && (getsNewVersion || e.sparesData || e.losesNamespace):
		return h.lastPackaged(change, before)
	case !before.TracksOrphans || before.Failure != nil:
		return nil
	case stays && startsPruning(before, after) && !e.cascades:
		return h.withOrphans(change, before, "it was not pruned", false)
	case e.cascades || e.losesNamespace:
		return h.withOrphans(change, before, "it was not pruned", true)
	}
	return nil
}

// namespacesOf returns the Namespaces that an owner applies objects in.
func namespacesOf(owner *repograph.Owner) []repograph.ID {
	ids := []repograph.ID{repograph.Namespace.Named(owner.Destination.Cluster, "", owner.Destination.Namespace)}
	for _, object := range owner.Objects {
		ids = append(ids, repograph.Namespace.Named(object.ID.Cluster, "", object.ID.Namespace))
	}
	return slices.Compact(ids)
}

// asRecalled returns the objects of an earlier commit as they go into base. One that base has just so stays as it is there.
func asRecalled(owner *repograph.Owner, objects []*repograph.Object, why *repograph.Recalled) []*repograph.Object {
	inFiles := map[repograph.ID]*repograph.Object{}
	for _, object := range owner.Objects {
		inFiles[object.ID] = object
	}
	var recalled []*repograph.Object
	for _, object := range objects {
		written := inFiles[object.ID]
		if written != nil && written.Manifest.Equal(object.Manifest) {
			recalled = append(recalled, written)
			continue
		}
		live := *object
		live.Manifest, live.Recalled = new(*object.Manifest), why
		live.Manifest.Origin = repograph.Origin{Field: "metadata.name"} // no file of base has it, so its owner stands for it
		if written != nil {
			live.Manifest.Origin = written.Manifest.Origin
		}
		recalled = append(recalled, &live)
	}
	return recalled
}
