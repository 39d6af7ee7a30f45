// Package forceonstateful finds data that a forced apply would delete.
package forceonstateful

import (
	"cmp"
	_ "embed"
	"fmt"

	"github.com/gitopsvet/gitopsvet/internal/apiserver"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "force-on-stateful", Doc: doc, Severity: lint.Warning, Run: run}

const narrow = "turn force off here, and ask for it only on the objects that need it"

func run(pass *lint.Pass) {
	for object := range pass.Graph.Objects() {
		if !pass.Graph.HoldsData(object.ID.GroupKind()) {
			continue
		}
		before := pass.Change.Base.Object(object.ID)
		if before != nil && reportLoss(pass, before, object) || object.Handling.Update != repograph.Forced {
			continue
		}
		at := cmp.Or(object.Handling.Why.At, object.Ref(""))
		pass.Report(lint.Diagnostic{
			At: at, Subjects: []repograph.ID{object.ID},
			Cause: cmp.Or(at.Object, object).ID.Qualified(), Key: "forced",
			Message: object.ID.Title() + " can lose its data: force deletes it and makes it again whenever an update is refused",
			Help:    cmp.Or(object.Handling.Remedy, narrow),
		})
	}
}

// reportLoss heeds base too, since controllers also read a force marker from the live object.
func reportLoss(pass *lint.Pass, before, after *repograph.Object) bool {
	forced := after
	if after.Handling.Update == repograph.Patched {
		forced = before
	}
	if forced.Handling.Update != repograph.Forced {
		return false
	}
	field := apiserver.ImmutableChange(before, after)
	if field == "" {
		return false
	}
	pass.Report(lint.Diagnostic{
		Severity: lint.Error, At: after.Ref(field), Subjects: []repograph.ID{after.ID}, Cause: after.ID.Qualified() + " " + field,
		Message: fmt.Sprintf("%s will be deleted and made again empty: %s is immutable, and force is on", after.ID.Title(), field),
		Related: []repograph.Evidence{forced.Handling.Why, {Message: "the live value", At: before.Ref(field)}},
		Help:    "undo that edit, or make a new one under another name and copy the data",
	})
	return true
}
