package cli_test

import (
	"github.com/gitopsvet/gitopsvet/cli"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// This is the whole of a program that has the built-in rules and one more.
func ExampleMain() {
	cli.Main(&lint.Analyzer{
		Name: "naked-pod", Doc: "A Pod has no controller, so nothing replaces it.",
		Run: func(pass *lint.Pass) {
			for object := range pass.Graph.Objects() {
				if object.ID.GroupKind() == (repograph.GroupKind{Kind: "Pod"}) {
					pass.Report(lint.Diagnostic{
						At: object.Ref("kind"), Subjects: []repograph.ID{object.ID},
						Message: object.ID.Title() + " will not come back when its node fails", Help: "use a Deployment or a Job",
					})
				}
			}
		},
	})
}
