package duplicateowner

import (
	"fmt"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
	"github.com/gitopsvet/gitopsvet/rules/internal/remark"
)

// reportCollisions reports the conflicts that the graph does not show as two copies of an object.
func reportCollisions(pass *lint.Pass) {
	for _, collision := range pass.Graph.Review.Collisions {
		d := remark.Diagnostic(collision)
		if pass.Graph.Owner(d.Subjects[0]).InGit() {
			d.Severity = lint.Error
		}
		pass.Report(d)
	}
	for _, owner := range pass.Graph.Owners {
		for _, id := range owner.Repeated {
			if object := pass.Graph.Object(id); object != nil {
				pass.Report(lint.Diagnostic{
					Severity: lint.Error, At: object.Ref("metadata.name"), Subjects: []repograph.ID{id, owner.ID},
					Message: fmt.Sprintf("%s gives two different objects named %s, and at most one of them is applied", owner.ID.Title(), id.Title()),
					Help:    "give each a name of its own",
				})
			}
		}
	}
	for cause, fates := range pass.Change.Fates.Where(func(f *repograph.Fate) bool { return f.Contested }).ByCause() {
		first := fates[0]
		pass.Report(lint.Diagnostic{
			At: first.Next.Ref("metadata.name"), Subjects: fates.IDs(), Cause: cause, Worsened: true, Related: first.Why, Help: first.Remedy,
			Message: fmt.Sprintf("%s moves to %s, but %s keeps its hold on it", first.Object.ID.Title(), first.Next.Owner.ID.Title(), first.Object.Owner.ID.Title()),
		})
	}
}
