package applyorder

import (
	"fmt"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// checkReadiness finds the health checks and dependencies on a new object whose owner starts only once they are met.
func checkReadiness(pass *lint.Pass) {
	base := pass.Change.Base
	if len(base.Owners) == 0 {
		return // nothing tells what is new
	}
	for _, owner := range pass.Graph.Owners {
		for _, reference := range owner.References {
			copies := pass.Graph.Copies(reference.Target)
			isAwaited := reference.Role == repograph.HealthCheck || reference.Role == repograph.DependsOn
			if !isAwaited || len(copies) != 1 || base.Lookup(reference.Target).Presence != repograph.Absent {
				continue
			}
			target := copies[0]
			awaited := awaitedBy(pass.Change, target.Owner, owner)
			// If the entry itself arrives that late, the provider has started by then.
			if awaited == nil || startsAfter(pass.Change, owner.Parent(), awaited) {
				continue
			}
			pass.Report(lint.Diagnostic{
				At: owner.Ref(reference.Field), Subjects: []repograph.ID{owner.ID, target.ID},
				Message: fmt.Sprintf("%s will never be ready: it waits for %s, which comes from %s, and that waits for %s",
					owner.ID.Title(), target.ID.Title(), target.Owner.ID.Title(), awaited.ID.Title()),
				Related: []repograph.Evidence{{Message: "this provides it", At: target.Owner.Ref("metadata.name")}},
				Help:    "remove this entry, or move " + target.ID.Title() + " to a Kustomization that does not wait",
			})
		}
	}
}

// awaitedBy returns the owner that a provider starts after, among one and the parents that wait for it. Otherwise it returns nil.
func awaitedBy(change *repograph.Change, provider, owner *repograph.Owner) *repograph.Owner {
	for !startsAfter(change, provider, owner) {
		if owner.Parent() == nil || !owner.Object.Handling.Order.Awaited {
			return nil
		}
		owner = owner.Parent()
	}
	return owner
}

// startsAfter reports whether an owner applies the change only once another is ready: it depends on that one,
// or it is new and its parent does.
func startsAfter(change *repograph.Change, owner, other *repograph.Owner) bool {
	seen := map[*repograph.Owner]bool{}
	for queue := []*repograph.Owner{owner}; len(queue) > 0; queue = queue[1:] {
		current := queue[0]
		if current == nil || current == other || seen[current] {
			continue
		}
		seen[current] = true
		for _, reference := range current.References {
			if reference.Role != repograph.DependsOn {
				continue
			}
			if reference.Target == other.ID {
				return true
			}
			queue = append(queue, change.Head.Owner(reference.Target))
		}
		if change.Base.Owner(current.ID) == nil {
			queue = append(queue, current.Parent())
		}
	}
	return false
}
