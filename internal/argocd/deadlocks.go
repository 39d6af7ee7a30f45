package argocd

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// Obstacle finds an owner that what is live keeps from syncing.
func (argo) Obstacle(change *repograph.Change, owner *repograph.Owner) *repograph.Failure {
	if isSet(owner) {
		return awaitsFormerSet(change, owner)
	}
	return keepsOnlyGuarded(change, owner)
}

// keepsOnlyGuarded is for an Application that loses its last objects, none of which it may prune. They keep its name,
// so each sync would be one that prunes everything.
func keepsOnlyGuarded(change *repograph.Change, app *repograph.Owner) *repograph.Failure {
	before := change.Base.Owner(app.ID)
	if before == nil || !app.Prunes || !refusesToSync(app) {
		return nil
	}
	fates := change.Fates.Where(func(fate *repograph.Fate) bool { return fate.Object.Owner == before && !isHook(fate.Object.Manifest) })
	left := fates.With(repograph.Orphaned)
	if len(left) == 0 || len(fates.With(repograph.Stuck)) > 0 {
		return nil // stuck-deletion tells of the wait
	}
	kept := left[0].Object.ID
	return &repograph.Failure{
		Message: "it has nothing left, and without allowEmpty it does not sync", Field: "spec.syncPolicy.automated",
		Help: "remove the Application too, or set `allowEmpty: true`",
		RestsOn: repograph.Assumption{
			Kind: repograph.AssumedSetting, Subject: kept.String(), Message: kept.Title() + " is left in the cluster", Evidence: "it has a guard",
		},
	}
}

// awaitsFormerSet is for a set that can't take its Applications over from the one that it replaces, as their parent
// prunes that only once the new one is healthy.
func awaitsFormerSet(change *repograph.Change, set *repograph.Owner) *repograph.Failure {
	if set.Parent() == nil || change.Base.Owner(set.ID) != nil {
		return nil
	}
	for _, app := range set.Objects {
		live := change.Base.Object(app.ID)
		if live == nil || !isSet(live.Owner) || !isPruned(change, live.Owner.Object) || !appliesBeforePruning(set.Object, live.Owner, change.Head) {
			continue
		}
		return &repograph.Failure{
			Message: fmt.Sprintf("%s belongs to %s, which %s prunes only once this one is healthy", app.ID.Title(), live.Owner.ID.Title(), set.Parent().ID.Title()),
			Help:    "remove the old set in one change, and add the new one in the next",
		}
	}
	return nil
}

func isPruned(change *repograph.Change, object *repograph.Object) bool {
	fate := change.Fates.Of(object.ID)
	return fate != nil && fate.Outcome == repograph.Deleted && fate.Cause == nil
}

// appliesBeforePruning reports whether the Application that prunes a base owner applies a head object in an earlier step.
func appliesBeforePruning(object *repograph.Object, pruned *repograph.Owner, head *repograph.Graph) bool {
	parent := pruned.Parent()
	if parent == nil || parent.ID != object.Owner.ID || parent.ID.GroupKind() != Application {
		return false
	}
	return isPrunedLast(pruned.Object, object.Owner) || waveOf(object.Manifest) < pruningWave(pruned.Object, object.Owner, head)
}

// prunesBeforeApplying reports whether an Application is done with the pruning of a base object before it applies a head object.
func prunesBeforeApplying(pruned, object *repograph.Object, head *repograph.Graph) bool {
	return !isPrunedLast(pruned, object.Owner) && pruningWave(pruned, object.Owner, head) < waveOf(object.Manifest)
}

func isPrunedLast(object *repograph.Object, by *repograph.Owner) bool {
	return handler{spec: appOf(by.Object.Manifest)}.enabled(object.Manifest, "PruneLast")
}

// pruningWave returns the wave in which a head Application prunes a base object. Argo CD turns around the waves
// of all that it prunes: the object of the highest wave gets the lowest.
func pruningWave(object *repograph.Object, by *repograph.Owner, head *repograph.Graph) int {
	waves := []int{waveOf(object.Manifest)}
	for _, old := range object.Owner.Objects {
		if !slices.ContainsFunc(head.Copies(old.ID), func(next *repograph.Object) bool { return next.Owner == by }) {
			waves = append(waves, waveOf(old.Manifest))
		}
	}
	slices.Sort(waves)
	waves = slices.Compact(waves)
	return waves[len(waves)-1-slices.Index(waves, waveOf(object.Manifest))]
}
