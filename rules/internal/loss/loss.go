// Package loss words what is lost when some objects are deleted.
package loss

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// WorstFirst sorts fates by how much their deletion can cost, and keeps the order of equals.
func WorstFirst(g *repograph.Graph, fates repograph.Fates) repograph.Fates {
	rank := func(fate *repograph.Fate) int {
		switch kind := fate.Object.ID.GroupKind(); {
		case fate.Controller:
			return 0
		case kind == repograph.HelmRelease:
			return 2
		case g.HoldsData(kind) && fate.Object.Owner.ID.GroupKind() != repograph.HelmRelease:
			return 1
		case g.Stateful(kind), fate.TakesUnknown:
			return 3
		}
		return 4
	}
	sorted := slices.Clone(fates)
	slices.SortStableFunc(sorted, func(a, b *repograph.Fate) int { return rank(a) - rank(b) })
	return sorted
}

// Matters reports whether a deletion can lose data, or takes the controller down.
func Matters(g *repograph.Graph, fate *repograph.Fate) bool {
	return fate.Controller || g.Stateful(fate.Object.ID.GroupKind()) && !fate.SparesObjects
}

var servesTraffic = []string{"Service", "Ingress", "Gateway", "HTTPRoute", "GRPCRoute", "Route", "IngressRoute"}

// Effect says, as a clause, what the deletion of an object means.
func Effect(g *repograph.Graph, fate *repograph.Fate) string {
	switch kind := fate.Object.ID.GroupKind(); {
	case fate.Controller:
		return "that takes the controller itself down"
	case kind == repograph.HelmRelease:
		return "that uninstalls the release"
	case kind == repograph.Namespace:
		return "everything in it goes too"
	case kind == repograph.CRD:
		return "every object of its kind goes too"
	case isRetained(g, fate.Object):
		return "the data stays on its disk, but nothing can mount it until a claim is bound to it again"
	case g.HoldsData(kind):
		return "its data goes with it"
	case fate.TakesUnknown:
		return "all that it applies goes too, and that could not be rendered"
	case refs.RunsPods(kind) && kind != repograph.Job && kind.Kind != "CronJob", slices.Contains(servesTraffic, kind.Kind):
		return "that is an outage"
	case fate.Object.Owns != nil && fate.SparesObjects:
		return "its objects stay"
	}
	return "it is missing until it is applied again"
}

var volume = repograph.GroupKind{Kind: "PersistentVolume"}

// isRetained reports whether an object is a volume that keeps its data when it is released, or the claim of one.
func isRetained(g *repograph.Graph, object *repograph.Object) bool {
	var fields struct {
		Spec struct {
			VolumeName    string `json:"volumeName"`
			ReclaimPolicy string `json:"persistentVolumeReclaimPolicy"`
		} `json:"spec"`
	}
	if object.Manifest.Unmarshal(&fields) != nil {
		return false
	}
	if object.ID.GroupKind() != repograph.Claim {
		return object.ID.GroupKind() == volume && cmp.Or(fields.Spec.ReclaimPolicy, "Retain") == "Retain"
	}
	id := volume.Named(object.ID.Cluster, "", fields.Spec.VolumeName)
	return slices.ContainsFunc(slices.Concat(object.Owner.Objects, g.Copies(id)), func(other *repograph.Object) bool {
		return other.ID == id && isRetained(g, other)
	})
}

// Others counts the fates after the first, as ", with 2 other objects", or gives "".
func Others(fates repograph.Fates) string {
	switch len(fates) {
	case 1:
		return ""
	case 2:
		return ", with " + fates[1].Object.ID.Title()
	}
	return fmt.Sprintf(", with %d other objects", len(fates)-1)
}

// TwinOf finds a new object of the same kind and name in another namespace.
func TwinOf(change *repograph.Change, id repograph.ID) *repograph.Object {
	for _, twin := range change.Head.OfKind(id.Cluster, id.GroupKind()) {
		if twin.ID.Name == id.Name && twin.ID.Namespace != "" && change.Base.Object(twin.ID) == nil {
			return twin
		}
	}
	return nil
}
