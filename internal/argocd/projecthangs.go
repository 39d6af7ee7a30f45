package argocd

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// ObjectHangs is for a project with the resources finalizer, which stays until no Application names it.
func (argo) ObjectHangs(change *repograph.Change, project *repograph.Object) *controller.Hang {
	if project.ID.GroupKind() != AppProject || !slices.Contains(project.Manifest.Finalizers, cascadeFinalizer) {
		return nil
	}
	var found *controller.Hang
	for _, app := range change.Head.Owners {
		found = cmp.Or(found, staysInProject(change, app, project), leavesInLaterWave(change, app, project))
	}
	return found
}

// staysInProject is for an Application that names a deleted project at head too. If it has left git, a person may delete it.
func staysInProject(change *repograph.Change, app *repograph.Owner, project *repograph.Object) *controller.Hang {
	if !belongsTo(app, project.ID) {
		return nil
	}
	stuck := hang("give its Applications another project first",
		evidence(app.Ref("spec.project"), "the project's finalizer waits until no Application names it, and %s still does", app.ID.Title()))
	fate := change.Fates.Of(project.ID)
	if fate.Next != nil {
		stuck.Remedy = guardFirst(cmp.Or(fate.Guard, pruneGuard), project)
	}
	stuck.MayEnd = !app.InGit() || !fate.IsCertain()
	return stuck
}

// belongsTo reports whether an Application, which may be nil, names a project.
func belongsTo(app *repograph.Owner, project repograph.ID) bool {
	return app != nil && slices.ContainsFunc(app.References, func(r repograph.Reference) bool { return r.Target == project })
}

// leavesInLaterWave is for an Application that gets another project from the sync that prunes the old one, but only after that has gone.
func leavesInLaterWave(change *repograph.Change, app *repograph.Owner, project *repograph.Object) *controller.Hang {
	parent, written := project.Owner, app.Author().Object
	if !belongsTo(change.Base.Owner(app.ID), project.ID) || parent == nil || written.Owner == nil || written.Owner.ID != parent.ID {
		return nil
	}
	if parent.ID.GroupKind() != Application || !isPruned(change, project) || !prunesBeforeApplying(project, written, change.Head) {
		return nil
	}
	deadlock := hang("move the Applications to their new project first, and remove the old one in a later change",
		evidence(written.Ref(annotationField(waveAnnotation)), "the project's finalizer waits for %s, which leaves it only in a later wave", app.ID.Title()))
	deadlock.HoldsUp = []repograph.ID{parent.ID}
	return deadlock
}
