package split

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Transfer says how a person carries data to an object of another name or namespace. No commit can.
type Transfer struct {
	From, To repograph.ID
	Why      string
	// Actions are to be done in order.
	Actions []string
}

// transfers returns one for each object with data that the last step lacks, and for which the change adds another.
func transfers(last, change *repograph.Change) []Transfer {
	var all []Transfer
	for _, fate := range change.Fates.With(repograph.Deleted, repograph.Orphaned) {
		from := fate.Object.ID
		isUnseenRelease := from.GroupKind() == repograph.HelmRelease && !fate.Object.Owns.Complete()
		if !change.Base.HoldsData(from.GroupKind()) && !isUnseenRelease || last.Head.InGit().Object(from) != nil {
			continue
		}
		if to := replacementOf(change, from); to != nil && (!isUnseenRelease || to.ID.Namespace != from.Namespace) {
			all = append(all, transfer(from, to.ID))
		}
	}
	for _, after := range change.Head.Owners {
		before := change.Base.Owner(after.ID)
		if _, reinstalls := change.Reinstalls[after.ID]; !reinstalls || before == nil || before.Complete() {
			continue
		}
		from, to := after.ID, after.ID
		if from.Namespace, to.Namespace = before.Destination.Namespace, after.Destination.Namespace; from != to {
			all = append(all, transfer(from, to))
		}
	}
	return all
}

// replacementOf returns the new object of the same kind that has the same name, or else the only one in the same namespace, or nil.
func replacementOf(change *repograph.Change, id repograph.ID) *repograph.Object {
	added := slices.DeleteFunc(slices.Clone(change.Head.OfKind(id.Cluster, id.GroupKind())), func(object *repograph.Object) bool {
		return change.Base.Object(object.ID) != nil
	})
	if i := slices.IndexFunc(added, func(object *repograph.Object) bool { return object.ID.Name == id.Name }); i >= 0 {
		return added[i]
	}
	if added = slices.DeleteFunc(added, func(object *repograph.Object) bool { return object.ID.Namespace != id.Namespace }); len(added) == 1 {
		return added[0]
	}
	return nil
}

func transfer(from, to repograph.ID) Transfer {
	t := Transfer{From: from, To: to}
	t.Why = fmt.Sprintf("%s is another object than %s, since Kubernetes can't rename one or move it to another namespace. It starts empty.",
		to.Title(), from.Title())
	const waive = "merge the change, with a waiver for the old one"
	switch from.GroupKind() {
	case repograph.Claim:
		volume, _ := commandFor([]controller.Sign{controller.Has(from, "spec.volumeName", "VOLUME")})
		t.Actions = rebind("find its volume: "+volume, "set spec.volumeName of "+to.Title()+" to that volume, stop the pods that use it, and "+waive)
	case repograph.HelmRelease:
		t.Actions = rebind("find the volume of each claim of the release: kubectl -n "+quote(from.Namespace)+" get persistentvolumeclaim",
			"give each new claim its old volume, through the chart's values for volumeName or an existing claim, and "+waive)
	default:
		t.Actions = []string{
			"keep " + from.Title() + " in git, and merge " + to.Title() + " beside it",
			"stop what writes to the old one, and restore a backup of it into the new one",
			"remove the old one, with a waiver",
		}
	}
	return t
}

// rebind returns the actions that hand a volume from one claim to another.
func rebind(find, merge string) []string {
	return []string{
		"take a backup, and " + find,
		`keep the volume when its claim goes: kubectl patch persistentvolume VOLUME -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'`,
		merge,
		`once the old claim is gone, free the volume for the new one: kubectl patch persistentvolume VOLUME -p '{"spec":{"claimRef":null}}'`,
	}
}
