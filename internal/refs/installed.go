package refs

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// installedServices are those of each controller that people route traffic to.
var installedServices = map[repograph.Engine][]string{
	repograph.ArgoCD: {"argocd-server", "argocd-applicationset-controller"},
	repograph.Flux:   {"webhook-receiver", "notification-controller"},
}

// ComesWithController reports whether a controller's installer creates an object: a root's Namespace, a Service
// in it, or the Secret with Flux's git key.
func ComesWithController(g *repograph.Graph, id repograph.ID) bool {
	var comesWith func(root *repograph.Owner) bool
	switch id.GroupKind() {
	case repograph.Namespace:
		comesWith = func(root *repograph.Owner) bool { return root.ID.Namespace == id.Name }
	case repograph.Secret:
		comesWith = func(root *repograph.Owner) bool {
			return root.Engine == repograph.Flux && root.ID.Short() == id.Short()
		}
	case Service:
		comesWith = func(root *repograph.Owner) bool {
			return root.ID.Namespace == id.Namespace && slices.Contains(installedServices[root.Engine], id.Name)
		}
	default:
		return false
	}
	return slices.ContainsFunc(g.Owners, func(owner *repograph.Owner) bool { return owner.Parent() == nil && comesWith(owner) })
}
