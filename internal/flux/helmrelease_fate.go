package flux

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var upgradeHook = repograph.Annotation{Key: "helm.sh/hook", Value: "post-install,post-upgrade"}

// handle says how Helm treats one object. Hooks and the files of crds/ are no part of the release,
// so it never removes them.
func (s releaseSpec) handle(object *repograph.Object) repograph.Handling {
	m := object.Manifest
	events, policies := helm.Hooks(m), helm.HookDeletePolicies(m)
	isOutside, policy := len(events) > 0 || helm.InCRDsFolder(m), m.Annotations[helm.Keep.Key]
	h := repograph.Handling{
		// An upgrade compares the policy exactly, and an uninstall does not.
		Guarded: isOutside || policy == helm.Keep.Value, OutlivesOwner: isOutside || strings.EqualFold(strings.TrimSpace(policy), helm.Keep.Value),
		Restored: s.DriftDetection.Mode == "enabled" && !s.Suspend && len(events) == 0, OutsideRelease: isOutside,
		RemovedAfterRun: slices.Contains(policies, "hook-succeeded"), OrphansDependents: s.Uninstall.DeletionPropagation == "orphan",
		Apply: repograph.ServerSideInstall, Order: s.order(m),
	}
	update := func(update repograph.Update, annotation, why string) {
		h.Update, h.Why = update, repograph.Evidence{Message: why, At: object.At(repograph.AnnotationPath(annotation))}
	}
	const policyKey = "helm.sh/hook-delete-policy"
	switch succeeded := slices.Contains(policies, "hook-succeeded"); {
	case helm.InCRDsFolder(m) && s.Upgrade.CRDs != "CreateReplace":
		h.Update, h.Why = repograph.Skipped, repograph.Evidence{Message: "Helm never updates what is in crds/", At: object.Ref("")}
	case len(events) == 0:
	case s.Upgrade.DisableHooks || !slices.Contains(events, "pre-upgrade") && !slices.Contains(events, "post-upgrade"):
		update(repograph.Skipped, upgradeHook.Key, "this hook does not run on an upgrade")
	case len(policies) == 0 || slices.Contains(policies, "before-hook-creation") || succeeded && slices.Contains(policies, "hook-failed"):
		update(repograph.Replaced, upgradeHook.Key, "Helm deletes a hook and creates it again on each upgrade, even with the keep policy")
		h.RecreatedOnRun = object.ID.GroupKind() != repograph.CRD
	case succeeded:
		update(repograph.ReplacedOnSuccess, policyKey, "Helm deletes this hook only after it succeeds")
		h.Remedy = "add before-hook-creation to " + policyKey
	}
	return h
}

func decideRelease(h controller.Handover) controller.Verdict {
	return controller.Worst(ownRun(h), staleUpgrade(h), earlyUpgrade(h), upgradeByHeir(h))
}

// ownRun is what a HelmRelease does with its head spec, or as it is deleted.
func ownRun(h controller.Handover) controller.Verdict {
	owner := h.Object.Owner
	switch reinstall, reinstalls := findReinstall(h.Base, h.Head, owner, h.Successor); {
	case h.OwnerFate.Lost():
		return onReleaseDeletion(h)
	case h.Successor == nil || h.Successor.Suspended:
		return controller.Verdict{}
	case reinstalls && reinstall.Certain:
		return uninstalled(h, repograph.Evidence{Message: "Helm uninstalls the release first, because its " + reinstall.What + " changes", At: reinstall.At})
	case h.Stays():
		return decideUpgrade(h)
	case !h.Current.Drops(h.Object.ID):
		return controller.Verdict{Action: controller.Unknown}
	}
	return dropped(h, h.Successor, "the upgrade of %s deletes what its chart no longer gives")
}

// onReleaseDeletion uninstalls a release unless it is suspended. The change may suspend or resume it just before.
func onReleaseDeletion(h controller.Handover) controller.Verdict {
	owner := h.Object.Owner
	isSuspendedLater := owner.Suspended
	if interim := interimOf(h); interim != nil {
		isSuspendedLater = manifest.Spec[releaseSpec](interim.Manifest).Suspend
	}
	var verdict controller.Verdict
	switch {
	case !owner.Suspended:
		verdict = uninstalled(h, repograph.Evidence{Message: "deleting " + owner.ID.Title() + " uninstalls its chart", At: owner.Ref("metadata.name")})
	case !isSuspendedLater:
		verdict = uninstalled(h, repograph.Evidence{Message: "it can be resumed before it is deleted, and then uninstalls its chart", At: h.Namesake.Ref("metadata.name")})
		if verdict.Action >= controller.Race {
			verdict.Remedy = keepSpec(owner)
		}
	}
	if isSuspendedLater != owner.Suspended {
		verdict.Action = min(verdict.Action, controller.Race)
	}
	return verdict
}

// upgradeByHeir is for a Helm release that nothing uninstalls. A HelmRelease that comes to name it upgrades it.
func upgradeByHeir(h controller.Handover) controller.Verdict {
	owner := h.Object.Owner
	if h.OwnerFate == repograph.Kept {
		return controller.Verdict{}
	}
	release := installedSpec(owner).storedAs(owner)
	for _, object := range h.Head.OfKind(owner.ID.Cluster, repograph.HelmRelease) {
		heir := object.Owns
		if heir.Suspended || releaseSpecOf(heir).storedAs(heir) != release || heir.ID == owner.ID && !h.OwnerFate.Lost() {
			continue
		}
		if controller.NewRendering(owner, heir).Drops(h.Object.ID) {
			return dropped(h, heir, "%s names the same Helm release, and its upgrade deletes what its own chart and values do not give")
		}
	}
	return controller.Verdict{}
}

// uninstalled is what an uninstall does to an object. It reads the keep policy from the stored release.
func uninstalled(h controller.Handover, why repograph.Evidence) controller.Verdict {
	isKept, isKeptLater := h.Object.Handling.OutlivesOwner, h.Object.Handling.OutlivesOwner
	for _, upgrade := range upgradesBeforeUninstall(h) {
		if upgraded := upgrade.Object(h.Object.ID); upgraded != nil && upgraded.Handling.OutlivesOwner != isKept {
			isKeptLater = !isKept
		}
	}
	if !isKept || isKeptLater {
		verdict := removed(h, why, isKept)
		if isKeptLater {
			verdict.Action = min(verdict.Action, controller.Race)
		}
		return verdict
	}
	early := repograph.Evidence{Message: "the release can be upgraded first, and that takes this guard off", At: h.Object.At(repograph.AnnotationPath(helm.Keep.Key))}
	return controller.Verdict{
		Action: controller.Race, Why: []repograph.Evidence{why, early},
		Remedy: fmt.Sprintf("leave `%s` on %s, and take it off in a later change", helm.Keep, h.Object.ID.Title()),
	}
}

// dropped is what an upgrade does to an object that the chart no longer gives. It reads the keep policy from the live object.
func dropped(h controller.Handover, by *repograph.Owner, format string) controller.Verdict {
	why := repograph.Evidence{Message: fmt.Sprintf(format, by.ID.Title()), At: by.Ref("metadata.name")}
	verdict := removed(h, why, h.Object.Handling.Guarded)
	if verdict.Action != controller.Delete || h.Next == nil || h.Next.Owner.ID == by.ID {
		return verdict
	}
	isAppliedFirst := isAppliedBeforeUpgrade(h, by)
	switch getsKeep := hasKeep(h.Next) && skipMarker(h.Next.Manifest) == ""; {
	case getsKeep && isAppliedFirst:
		return controller.Verdict{}
	case getsKeep:
		verdict.Action = controller.Race
	case isAppliedFirst:
		verdict.Remedy = fmt.Sprintf("give its new manifest `%s`, which Flux applies before the upgrade starts", helm.Keep)
	}
	return verdict
}

func removed(h controller.Handover, why repograph.Evidence, isKept bool) controller.Verdict {
	switch was := h.Object.Handling; {
	case was.RemovedAfterRun && was.OutsideRelease && h.Next == nil:
		return controller.Verdict{Action: controller.Unknown} // it is there only if its last run failed
	case isKept:
		return controller.Verdict{}
	}
	// Helm deletes by name, so it makes no difference whether another owner has applied the object by then.
	return controller.Verdict{Action: controller.Delete, Why: []repograph.Evidence{why}, Guard: helm.Keep, Remedy: keepRemedy(h)}
}

// decideUpgrade is for an object that the chart still gives. An upgrade deletes it all the same if it is a hook
// that runs, or if it leaves the release's manifest to become a hook or a file of crds/.
func decideUpgrade(h controller.Handover) controller.Verdict {
	was, is := h.Object.Handling, h.Next.Handling
	if !h.Runs || !h.Head.Stateful(h.Object.ID.GroupKind()) {
		return controller.Verdict{}
	}
	// helm-controller applies crds/ before the upgrade, so there the new copy's policy counts.
	isKept := was.Guarded || helm.InCRDsFolder(h.Next.Manifest) && hasKeep(h.Next)
	switch {
	case is.RecreatedOnRun && !was.RemovedAfterRun:
		return controller.Verdict{
			Action: controller.Delete, ByOwnRun: true, Why: []repograph.Evidence{is.Why},
			Remedy: "make it an ordinary object of the chart, or a hook for install only",
		}
	case is.OutsideRelease && !isKept:
		why := repograph.Evidence{Message: "as a hook or a file of crds/ it is no longer part of the release, so the upgrade deletes it", At: h.Next.Ref("metadata.name")}
		return controller.Verdict{Action: controller.Delete, Discards: true, Why: []repograph.Evidence{why}, Guard: helm.Keep, Remedy: keepRemedy(h)}
	}
	return controller.Verdict{}
}

// keepRemedy says how to save an object of a release, without an edit of a chart that is someone else's.
func keepRemedy(h controller.Handover) string {
	owner, title := h.Object.Owner, h.Object.ID.Title()
	switch {
	case h.OwnerFate.Lost() && !owner.Suspended:
		return "first merge `suspend: true` on " + owner.ID.Title() + ", after which its deletion uninstalls nothing"
	case h.Object.Manifest.Origin.Path == "":
		return fmt.Sprintf("first merge a post-renderer on %s that annotates %s with `%s`, and let it reconcile", owner.ID.Title(), title, helm.Keep)
	}
	return fmt.Sprintf("first merge a new version of the chart that only annotates %s with `%s`, and let it reconcile", title, helm.Keep)
}
