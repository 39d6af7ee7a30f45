package diff

import (
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Between compares two clusters of one revision, as if the first were to become the second.
func Between(graph *repograph.Graph, first, second string, options Options) *Diff {
	change := &repograph.Change{Base: graph, Head: graph}
	d := &Diff{options: options, change: change, between: []string{first, second}, name: change.Namer()}
	var steps []*step
	for object := range graph.Objects() {
		if graph.Object(object.ID) != object {
			continue // another owner renders it too
		}
		s := &step{id: object.ID.In(second)}
		switch object.ID.Cluster {
		case first:
			s.before, s.after = object, graph.Object(s.id)
			switch {
			case s.after == nil:
				s.action = absence(graph, object, second, remove)
			case !s.before.Manifest.Equal(s.after.Manifest):
				s.action = update
			default:
				continue
			}
		case second:
			if graph.Object(object.ID.In(first)) != nil {
				continue
			}
			s.after, s.action = object, absence(graph, object, first, create)
		default:
			continue
		}
		steps = append(steps, s)
	}
	pairGeneratedNames(graph, steps)
	d.finish(steps)
	return d
}

// absence returns the action for an object that another cluster lacks, or unknown if a gap may hide it there.
func absence(graph *repograph.Graph, object *repograph.Object, other string, certain action) action {
	for owner := object.Owner; owner != nil; owner = owner.Parent() {
		twin := graph.Owner(owner.ID.In(other))
		if twin == nil {
			continue
		}
		if twin.Failure != nil || len(twin.GapsBeyond(owner)) > 0 {
			return unknown
		}
		break
	}
	return certain
}
