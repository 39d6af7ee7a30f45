package flux

import (
	"fmt"
	"path"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Recall deletes the data whose guard was added to its chart without a new version, and so never went live.
func (*Flux) Recall(change *repograph.Change, past controller.Past) {
	for _, fate := range change.Fates {
		isSpared := fate.Outcome == repograph.Orphaned && change.Base.HoldsData(fate.Object.ID.GroupKind())
		if isSpared && fate.Object.Owner.WaitsForVersion && isUpgradedOrUninstalled(change, fate.Object.Owner) {
			checkGuardWasDelivered(fate, past)
		}
	}
}

func isUpgradedOrUninstalled(change *repograph.Change, release *repograph.Owner) bool {
	if change.Head.Owner(release.ID) != nil {
		return true
	}
	fate := change.Fates.Of(release.ID)
	return fate != nil && fate.Outcome.Lost() && !fate.SparesObjects
}

func checkGuardWasDelivered(fate *repograph.Fate, past controller.Past) {
	owner := fate.Object.Owner
	mayHoldGuard := func(file string, _ bool) bool {
		return file == fate.Object.Manifest.Origin.Path || path.Base(file) == "values.yaml" && slices.Contains(owner.Inputs, file)
	}
	for _, earlier := range past(mayHoldGuard) {
		object := earlier.Graph.Object(fate.Object.ID)
		if object == nil || object.Owner == nil {
			return
		}
		if object.Owner.ChartVersion != owner.ChartVersion || !object.Owner.Object.Manifest.Equal(owner.Object.Manifest) {
			return // an upgrade has delivered it
		}
		if !object.Handling.OutlivesOwner {
			fate.Outcome, fate.Remedy = repograph.Deleted, "first merge a new version of the chart, and let it reconcile"
			fate.Why = []repograph.Evidence{{
				Message: fmt.Sprintf("its guard came with %s, which left the chart's version alone, so Flux never delivered it", earlier.Commit),
				At:      fate.Object.Ref("metadata.annotations"),
			}}
			return
		}
	}
}
