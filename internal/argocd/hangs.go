package argocd

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func (argo) Hangs(change *repograph.Change, owner *repograph.Owner, stale func() *controller.Rendering) *controller.Hang {
	found := whyItHangs(change, owner, stale)
	if found != nil {
		found.HoldsUp = setsThatWait(change.Fates.Of(owner.ID))
	}
	return found
}

// setsThatWait returns the set that is deleted with an Application, and so goes after it, and the one that is to generate it next.
func setsThatWait(app *repograph.Fate) []repograph.ID {
	var sets []repograph.ID
	if app.Cause != nil && isSet(app.Cause.Object.Owns) {
		sets = append(sets, app.Cause.Object.ID)
	}
	if app.Next != nil && isSet(app.Next.Owner) {
		sets = append(sets, app.Next.Owner.ID)
	}
	return slices.Compact(sets)
}

func whyItHangs(change *repograph.Change, owner *repograph.Owner, stale func() *controller.Rendering) *controller.Hang {
	for _, f := range finalizersOf(owner.Object) {
		if f.Right != "" {
			return hang(mergeFirst("the finalizer's removal, or the spelling `"+f.Right+"`"),
				evidence(f.At, "the live object has this finalizer, which Argo CD never removes"))
		}
	}
	if isSet(owner) {
		return nil
	}
	if why, isCascading := cascades(owner.Object); isCascading && owner.Suspended {
		return hang("first take the annotation `"+skipReconcileAnnotation+"` off, and let it sync", why,
			evidence(owner.Ref(annotationField(skipReconcileAnnotation)), "the controller ignores the live Application, so it never removes that finalizer"))
	}
	if found := cmp.Or(cannotLoad(change, owner, stale), hangsOnItsObjects(owner, owner.Objects)); found != nil || owner.Manual {
		return found
	}
	found := hangsOnItsObjects(owner, stale().Owner.Objects)
	if found != nil {
		found.MayEnd = true
		found.Why = append(found.Why, evidence(owner.Ref(inputField(owner)), "it can sync the new files before it is deleted"))
	}
	return found
}

// hangsOnItsObjects finds what holds up the cascade of an Application, among the objects that it has by then.
func hangsOnItsObjects(app *repograph.Owner, objects []*repograph.Object) *controller.Hang {
	if _, isCascading := cascades(app.Object); !isCascading {
		return nil
	}
	return cmp.Or(hookLosesItsFooting(objects), awaitsConfirmation(app, objects))
}

// cannotLoad finds a project or a source that the deletion needs, and that the change takes away.
func cannotLoad(change *repograph.Change, owner *repograph.Owner, stale func() *controller.Rendering) *controller.Hang {
	hook := deleteHook(owner)
	if next := change.Head.Owner(owner.ID); next.InGit() {
		return keepsOldSpec(owner, next, hook, stale)
	}
	why, isCascading := cascades(owner.Object)
	if !isCascading && hook != nil {
		why = hookEvidence(hook)
	}
	if project := lostProject(change, owner); project != nil && (isCascading || hook != nil) {
		return hang("remove the project in a later commit, or first merge the finalizer `"+cascadeFinalizer+"` on it",
			evidence(project.Ref("metadata.name"), "Argo CD loads this project first, and the change deletes it too"), why)
	}
	if hook == nil {
		return nil
	}
	if failure := stale().Owner.Failure; failure != nil {
		return hang("remove the Application first, and its files in a later commit",
			hookEvidence(hook), evidence(owner.Ref(inputField(owner)), "after the change, %s", failure.Message))
	}
	return nil
}

// keepsOldSpec is for an Application that moves. Its next owner writes the new spec over the one that is being deleted,
// unless that adds a finalizer, which Kubernetes refuses then. So a delete hook must still render from the old one.
func keepsOldSpec(app, next *repograph.Owner, hook *repograph.Object, stale func() *controller.Rendering) *controller.Hang {
	if hook == nil {
		return nil
	}
	isNew := func(finalizer string) bool {
		// A PostDelete hook runs once the cascade has taken its own finalizer off.
		isGone := phasesOf(hook.Manifest).has(postDelete) && slices.Contains(cascadeFinalizers, finalizer)
		return isGone || !slices.Contains(app.Object.Manifest.Finalizers, finalizer)
	}
	if !slices.ContainsFunc(next.Object.Manifest.Finalizers, isNew) || stale().Owner.Failure == nil {
		return nil
	}
	stuck := hang("move the Application first, and its files in a later commit",
		hookEvidence(hook), evidence(app.Ref(inputField(app)), "after the change, %s", stale().Owner.Failure.Message),
		evidence(next.Ref("metadata.name"), "this adds a finalizer, so it can't be applied while the old one is being deleted"))
	stuck.MayEnd = true
	return stuck
}

func hang(remedy string, why ...repograph.Evidence) *controller.Hang {
	return &controller.Hang{Why: why, Remedy: remedy}
}

func deleteHook(app *repograph.Owner) *repograph.Object {
	for _, object := range app.Objects {
		if phases := phasesOf(object.Manifest); phases.has(preDelete) || phases.has(postDelete) {
			return object
		}
	}
	return nil
}

func hookEvidence(hook *repograph.Object) repograph.Evidence {
	annotation := hookAnnotation
	if hook.Manifest.Annotations[annotation] == "" {
		annotation = helmHookAnnotation
	}
	return evidence(hook.Ref(annotationField(annotation)), "Argo CD renders this hook from git while it deletes the Application")
}

// lostProject returns the Application's project if it can be deleted before the Application is.
func lostProject(change *repograph.Change, app *repograph.Owner) *repograph.Object {
	for _, reference := range app.References {
		project := change.Base.Object(reference.Target)
		if project == nil || change.Head.Object(reference.Target) != nil || slices.Contains(project.Manifest.Finalizers, cascadeFinalizer) {
			continue
		}
		if fate := change.Fates.Of(project.ID); fate != nil && fate.Outcome == repograph.Deleted && !goesAfter(project, app) {
			return project
		}
	}
	return nil
}

// goesAfter reports whether one owner deletes both, and the project last: the highest wave goes first.
func goesAfter(project *repograph.Object, app *repograph.Owner) bool {
	for ; app != nil; app = app.Parent() {
		if app.Parent() == project.Owner {
			isLast := func(m *repograph.Manifest) bool { return listIn(m, syncOptionsAnnotation).has("PruneLast=true") }
			return waveOf(project.Manifest) < waveOf(app.Object.Manifest) || isLast(project.Manifest) && !isLast(app.Object.Manifest)
		}
	}
	return false
}

// hookLosesItsFooting finds a PostDelete hook whose namespace or service account the cascade deletes first.
func hookLosesItsFooting(objects []*repograph.Object) *controller.Hang {
	deleted := map[repograph.ID]*repograph.Object{}
	for _, object := range objects {
		if !object.Handling.OutlivesOwner && !isHook(object.Manifest) {
			deleted[object.ID] = object
		}
	}
	for _, hook := range objects {
		if !phasesOf(hook.Manifest).has(postDelete) {
			continue
		}
		pod := manifest.Spec[struct {
			Template struct {
				Spec struct {
					ServiceAccountName string `json:"serviceAccountName"`
				} `json:"spec"`
			} `json:"template"`
		}](hook.Manifest).Template.Spec
		for _, id := range []repograph.ID{
			repograph.Namespace.Named(hook.ID.Cluster, "", hook.ID.Namespace),
			{Cluster: hook.ID.Cluster, Kind: "ServiceAccount", Namespace: hook.ID.Namespace, Name: pod.ServiceAccountName},
		} {
			if needed := deleted[id]; needed != nil {
				return hang(mergeFirst(theAnnotation(cascadeGuard)+" on "+id.Title()),
					evidence(needed.Ref("metadata.name"), "the cascade deletes this before the hook %s, which needs it, can run", hook.ID.Title()))
			}
		}
	}
	return nil
}
