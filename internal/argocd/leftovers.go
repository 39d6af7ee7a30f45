package argocd

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Recall adds the data that left an Application while it did not prune, and that it deletes now that it does.
func (argo) Recall(change *repograph.Change, past controller.Past) {
	for _, after := range change.Head.Owners {
		before := change.Base.Owner(after.ID)
		if before != nil && after.Engine == repograph.ArgoCD && after.Prunes && !before.Prunes && before.Complete() {
			change.Fates = append(change.Fates, leftoversOf(change, before, after, past)...)
		}
	}
}

func leftoversOf(change *repograph.Change, before, after *repograph.Owner, past controller.Past) repograph.Fates {
	var fates repograph.Fates
	leftItsPaths := func(file string, isDeleted bool) bool {
		return isDeleted && slices.ContainsFunc(before.Paths, func(dir string) bool { return tree.Within(file, dir) })
	}
	for _, earlier := range past(leftItsPaths) {
		app := earlier.Graph.Owner(before.ID)
		if app == nil || app.Prunes {
			break
		}
		for _, object := range app.Objects {
			isGone := change.Base.Object(object.ID) == nil && change.Head.Object(object.ID) == nil && fates.Of(object.ID) == nil
			if !isGone || object.Handling.Guarded || !earlier.Graph.HoldsData(object.ID.GroupKind()) {
				continue
			}
			leftover := &repograph.Object{ID: object.ID, Manifest: new(*object.Manifest), Owner: before, Revision: repograph.Base}
			leftover.Manifest.Origin = repograph.Origin{Field: "spec.syncPolicy"}
			why := evidence(after.Ref("spec.syncPolicy.automated"),
				"it left git in %s, while nothing was pruned; unless someone has deleted it since, this deletes it", earlier.Commit)
			fates = append(fates, &repograph.Fate{
				Object: leftover, Outcome: repograph.Deleted, Remedy: "put it back in git first", Why: []repograph.Evidence{why},
			})
		}
	}
	return fates
}
