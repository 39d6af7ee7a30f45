package flux

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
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
	return controller.Worst(ownRun(h), staleUpgrade(h), upgradeByHeir(h))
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

// staleUpgrade is the upgrade with the base spec, when a chart in git arrives before the parent has applied the new one.
func staleUpgrade(h controller.Handover) controller.Verdict {
	owner := h.Object.Owner
	keepsItsSpec := h.Successor != nil && h.Successor.Object.Manifest.Equal(owner.Object.Manifest)
	if keepsItsSpec || !getsNewChartFirst(h) || !h.Stale().Drops(h.Object.ID) {
		return controller.Verdict{}
	}
	verdict := dropped(h, owner, "%s can get the new chart before its new spec, and that upgrade deletes what the chart then lacks")
	verdict.Action = min(verdict.Action, controller.Race)
	if h.Stays() && verdict.Action == controller.Race {
		verdict.Remedy = "first merge the new values alone, and change the chart in the next commit; or " + verdict.Remedy
	}
	return verdict
}

// getsNewChartFirst reports whether a HelmRelease can upgrade to head's chart in git before its parent updates or deletes it.
func getsNewChartFirst(h controller.Handover) bool {
	return !h.Object.Owner.Suspended && hasNewChart(h)
}

// hasNewChart reports whether Flux packages head's files for a HelmRelease's chart in git.
func hasNewChart(h controller.Handover) bool {
	owner := h.Object.Owner
	return len(owner.Paths) > 0 && (!owner.WaitsForVersion || h.Stale().Owner.ChartVersion != owner.ChartVersion)
}

// upgradesBeforeUninstall returns what a release can be upgraded to before it is uninstalled. The new chart can reach
// it first, and so can its new spec, if its parent applies that before it is deleted itself.
func upgradesBeforeUninstall(h controller.Handover) []*controller.Rendering {
	var upgrades []*controller.Rendering
	if getsNewChartFirst(h) {
		upgrades = append(upgrades, h.Stale())
	}
	if !h.OwnerFate.Lost() {
		return upgrades
	}
	interim := interimOf(h)
	if interim == nil || manifest.Spec[releaseSpec](interim.Manifest).Suspend {
		return upgrades
	}
	if hasNewChart(h) {
		return append(upgrades, controller.NewRendering(h.Object.Owner, h.Namesake))
	}
	if !interim.Manifest.Equal(h.Object.Owner.Object.Manifest) {
		return append(upgrades, h.Early())
	}
	return upgrades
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

// isAppliedBeforeUpgrade reports whether the new owner of an object applies it before a release can upgrade. Whatever starts
// the upgrade must come from that owner, which applies its HelmReleases last, or from one that waits for it. A new chart waits for nothing.
func isAppliedBeforeUpgrade(h controller.Handover, release *repograph.Owner) bool {
	if h.Stale().Drops(h.Object.ID) {
		return false
	}
	inputs, adopter := []repograph.ID{release.ID}, h.Next.Owner.ID
	for _, reference := range release.References {
		if reference.Role != repograph.DependsOn {
			inputs = append(inputs, reference.Target)
		}
	}
	return !slices.ContainsFunc(inputs, func(id repograph.ID) bool {
		was, is := h.Base.Object(id), h.Head.Object(id)
		if was == is || was != nil && is != nil && was.Manifest.Equal(is.Manifest) {
			return false
		}
		bringer := cmp.Or(is, was).Owner
		return bringer == nil || bringer.ID != adopter && !waitsInEach(bringer.ID, adopter, h.Base, h.Head)
	})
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

// releaseTarget is what Helm knows a release by.
type releaseTarget struct{ name, namespace, storage string }

func (s releaseSpec) target(id repograph.ID) releaseTarget {
	const longest, hashed = 53, 12
	name := id.Name
	if s.TargetNamespace != "" {
		name = s.TargetNamespace + "-" + name
	}
	if name = cmp.Or(s.ReleaseName, name); len(name) > longest && !unknown.Has(name) {
		name = fmt.Sprintf("%s-%x", name[:longest-hashed-1], sha256.Sum256([]byte(name)))[:longest]
	}
	return releaseTarget{name, cmp.Or(s.TargetNamespace, id.Namespace), cmp.Or(s.StorageNamespace, id.Namespace)}
}

// storedAs names the Helm release of a HelmRelease with this spec.
func (s releaseSpec) storedAs(owner *repograph.Owner) repograph.ID {
	target := s.target(owner.ID)
	return repograph.HelmRelease.Named(owner.Destination.Cluster, target.storage, target.name)
}

// installedSpec returns the spec with which a base release was last installed or upgraded.
func installedSpec(owner *repograph.Owner) releaseSpec {
	return *manifest.Spec[releaseSpec](cmp.Or(owner.LastRun, owner.Object.Manifest))
}

// findReinstall reports whether a HelmRelease that is in both revisions is uninstalled on the way.
func findReinstall(base, head *repograph.Graph, before, after *repograph.Owner) (repograph.Reinstall, bool) {
	if before == nil || after == nil || sameRelease(base, head, before, after) {
		return repograph.Reinstall{}, false
	}
	was, is := installedSpec(before), releaseSpecOf(after)
	from, to := was.target(before.ID), is.target(after.ID)
	nameField := "spec.releaseName"
	if is.ReleaseName == "" && was.TargetNamespace != is.TargetNamespace {
		nameField = "spec.targetNamespace"
	}
	changeOf := func(what, from, to, field, remedy string) repograph.Reinstall {
		return repograph.Reinstall{What: what, From: from, To: to, At: after.Ref(field), Remedy: remedy, Certain: true}
	}
	changes := []repograph.Reinstall{
		changeOf("storage namespace", from.storage, to.storage, "spec.storageNamespace", "keep `storageNamespace: "+from.storage+"`"),
		changeOf("target namespace", from.namespace, to.namespace, "spec.targetNamespace", "keep the release in "+from.namespace+", or move its data first"),
		changeOf("release name", from.name, to.name, nameField, "set `releaseName: "+from.name+"`"),
	}
	if is.Upgrade.ChartNameChangeStrategy != "InPlaceUpdate" {
		old, current := was.chartName(base, before), is.chartName(head, after)
		// An address that stays the same holds the same chart, whichever side was downloaded.
		if old.guess != current.guess || old.known != "" && current.known != "" {
			changes = append(changes, repograph.Reinstall{
				What: "chart name", From: cmp.Or(old.known, old.guess), To: cmp.Or(current.known, current.guess), At: current.at,
				Remedy:  "set `upgrade.chartNameChangeStrategy: InPlaceUpdate` (helm-controller 1.6 or later)",
				Certain: old.known != "" && current.known != "",
			})
		}
	}
	for _, change := range changes {
		if change.From != change.To && change.From != "" && change.To != "" && !unknown.Has(change.From+change.To) {
			change.Certain = change.Certain && !is.Suspend
			return change, true
		}
	}
	return repograph.Reinstall{}, false
}

// sameRelease reports whether nothing that names a release or its chart has changed.
func sameRelease(base, head *repograph.Graph, before, after *repograph.Owner) bool {
	return before.Chart == after.Chart && before.Object.Manifest.Equal(after.Object.Manifest) &&
		!slices.ContainsFunc(after.References, func(reference repograph.Reference) bool {
			was, is := base.Object(reference.Target), head.Object(reference.Target)
			return reference.Role == repograph.Source && was != nil && is != nil && !was.Manifest.Equal(is.Manifest)
		})
}

// chartName is the name in Chart.yaml, which the address of an OCIRepository only hints at.
type chartName struct {
	known, guess string
	at           repograph.Ref
}

func (s releaseSpec) chartName(g *repograph.Graph, owner *repograph.Owner) chartName {
	chart := s.chart(owner.ID, func(id repograph.ID) *repograph.Manifest {
		return cmp.Or(g.Object(id), &repograph.Object{}).Manifest
	})
	name := chartName{known: owner.Chart, at: owner.Ref("spec.chart.spec.chart")}
	if s.ChartRef.Name != "" {
		name.at = owner.Ref("spec.chartRef.name")
	}
	switch source := g.Object(chart.SourceRef.from(owner.ID, sourceGroup)); {
	case chart.SourceRef.Kind == helmRepository && chart.Chart != "":
		name.guess = path.Base(chart.Chart)
		name.known = cmp.Or(name.known, name.guess)
	case chart.SourceRef.Kind == ociRepository && source != nil:
		name.guess, name.at = path.Base(manifest.Spec[chartSource](source.Manifest).URL), source.Ref("spec.url")
	}
	return name
}
