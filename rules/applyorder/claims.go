package applyorder

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/apiserver"
	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// checkLateBinding reports the new claims that stay Pending until a pod uses them, while each such pod waits for the claim.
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
		if len(users) == 0 || slices.ContainsFunc(users, func(use refs.Use) bool { return !comesAfter(use.By, claim) }) {
			continue
		}
		user := users[0].By
		help := fmt.Sprintf("give the claim the wave and hook phase of %s", user.ID.Title())
		if user.Owner != claim.Owner {
			help = fmt.Sprintf("move the claim to %s", user.Owner.ID.Title())
		}
		pass.Report(lint.Diagnostic{
			At: claim.Ref("metadata.name"), Subjects: []repograph.ID{claim.ID, user.ID}, Help: help, RestsOn: pass.Graph.AsImported(class),
			Message: fmt.Sprintf("%s is bound only once a pod uses it, and %s is applied only once it is bound, so the sync will never finish",
				claim.ID.Title(), user.ID.Title()),
			Related: []repograph.Evidence{{Message: "its class waits for the first consumer", At: class.Ref("volumeBindingMode")}},
		})
	}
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
