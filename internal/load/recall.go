package load

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// recall finds the base owners whose live objects are not those that the files of base give. It looks only
// where the change brings that to bear, since each look costs some renders.
func (h *history) recall(change *repograph.Change, controllers controller.All) map[repograph.ID]*walk.Recollection {
	fates := map[repograph.ID]*repograph.Fate{}
	sparesData := map[*repograph.Owner]bool{}
	for _, fate := range change.Fates {
		fates[fate.Object.ID] = fate
		if fate.Outcome == repograph.Orphaned && change.Base.HoldsData(fate.Object.ID.GroupKind()) {
			sparesData[fate.Object.Owner] = true
		}
	}
	recollections := map[repograph.ID]*walk.Recollection{}
	for _, before := range change.Base.Owners {
		after, fate := change.Head.Owner(before.ID), cmp.Or(fates[before.ID], &repograph.Fate{})
		losesNamespace := slices.ContainsFunc(namespacesOf(before), func(id repograph.ID) bool {
			return fates[id] != nil && fates[id].Outcome.Lost()
		})
		var found *walk.Recollection
		switch holder := holderOf(controllers, change.Base, before); {
		case holder != nil && (fate.Outcome.Lost() || losesNamespace || after != nil && holderOf(controllers, change.Head, after) == nil):
			found = h.lastRun(change, controllers, before, holder)
		case hasSuspendedSource(before) && (fate.Outcome.Lost() || losesNamespace || after != nil && !keepsOldFiles(before, after)):
			found = h.lastFetched(change, before)
		case fails(change.Base, before) && (fate.Outcome.Lost() || after != nil && !fails(change.Head, after)):
			found = h.lastBuilt(before)
		case before.WaitsForVersion && (sparesData[before] || losesNamespace || after != nil && after.ChartVersion != before.ChartVersion):
			found = h.lastPackaged(change, before)
		case !before.TracksOrphans || before.Failure != nil:
		case after != nil && isPruning(after) && !isPruning(before):
			found = h.withOrphans(change, before, "it was not pruned", false)
		case fate.Outcome.Lost() && !fate.SparesObjects, losesNamespace:
			found = h.withOrphans(change, before, "it was not pruned", true)
		}
		if found != nil {
			recollections[before.ID] = found
		}
	}
	return recollections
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
