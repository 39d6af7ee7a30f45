package argocd

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Unconfirmed finds the syncs that Prune=confirm holds up. Argo CD asks for the confirmation even with pruning off.
func (argo) Unconfirmed(change *repograph.Change) []repograph.Remark {
	var remarks []repograph.Remark
	for _, fate := range change.Fates {
		app := stillTracking(change, fate)
		if app == nil || !needsConfirmation(app, fate.Object) {
			continue
		}
		if fate.Next != nil {
			if _, isHeld := staysWithOldOwner(fate.Object, fate.Next); !isHeld {
				continue
			}
		}
		remarks = append(remarks, repograph.Remark{
			Subjects: []repograph.ID{fate.Object.ID, app.ID}, Cause: app.ID.String() + " confirm",
			Mistake: repograph.Mistake{
				At:      fate.Object.Ref(annotationField(syncOptionsAnnotation)),
				Message: "a sync of " + app.ID.Title() + " can wait until a person confirms the pruning of " + fate.Object.ID.Title(),
				Help:    "confirm it in Argo CD after the merge, or first merge `" + pruneGuard.Value + "` in its place",
			},
		})
	}
	return remarks
}

// stillTracking returns the Application that goes on syncing after an object has left it, unless the fate tells of a wait already.
func stillTracking(change *repograph.Change, fate *repograph.Fate) *repograph.Owner {
	before := fate.Object.Owner
	if before == nil || before.ID.GroupKind() != Application || fate.Outcome == repograph.Stuck || fate.Contested {
		return nil
	}
	app := change.Head.Owner(before.ID)
	if app == nil || !app.Complete() || fate.Object.Recalled != nil {
		return nil
	}
	if slices.ContainsFunc(change.Head.Copies(fate.Object.ID), func(next *repograph.Object) bool { return next.Owner == app }) {
		return nil
	}
	return app
}

// staysWithOldOwner reports whether the merge can leave an object that moves with its old Application.
// Otherwise the new one takes it, and that ends any wait for a confirmation.
func staysWithOldOwner(object, next *repograph.Object) (repograph.Evidence, bool) {
	if why, cannot := cannotAdopt(next.Owner); cannot {
		return why, true
	}
	return healsBack(object, next)
}

func needsConfirmation(app *repograph.Owner, object *repograph.Object) bool {
	return !isHook(object.Manifest) && handler{spec: appOf(app.Object.Manifest)}.option(object.Manifest, "Prune") == "confirm"
}

// awaitsConfirmation finds an object with Delete=confirm or Prune=confirm, either of which holds up the whole cascade.
func awaitsConfirmation(app *repograph.Owner, objects []*repograph.Object) *controller.Hang {
	h := handler{spec: appOf(app.Object.Manifest)}
	for _, object := range objects {
		remove := h.option(object.Manifest, "Delete")
		isDeleted := remove != "false" && !hasKeep(object.Manifest) && object.ID.GroupKind() != repograph.CRD
		if isDeleted && (remove == "confirm" || h.option(object.Manifest, "Prune") == "confirm") {
			why := evidence(object.Ref(annotationField(syncOptionsAnnotation)), "nothing is deleted until a person confirms this")
			return &controller.Hang{Why: []repograph.Evidence{why}, Remedy: "confirm the deletion in Argo CD after the merge", MayEnd: true}
		}
	}
	return nil
}
