package dependencycycle

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// edge is one dependsOn entry, or a Kustomization that is ready only once another owner is.
type edge struct {
	from, to *repograph.Owner
	field    string
}

func (e edge) ref() repograph.Ref { return e.from.Ref(e.field) }

func edges(graph *repograph.Graph, from *repograph.Owner) []edge {
	var found []edge
	for _, reference := range from.References {
		to := graph.Owner(reference.Target)
		if to == nil || to.ID.Unresolved() {
			continue
		}
		// A Kustomization skips a health check on itself.
		if reference.Role == repograph.DependsOn || reference.Role == repograph.HealthCheck && to != from {
			found = append(found, edge{from, to, reference.Field})
		}
	}
	for _, object := range from.Objects {
		if child := object.Owns; child != nil && child != from && from.ID.GroupKind() == repograph.Kustomization && object.Handling.Order.Awaited {
			found = append(found, edge{from, child, "spec.wait"})
		}
	}
	return found
}

// knots returns the strongly connected components that hold a loop, by Tarjan's algorithm.
func knots(graph *repograph.Graph) [][]*repograph.Owner {
	var found [][]*repograph.Owner
	var stack []*repograph.Owner
	// low is the lowest position on the stack that an owner reaches, or past the top once it has left.
	low := map[*repograph.Owner]int{}
	var visit func(*repograph.Owner)
	visit = func(owner *repograph.Owner) {
		if _, seen := low[owner]; seen {
			return
		}
		position, waitsForItself := len(stack), false
		low[owner], stack = position, append(stack, owner)
		for _, e := range edges(graph, owner) {
			visit(e.to)
			low[owner], waitsForItself = min(low[owner], low[e.to]), waitsForItself || e.to == owner
		}
		if low[owner] < position {
			return
		}
		if len(stack)-position > 1 || waitsForItself {
			found = append(found, slices.Clone(stack[position:]))
		}
		for _, member := range stack[position:] {
			low[member] = len(graph.Owners)
		}
		stack = stack[:position]
	}
	for _, owner := range graph.Owners {
		visit(owner)
	}
	return found
}

// shortestLoop returns the edges of a loop among some owners that starts with a given one.
func shortestLoop(graph *repograph.Graph, members []*repograph.Owner, first edge) []edge {
	isMember, reachedBy := setOf(members), map[*repograph.Owner]edge{first.to: first}
	for queue := []*repograph.Owner{first.to}; len(queue) > 0; queue = queue[1:] {
		for _, e := range edges(graph, queue[0]) {
			if _, seen := reachedBy[e.to]; !seen && isMember[e.to] {
				reachedBy[e.to], queue = e, append(queue, e.to)
			}
		}
	}
	loop := []edge{reachedBy[first.from]}
	for loop[len(loop)-1] != first {
		loop = append(loop, reachedBy[loop[len(loop)-1].from])
	}
	slices.Reverse(loop)
	return loop
}

func setOf(owners []*repograph.Owner) map[*repograph.Owner]bool {
	set := make(map[*repograph.Owner]bool, len(owners))
	for _, owner := range owners {
		set[owner] = true
	}
	return set
}
