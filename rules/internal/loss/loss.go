// Package loss words what is lost when some objects are deleted.
package loss

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// WorstFirst sorts fates by how much their deletion can cost, and keeps the order of equals.
func WorstFirst(g *repograph.Graph, fates repograph.Fates) repograph.Fates {
	rank := func(fate *repograph.Fate) int {
		switch kind := fate.Object.ID.GroupKind(); {
		case fate.Controller:
			return 0
		case fate.Loses != repograph.NoLoss:
			return 1
		case g.HoldsData(kind):
			return 2
		case kind == repograph.HelmRelease:
			return 4
		case g.Stateful(kind):
			return 3
		}
		return 5
	}
	sorted := slices.Clone(fates)
	slices.SortStableFunc(sorted, func(a, b *repograph.Fate) int { return cmp.Or(rank(a)-rank(b), a.Loses.Compare(b.Loses)) })
	return sorted
}

// Matters reports whether a deletion can lose data, or takes the controller down.
func Matters(g *repograph.Graph, fate *repograph.Fate) bool {
	return fate.Controller || fate.Loses != repograph.NoLoss || g.Stateful(fate.Object.ID.GroupKind()) && !fate.SparesObjects
}

// Split divides what is deleted into what head still wants, which is lost on a move, and what goes for good.
// Where an owner's rendered objects move, the part that was not rendered is taken to move with them.
func Split(fates repograph.Fates) (moving, gone repograph.Fates) {
	handsOver := map[*repograph.Fate]bool{}
	for _, fate := range fates {
		handsOver[fate.Cause] = handsOver[fate.Cause] || fate.Moves()
	}
	for _, fate := range fates {
		switch {
		case fate.Moves(), fate.Loses == repograph.LostUnrendered && handsOver[fate]:
			moving = append(moving, fate)
		case fate.First().ByOwnRun:
		case fate.Outcome.Lost(), fate.Loses != repograph.NoLoss:
			gone = append(gone, fate)
		}
	}
	return moving, gone
}

var servesTraffic = []string{"Service", "Ingress", "Gateway", "HTTPRoute", "GRPCRoute", "Route", "IngressRoute"}

// Effect says, as a clause, what the deletion of an object means.
func Effect(g *repograph.Graph, fate *repograph.Fate) string {
	switch kind := fate.Object.ID.GroupKind(); {
	case fate.Controller:
		return "that takes the controller itself down"
	case fate.Loses == repograph.LostUnrendered:
		return takesAlong(kind) + ", and what could not be rendered may hold data"
	case fate.Retained && g.DataIn(kind) == repograph.LostVolume:
		return "the data stays on its disk, but nothing can mount it until a claim is bound to it again"
	case fate.Retained:
		return "it stays in the cloud, where nothing manages it any more"
	case g.HoldsData(kind):
		return "its data goes with it"
	case fate.Object.Owns != nil && fate.SparesObjects:
		return "its objects stay"
	case kind == repograph.HelmRelease, kind == repograph.Namespace, kind == repograph.CRD:
		return takesAlong(kind)
	case KeepsRunning(kind), slices.Contains(servesTraffic, kind.Kind):
		return "that is an outage"
	}
	return "it is missing until it is applied again"
}

func takesAlong(kind repograph.GroupKind) string {
	switch kind {
	case repograph.HelmRelease:
		return "that uninstalls the release"
	case repograph.Namespace:
		return "everything in it goes too"
	case repograph.CRD:
		return "every object of its kind goes too"
	}
	return "all that it applies goes too"
}

// KeepsRunning reports whether a type is a workload whose pods are meant to stay up.
func KeepsRunning(kind repograph.GroupKind) bool {
	return refs.RunsPods(kind) && kind != repograph.Job && kind.Kind != "CronJob"
}

// maxNamed bounds a sentence. The report's list of losses and the finding's subjects are complete.
const maxNamed = 10

// Others words the fates after the first, as ", with Cluster db/pg and 2 other objects", or gives "". It names each loss.
func Others(fates repograph.Fates) string {
	others := fates[1:]
	named := others.Losses()
	switch len(others) {
	case 0:
		return ""
	case 1:
		named = others
	}
	parts := Titles(named[:min(len(named), maxNamed)])
	switch rest := len(others) - len(parts); rest {
	case 0:
	case 1:
		parts = append(parts, "1 other object")
	default:
		parts = append(parts, fmt.Sprintf("%d other objects", rest))
	}
	return ", with " + List(parts)
}

// Titles names the object of each fate.
func Titles(fates repograph.Fates) []string {
	titles := make([]string, len(fates))
	for i, fate := range fates {
		titles[i] = fate.Object.ID.Title()
	}
	return titles
}

// List joins one or more parts as "a, b and c".
func List(parts []string) string {
	last := len(parts) - 1
	if last == 0 {
		return parts[0]
	}
	return strings.Join(parts[:last], ", ") + " and " + parts[last]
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
