package applyorder

import (
	"fmt"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// checkHealthChecks finds the health checks on a new object whose owner starts only once the check has passed.
func checkHealthChecks(pass *lint.Pass) {
	base := pass.Change.Base
	for _, owner := range pass.Graph.Owners {
		for _, reference := range owner.References {
			copies := pass.Graph.Copies(reference.Target)
			if reference.Role != repograph.HealthCheck || len(copies) != 1 || len(base.Owners) == 0 {
				continue
			}
			target := copies[0]
			if base.Lookup(target.ID).Presence != repograph.Absent || !startsAfter(pass.Change, target.Owner, owner) {
				continue
			}
			pass.Report(lint.Diagnostic{
				At: owner.Ref(reference.Field), Subjects: []repograph.ID{owner.ID, target.ID},
				Message: fmt.Sprintf("%s will never be ready: it checks the health of %s, which comes from %s, and that waits for it",
					owner.ID.Title(), target.ID.Title(), target.Owner.ID.Title()),
				Related: []repograph.Evidence{{Message: "this provides it", At: target.Owner.Ref("metadata.name")}},
				Help:    "move the health check to " + target.Owner.ID.Title(),
			})
		}
	}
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
