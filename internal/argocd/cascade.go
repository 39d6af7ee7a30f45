package argocd

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// This file decides what an Application or a set deletes when it is deleted itself.

func (d decision) cascade() controller.Verdict {
	why, isCascading := cascades(d.owner.Object)
	isSpared := d.Object.Handling.OutlivesOwner || d.Next != nil && isHook(d.Object.Manifest)
	if late, comesLate := d.finalizerFromNewOwner(); comesLate && !isCascading && !isSpared {
		return controller.Verdict{
			Action: controller.Race, Why: []repograph.Evidence{late}, Guard: cascadeGuard,
			Remedy: "move the Application without the finalizer, and add that in a later change",
		}
	}
	if lost, isLost := d.guardLostBeforeCascade(); isCascading && isLost {
		return controller.Verdict{Action: controller.Race, Why: []repograph.Evidence{why, lost}, Guard: cascadeGuard, Remedy: controller.KeepGuard}
	}
	if !isCascading || isSpared {
		verdict := d.prunedFirst()
		if verdict.Action == controller.Leave && !isCascading {
			verdict.Why = []repograph.Evidence{evidence(d.owner.Ref("metadata.name"), "it has no resources finalizer, so its objects stay")}
		}
		return verdict
	}
	verdict := controller.Verdict{Action: controller.Delete, Why: []repograph.Evidence{why}, Guard: cascadeGuard}
	if d.OwnerFate == repograph.Raced || d.Next != nil && d.Next.Owner.ID != d.owner.ID {
		verdict.Action = controller.Race
	}
	if project, forbidden, isForbidden := d.forbiddenAtHead(); isForbidden {
		if appliesBeforePruning(project, d.owner, d.Head) {
			return controller.Verdict{Why: []repograph.Evidence{forbidden}}
		}
		verdict.Action, verdict.Why = controller.Race, append(verdict.Why, forbidden)
	}
	verdict.Remedy = guardFirst(cascadeGuard, d.Object) + "; or first merge " + withoutCascade(d.owner)
	return verdict
}

// guardLostBeforeCascade reports whether what spares an object at base can be gone by the time that its Application is deleted.
// A last sync can take it off the object, and the old parent can take it out of the Application's sync options.
func (d decision) guardLostBeforeCascade() (repograph.Evidence, bool) {
	if !d.Object.Handling.OutlivesOwner {
		return repograph.Evidence{}, false
	}
	if synced := d.syncedWithLiveSpec(); synced != nil && !synced.Handling.OutlivesOwner {
		return evidence(d.Object.Ref("metadata.annotations"), "it can sync the new files first, and so take this guard off itself"), true
	}
	if !d.owner.GuardsAll || d.Interim() == nil {
		return repograph.Evidence{}, false
	}
	why := evidence(d.owner.Ref("spec.syncPolicy.syncOptions"), "its old parent can take this option out before it deletes the Application")
	return why, !(handler{spec: appOf(d.Interim().Manifest)}).handle(d.Object).OutlivesOwner
}

// forbiddenAtHead reports whether the change makes the project forbid the object, and returns that project.
func (d decision) forbiddenAtHead() (project *repograph.Object, why repograph.Evidence, isForbidden bool) {
	if d.Object.ID.Kind == "" || len(d.owner.References) == 0 {
		return nil, why, false
	}
	id := d.owner.References[0].Target
	before, after := d.Base.Object(id), d.Head.Object(id)
	if before == nil || after == nil || after.Owner == nil || before.Manifest.Equal(after.Manifest) {
		return nil, why, false
	}
	check, isKnown := newProjects(d.Head).permissionOf(d.owner)
	if !isKnown {
		return nil, why, false
	}
	v, isForbidden := check.object(d.Object)
	return after, evidence(v.Rule, "once its project no longer allows %s, Argo CD leaves it alone", v.What), isForbidden
}

// finalizerFromNewOwner is for an Application that moves, and whose new manifest has the resources finalizer. Its old
// owner deletes it by name, and can do so after the new one has applied it.
// That can't happen between two sets, or once the old set is on its way out.
func (d decision) finalizerFromNewOwner() (repograph.Evidence, bool) {
	next := d.Namesake
	if next == nil || next.Parent() == nil || d.owner.Parent() == nil {
		return repograph.Evidence{}, false
	}
	switch old := d.owner.Parent(); {
	case next.Parent().ID == old.ID && !d.hasInterimCascade():
		return repograph.Evidence{}, false
	case isSet(old) && (isSet(next.Parent()) || d.isPrunedBefore(old, next.Object)):
		return repograph.Evidence{}, false
	}
	why, isCascading := cascades(next.Object)
	why.Message += ", and this can be live before the old owner deletes the Application"
	return why, isCascading
}

// hasInterimCascade reports whether the Application's parent can give it the finalizer before it is deleted itself.
func (d decision) hasInterimCascade() bool {
	interim := d.Interim()
	if interim == nil {
		return false
	}
	_, isCascading := cascades(interim)
	return isCascading
}

// isPrunedBefore reports whether one sync prunes a base owner, and only then applies a head object.
func (d decision) isPrunedBefore(old *repograph.Owner, object *repograph.Object) bool {
	if old.Parent() == nil || old.Parent().ID != object.Owner.ID || d.Head.Owner(old.ID) != nil {
		return false
	}
	return !appliesBeforePruning(object, old, d.Head)
}

// prunedFirst is for an Application that is being deleted, and can see the new commit before its parent does.
func (d decision) prunedFirst() controller.Verdict {
	if !d.prunesWithLiveSpec() {
		return controller.Verdict{}
	}
	if stale := d.Stale(); !stale.Drops(d.Object.ID) || refusesToSync(stale.Owner) {
		return controller.Verdict{}
	}
	verdict := d.pruned(d.owner)
	verdict.Action = controller.Race
	verdict.Why = append(verdict.Why, evidence(d.owner.Ref(inputField(d.owner)), "it can see the new files before it is deleted, and they lack this object"))
	return verdict
}

// setDeleted follows the owner references from a set to its Applications. A policy that forbids
// deletion is sure to cut them only if the set waits for the controller, and its deletion is in the background.
func (d decision) setDeleted() controller.Verdict {
	m, propagation := d.owner.Object.Manifest, ""
	if parent := d.owner.Parent(); parent != nil && parent.Engine == repograph.ArgoCD {
		propagation = appOf(parent.Object.Manifest).SyncPolicy.SyncOptions.value("PrunePropagationPolicy")
	}
	if propagation == "orphan" || propagation == "background" && !d.owner.Prunes && slices.Contains(m.Finalizers, cascadeFinalizer) {
		return controller.Verdict{}
	}
	verdict := controller.Verdict{
		Action: controller.Delete, Remedy: d.setRemedy(),
		Why: []repograph.Evidence{evidence(d.owner.Ref("metadata.name"), "Kubernetes deletes the Applications of an ApplicationSet with it")},
	}
	// While a set is deleted in the foreground, its controller races Kubernetes to cut them.
	if d.OwnerFate == repograph.Raced || !d.owner.Prunes && propagation != "background" {
		verdict.Action = controller.Race
	}
	return verdict
}
