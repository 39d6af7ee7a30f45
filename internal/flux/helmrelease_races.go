package flux

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// This file has the upgrades that a release can make on the way, as its spec, its values and its chart arrive one by one.

// staleUpgrade is the upgrade with the base spec, when a chart in git arrives before the parent has applied the new one.
func staleUpgrade(h controller.Handover) controller.Verdict {
	owner := h.Object.Owner
	keepsItsSpec := h.Successor != nil && h.Successor.Object.Manifest.Equal(owner.Object.Manifest)
	if keepsItsSpec && len(h.EditedSettings) == 0 || !getsNewChartFirst(h) || !h.Stale().Drops(h.Object.ID) {
		return controller.Verdict{}
	}
	verdict := dropped(h, owner, "%s can get the new chart before its new spec or values, and that upgrade deletes what the chart then lacks")
	verdict.Action = min(verdict.Action, controller.Race)
	if h.Stays() && verdict.Action == controller.Race {
		verdict.Remedy = "first merge the new values alone, and change the chart in the next commit; or " + verdict.Remedy
	}
	return verdict
}

// earlyUpgrade is the upgrade with the head spec and the old chart, when that comes through another source than the spec.
func earlyUpgrade(h controller.Handover) controller.Verdict {
	owner, next := h.Object.Owner, h.Successor
	if !h.Stays() || h.OwnerFate.Lost() || !next.InGit() || next.Suspended || next.Object.Manifest.Equal(owner.Object.Manifest) {
		return controller.Verdict{}
	}
	if len(owner.Paths) == 0 || !mayReadOldFiles(h, next) || !h.Early().Drops(h.Object.ID) {
		return controller.Verdict{}
	}
	verdict := dropped(h, next, "%s can get its new spec before its source has the new chart, and that upgrade deletes what the old chart then lacks")
	if verdict.Action >= controller.Race {
		verdict.Action, verdict.Remedy = controller.Race, "keep the old values until the new chart is live; or "+verdict.Remedy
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
		return append(upgrades, h.InterimRun())
	}
	if !interim.Manifest.Equal(h.Object.Owner.Object.Manifest) {
		return append(upgrades, h.Early())
	}
	return upgrades
}

// isAppliedBeforeUpgrade reports whether the new owner of an object applies it before a release can upgrade. Whatever starts
// the upgrade must come from that owner, which applies its HelmReleases last, or from one that waits for it. A new chart waits for nothing.
func isAppliedBeforeUpgrade(h controller.Handover, release *repograph.Owner) bool {
	if h.Stale().Drops(h.Object.ID) {
		return false
	}
	adopter := h.Next.Owner.ID
	return !slices.ContainsFunc(append([]repograph.ID{release.ID, sourceOf(release)}, release.Settings...), func(id repograph.ID) bool {
		edited := controller.Edited(h.Base, h.Head, id)
		if edited == nil {
			return false
		}
		return edited.Owner == nil || edited.Owner.ID != adopter && !waitsInEach(edited.Owner.ID, adopter, h.Base, h.Head)
	})
}
