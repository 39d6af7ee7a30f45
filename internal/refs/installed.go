package refs

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// ComesWithController reports whether the installer of a controller creates an object, in any cluster.
func ComesWithController(g *repograph.Graph, id repograph.ID) bool {
	return slices.ContainsFunc(g.Owners, func(owner *repograph.Owner) bool {
		return slices.Contains(owner.Installed, id.In(owner.ID.Cluster))
	})
}
