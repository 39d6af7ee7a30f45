package load

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// scaledAwayClaims returns the fates of the claims that a StatefulSet deletes as it scales down.
func (d *decider) scaledAwayClaims() repograph.Fates {
	var fates repograph.Fates
	for before, after := range d.change.Updates() {
		if after.ID.GroupKind() != statefulSet || !deletesClaimsWhenScaled(before, after) {
			continue
		}
		if fate := d.fates[after.ID]; fate != nil && fate.Outcome.Lost() {
			continue
		}
		kept := claimsOf(after)
		if replicasOf(after) == 0 {
			kept = nil
		}
		for _, claim := range claimsOf(before) {
			isKept := slices.ContainsFunc(kept, func(other *repograph.Object) bool { return other.ID == claim.ID })
			if isKept || d.change.Base.Object(claim.ID) != nil {
				continue
			}
			fates = append(fates, &repograph.Fate{
				Object: claim, Outcome: repograph.Deleted, Remedy: "set `whenScaled: Retain` on " + after.ID.Title(),
				Why: []repograph.Evidence{{
					Message: fmt.Sprintf("%s deletes the claims of the replicas that it loses", after.ID.Title()),
					At:      after.Ref("spec.persistentVolumeClaimRetentionPolicy.whenScaled"),
				}},
			})
		}
	}
	return fates
}

func deletesClaimsWhenScaled(before, after *repograph.Object) bool {
	was, is := replicasOf(before), replicasOf(after)
	if is == unknownReplicas || is >= was || after.Owner.Manual || after.Handling.Update == repograph.Skipped {
		return false
	}
	if slices.ContainsFunc(after.Handling.KeptFields, repograph.Path("spec.replicas").Within) {
		return false
	}
	return retentionOf(after).WhenScaled == "Delete"
}

// unknownReplicas is for a set that leaves the number to an autoscaler, or to a value that is not in git.
const unknownReplicas = -1

func replicasOf(set *repograph.Object) int {
	replicas, isNumber := manifest.Spec[struct {
		Replicas any `json:"replicas"`
	}](set.Manifest).Replicas.(int64)
	if !isNumber {
		return unknownReplicas
	}
	return int(replicas)
}

// retention says when a StatefulSet deletes its claims.
type retention struct {
	WhenDeleted string `json:"whenDeleted"`
	WhenScaled  string `json:"whenScaled"`
}

func retentionOf(set *repograph.Object) retention {
	return manifest.Spec[struct {
		Policy retention `json:"persistentVolumeClaimRetentionPolicy"`
	}](set.Manifest).Policy
}
