package flux

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Hangs finds an owner that impersonates a ServiceAccount which stays, while all the bindings of that account go.
// Flux then tries to delete the owner's objects without the rights, and keeps its finalizer.
func (*Flux) Hangs(change *repograph.Change, owner *repograph.Owner, _ func() *controller.Rendering) *controller.Hang {
	name := manifest.Spec[struct {
		ServiceAccountName string `json:"serviceAccountName"`
	}](owner.Object.Manifest).ServiceAccountName
	account := repograph.GroupKind{Kind: "ServiceAccount"}.Named(owner.Destination.Cluster, owner.ID.Namespace, name)
	if name == "" || !owner.Prunes || change.Head.Object(account) == nil || len(bindingsOf(change.Head, account)) > 0 {
		return nil
	}
	bindings := bindingsOf(change.Base, account)
	if len(bindings) == 0 || slices.ContainsFunc(bindings, func(binding *repograph.Object) bool {
		fate := change.Fates.Of(binding.ID)
		return fate == nil || !fate.Outcome.Lost()
	}) {
		return nil
	}
	return &controller.Hang{
		MayEnd: true, Remedy: "remove " + owner.ID.Title() + " first, and " + bindings[0].ID.Title() + " in a later change",
		Why: []repograph.Evidence{
			{Message: "Flux deletes its objects as this account", At: owner.Ref("spec.serviceAccountName")},
			{Message: "the change also deletes this, which gives the account its rights", At: bindings[0].Ref("metadata.name")},
		},
	}
}

func bindingsOf(g *repograph.Graph, account repograph.ID) []*repograph.Object {
	var bindings []*repograph.Object
	for _, kind := range []string{"RoleBinding", "ClusterRoleBinding"} {
		for _, binding := range g.OfKind(account.Cluster, repograph.GroupKind{Group: "rbac.authorization.k8s.io", Kind: kind}) {
			subjects := manifest.Decoded[struct {
				Subjects []objectRef `json:"subjects"`
			}](binding.Manifest).Subjects
			if slices.ContainsFunc(subjects, func(subject objectRef) bool { return subject.from(binding.ID, "") == account }) {
				bindings = append(bindings, binding)
			}
		}
	}
	return bindings
}
