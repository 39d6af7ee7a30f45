// Package forceonstateful finds data that a forced apply would delete.
package forceonstateful

import (
	"cmp"
	_ "embed"
	"fmt"

	"github.com/gitopsvet/gitopsvet/internal/apiserver"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
	"github.com/gitopsvet/gitopsvet/rules/internal/loss"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "force-on-stateful", Doc: doc, Severity: lint.Warning, Run: run}

const narrow = "turn force off here, and ask for it only on the objects that need it"

func run(pass *lint.Pass) {
	recreated := pass.Change.Fates.Where(func(f *repograph.Fate) bool { return f.First().ByOwnRun && f.Outcome.Lost() })
	for _, fates := range recreated.ByCause() {
		pass.ReportFates(fates, func(fates repograph.Fates) (lint.Diagnostic, bool) { return wordRecreation(pass.Graph, fates) })
	}
	for object := range pass.Graph.Objects() {
		if !pass.Graph.HoldsData(object.ID.GroupKind()) || recreated.Of(object.ID) != nil {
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
			Message: object.ID.Title() + " can lose its data: force deletes it and creates it again whenever an update is refused",
			Help:    cmp.Or(object.Handling.Remedy, narrow),
		})
	}
}

// wordRecreation is for what a sync or upgrade deletes and creates again. A setting that base had too does not block.
func wordRecreation(g *repograph.Graph, fates repograph.Fates) (lint.Diagnostic, bool) {
	fates = loss.WorstFirst(g, fates)
	worst, first := fates[0], fates[0].First()
	d := lint.Diagnostic{
		At: first.Next.Ref("metadata.name"), Subjects: fates.IDs(), Cause: first.Object.ID.Qualified(), Worsened: true,
		Message: fmt.Sprintf("%s will be deleted and created again when %s runs%s; %s",
			worst.Object.ID.Title(), first.Object.Owner.ID.Title(), loss.Others(fates), loss.Effect(g, worst)),
		Related: worst.Evidence(), Help: first.Remedy,
	}
	if !first.Object.Handling.RecreatedOnRun {
		d.Severity = lint.Error
	}
	return d, loss.Matters(g, worst)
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
	refusal := apiserver.ImmutableChange(pass.Change, before, after)
	if refusal == nil {
		return false
	}
	field := refusal.Field
	pass.Report(lint.Diagnostic{
		Severity: lint.Error, At: after.At(field), Subjects: []repograph.ID{after.ID}, Cause: after.ID.Qualified() + " " + string(field),
		Message: fmt.Sprintf("%s will be deleted and created again, empty: %s, and force is on", after.ID.Title(), refusal),
		Related: []repograph.Evidence{forced.Handling.Why, {Message: "the live value", At: before.At(field)}},
		Help:    "undo that edit, or make a new one under another name and copy the data",
	})
	return true
}
