package argocd

import (
	"reflect"
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// Late goes by one fact: without selfHeal, an Application syncs each commit once, whatever differs afterwards.
func (argo) Late(change *repograph.Change) map[repograph.ID]repograph.Lag {
	moving, adopts := map[repograph.ID]bool{}, map[*repograph.Owner]bool{}
	for _, fate := range change.Fates {
		moving[fate.Object.ID] = fate.Moves() || fate.MayEnd && fate.Next != nil
		goesWithOwner := fate.Cause != nil && fate.Cause.Object.Owns != nil
		if fate.Moves() && goesWithOwner && fate.Next != nil {
			adopts[fate.Next.Owner] = true
		}
	}
	late := map[repograph.ID]repograph.Lag{}
	for _, fate := range change.Fates.Where(func(fate *repograph.Fate) bool { return fate.MayKeepSpec }) {
		why := "maybe never: " + fate.Object.Owner.ID.Title() + " can put the old spec back, and " + fate.Next.Owner.ID.Title() + " updates nothing"
		late[fate.Object.ID] = repograph.Lag{Why: why}
	}
	for _, app := range change.Head.Owners { // parents first
		before := change.Base.Owner(app.ID)
		if lag, isLate := late[app.ID]; isLate {
			markLate(late, slices.Concat(app.Objects, sparedByCascade(before)), lag.Why)
			continue
		}
		if !syncsEachCommitOnce(app) {
			continue
		}
		why := "maybe not before the next commit: " + app.ID.Title() + " has no selfHeal, and can sync before "
		if before != nil && getsOnlyNewDestination(change, before, app) {
			markLate(late, slices.Concat(before.Objects, app.Objects), why+"it gets its new destination")
			continue
		}
		for _, object := range app.Objects {
			namespace := repograph.Namespace.Named(object.ID.Cluster, "", object.ID.Namespace)
			// The Application that it takes over from can apply a new object first, and then take it along.
			isNewToBoth := adopts[app] && change.Base.Object(object.ID) == nil
			if moving[object.ID] || moving[namespace] || isNewToBoth {
				late[object.ID] = repograph.Lag{Why: why + "the deletion"}
			}
		}
	}
	return late
}

// sparedByCascade returns the objects that only a sync of an Application can delete. The Application may be nil.
func sparedByCascade(app *repograph.Owner) []*repograph.Object {
	if app == nil {
		return nil
	}
	_, isCascading := cascades(app.Object)
	return slices.DeleteFunc(slices.Clone(app.Objects), func(object *repograph.Object) bool {
		return isCascading && !object.Handling.OutlivesOwner
	})
}

func markLate(late map[repograph.ID]repograph.Lag, objects []*repograph.Object, why string) {
	for _, object := range objects {
		late[object.ID] = repograph.Lag{Why: why}
	}
}

func syncsEachCommitOnce(owner *repograph.Owner) bool {
	if owner.ID.GroupKind() != Application || owner.Assumed {
		return false
	}
	spec := appOf(owner.Object.Manifest)
	return spec.syncsItself() && !spec.SyncPolicy.Automated.SelfHeal
}

// getsOnlyNewDestination reports whether an Application has new files to sync with its old spec, and then gets a spec
// that Argo CD takes for synced: it compares the commit and the sources, and not the destination.
func getsOnlyNewDestination(change *repograph.Change, before, after *repograph.Owner) bool {
	old, next := appOf(before.Object.Manifest), appOf(after.Object.Manifest)
	return old.syncsItself() && old.Destination != next.Destination &&
		reflect.DeepEqual(old.sources(), next.sources()) && slices.ContainsFunc(slices.Concat(before.Inputs, after.Inputs), change.Touches)
}
