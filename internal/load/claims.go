package load

import (
	"fmt"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxListedReplicas bounds the claims that are listed for one template.
const maxListedReplicas = 100

var statefulSet = repograph.GroupKind{Group: "apps", Kind: "StatefulSet"}

// claimFates says what becomes of the claims that Kubernetes made for the StatefulSets that are
// lost or scaled down. No owner applies them, so they stay unless the set's policy or their Namespace takes them.
func (d *decider) claimFates() repograph.Fates {
	fates := d.scaledAwayClaims()
	for _, set := range d.change.Fates {
		if set.Object.ID.GroupKind() != statefulSet || !set.Outcome.Lost() {
			continue
		}
		policy := retentionOf(set.Object)
		namespace := d.fates[repograph.Namespace.Named(set.Object.ID.Cluster, "", set.Object.ID.Namespace)]
		later := map[repograph.ID]*repograph.Object{}
		for _, claim := range claimsOf(set.Next) {
			later[claim.ID] = claim
		}
		for _, claim := range claimsOf(set.Object) {
			fate := &repograph.Fate{Object: claim, Next: later[claim.ID], Cause: set, RestsOn: set.RestsOn}
			explain := func(field, message string) {
				fate.Why = []repograph.Evidence{{Message: message, At: set.Object.Ref(field)}}
			}
			switch {
			case d.change.Base.Object(claim.ID) != nil || d.change.Head.Object(claim.ID) != nil:
				continue // git declares it, so it has a fate of its own
			case namespace != nil && namespace.Outcome.Lost():
				fate.Cause = namespace
				fate.SetLost(true)
			case policy.WhenDeleted == "Delete" && (set.Cause == nil || !set.Object.Handling.OrphansDependents):
				fate.SetLost(true)
				explain("spec.persistentVolumeClaimRetentionPolicy.whenDeleted", set.Object.ID.Title()+" deletes its claims")
			case fate.Next == nil:
				fate.Outcome = repograph.Orphaned
				explain("spec.volumeClaimTemplates", set.Object.ID.Title()+" leaves its claims behind")
			default:
				continue
			}
			fates = append(fates, fate)
		}
	}
	return fates
}

// claimsOf returns the claims of a StatefulSet's replicas. The set may be nil.
func claimsOf(set *repograph.Object) []*repograph.Object {
	if set == nil {
		return nil
	}
	spec := manifest.Spec[struct {
		Replicas int `json:"replicas"`
		Ordinals struct {
			Start int `json:"start"`
		} `json:"ordinals"`
		VolumeClaimTemplates []struct {
			Metadata struct {
				Name string `json:"name"`
			} `json:"metadata"`
			Spec manifest.Fields `json:"spec"`
		} `json:"volumeClaimTemplates"`
	}](set.Manifest)
	var claims []*repograph.Object
	for _, template := range spec.VolumeClaimTemplates {
		// A set that is scaled to zero keeps the claim of its first replica.
		for i := range min(max(spec.Replicas, 1), maxListedReplicas) {
			id := repograph.Claim.Named(set.ID.Cluster, set.ID.Namespace, fmt.Sprintf("%s-%s-%d", template.Metadata.Name, set.ID.Name, spec.Ordinals.Start+i))
			m, _ := manifest.New(manifest.Fields{ // what was decoded from JSON always encodes
				"apiVersion": "v1", "kind": id.Kind, "metadata": manifest.Fields{"name": id.Name, "namespace": id.Namespace},
				"spec": template.Spec,
			})
			m.Origin = set.Manifest.Origin
			claims = append(claims, &repograph.Object{ID: id, Manifest: m, Owner: set.Owner, Revision: set.Revision})
		}
	}
	return claims
}
