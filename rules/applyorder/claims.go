package applyorder

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/apiserver"
	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// checkLateBinding reports the new claims that stay Pending until a pod uses them, where no such pod starts while they are awaited.
func checkLateBinding(pass *lint.Pass, index *refs.Change) {
	for _, claim := range index.Edited() {
		if claim.ID.GroupKind() != repograph.Claim || !claim.Handling.Order.Awaited || index.Base.Exists(claim.ID) {
			continue
		}
		class := apiserver.LateBindingClass(pass.Graph, claim)
		if class == nil || !claim.Owner.Complete() {
			continue
		}
		users := slices.DeleteFunc(slices.Clone(index.Head.Users(claim.ID)), func(use refs.Use) bool { return !refs.RunsPods(use.By.ID.GroupKind()) })
		inTime := slices.DeleteFunc(slices.Clone(users), func(use refs.Use) bool { return comesAfter(use.By, claim) })
		var d lint.Diagnostic
		switch {
		case len(users) == 0 || slices.ContainsFunc(inTime, startsPodsAtOnce):
			continue
		case len(inTime) == 0:
			d = waitsForEachOther(claim, users[0].By)
		case holdsUpItsOwner(claim):
			d = waitsForSchedule(claim, inTime[0].By)
		default:
			continue
		}
		d.At, d.RestsOn = claim.Ref("metadata.name"), pass.Graph.AsImported(class)
		d.Related = []repograph.Evidence{{Message: "its class waits for the first consumer", At: class.Ref("volumeBindingMode")}}
		pass.Report(d)
	}
}

func startsPodsAtOnce(use refs.Use) bool { return use.By.ID.Kind != "CronJob" }

func waitsForEachOther(claim, user *repograph.Object) lint.Diagnostic {
	help := fmt.Sprintf("give the claim the wave and hook phase of %s", user.ID.Title())
	if user.Owner != claim.Owner {
		help = fmt.Sprintf("move the claim to %s", user.Owner.ID.Title())
	}
	return lint.Diagnostic{
		Subjects: []repograph.ID{claim.ID, user.ID}, Help: help,
		Message: fmt.Sprintf("%s is bound only once a pod uses it, and %s is applied only once it is bound, so the sync will never finish",
			claim.ID.Title(), user.ID.Title()),
	}
}

func waitsForSchedule(claim, cronJob *repograph.Object) lint.Diagnostic {
	return lint.Diagnostic{
		Severity: lint.Warning, Subjects: []repograph.ID{claim.ID, cronJob.ID},
		Message: fmt.Sprintf("%s is bound only once %s first runs, and %s waits for that", claim.ID.Title(), cronJob.ID.Title(), claim.Owner.ID.Title()),
		Help:    "add a Job that mounts the claim once, or use a class that binds at once",
	}
}

// holdsUpItsOwner reports whether an awaited claim keeps a run from ending while it is Pending. A sync does not wait for its last wave.
func holdsUpItsOwner(claim *repograph.Object) bool {
	if claim.Owner.Engine == repograph.Flux {
		return !claim.Handling.OutsideRelease
	}
	return slices.ContainsFunc(claim.Owner.Objects, func(object *repograph.Object) bool { return comesAfter(object, claim) })
}

// comesAfter reports whether an object is applied only once an awaited claim is healthy. Helm does not wait for a claim that is a hook.
func comesAfter(object, claim *repograph.Object) bool {
	if object.Owner == claim.Owner {
		return claim.Owner.Engine == repograph.ArgoCD && claim.Handling.Order.Before(object.Handling.Order)
	}
	return !claim.Handling.OutsideRelease && slices.ContainsFunc(object.Owner.References, func(reference repograph.Reference) bool {
		return reference.Role == repograph.DependsOn && reference.Target == claim.Owner.ID
	})
}
