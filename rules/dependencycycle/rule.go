// Package dependencycycle finds owners that wait for each other.
package dependencycycle

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "dependency-cycle", Doc: doc, Severity: lint.Error, NeedsNoOwner: true, Run: run}

// maxShown bounds how many steps of a loop are spelt out.
const maxShown = 8

func run(pass *lint.Pass) {
	for _, members := range knots(pass.Graph) {
		slices.SortFunc(members, func(a, b *repograph.Owner) int { return a.ID.Compare(b.ID) })
		loop := shortestLoop(pass.Graph, members, newestEdge(pass, members))
		d := lint.Diagnostic{
			At: loop[0].ref(), Cause: members[0].ID.Qualified(), Key: "loop",
			Help: "remove one of these dependsOn entries, or the wait or health check",
		}
		for _, member := range members {
			d.Subjects = append(d.Subjects, member.ID)
			d.RestsOn = cmp.Or(d.RestsOn, pass.Change.Idle[member.ID])
		}
		names := []string{loop[0].from.ID.Short()}
		for i, step := range loop[:min(len(loop), maxShown)] {
			names = append(names, step.to.ID.Short())
			if i > 0 {
				d.Related = append(d.Related, repograph.Evidence{Message: step.from.ID.Short() + " waits for " + step.to.ID.Short(), At: step.ref()})
			}
		}
		if len(loop) > maxShown {
			names = append(names, "...")
		}
		d.Message = loop[0].from.ID.Title() + " will wait for ever, in the loop " + strings.Join(names, " -> ")
		pass.Report(d)
	}
}

// newestEdge prefers a dependency that base lacks, since that one closed the loop.
func newestEdge(pass *lint.Pass, members []*repograph.Owner) edge {
	var inside []edge
	isMember := setOf(members)
	for _, member := range members {
		inside = append(inside, slices.DeleteFunc(edges(pass.Graph, member), func(e edge) bool { return !isMember[e.to] })...)
	}
	isNew := func(e edge) bool {
		before := pass.Change.Base.Owner(e.from.ID)
		return before == nil || !slices.ContainsFunc(edges(pass.Change.Base, before), func(old edge) bool { return old.to.ID == e.to.ID })
	}
	return inside[max(0, slices.IndexFunc(inside, isNew))]
}
