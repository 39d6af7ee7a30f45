// Package forceonstateful finds data that a forced apply would delete.
package forceonstateful

import (
	"cmp"
	_ "embed"
	"fmt"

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
	isForced := func(f *repograph.Fate) bool { return !f.Refusal.At.IsZero() }
	for _, fate := range recreated.Where(isForced) {
		pass.ReportFates(repograph.Fates{fate}, wordForcedEdit)
	}
	for _, fates := range recreated.Where(func(f *repograph.Fate) bool { return !isForced(f) }).ByCause() {
		pass.ReportFates(fates, func(fates repograph.Fates) (lint.Diagnostic, bool) { return wordRecreation(pass.Graph, fates) })
	}
	for object := range pass.Graph.Objects() {
		if object.Handling.Update != repograph.Forced || !pass.Graph.HoldsData(object.ID.GroupKind()) || recreated.Of(object.ID) != nil {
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

// wordRecreation is for what a sync or upgrade deletes and creates again.
// A setting that base had too blocks only if data goes.
func wordRecreation(g *repograph.Graph, fates repograph.Fates) (lint.Diagnostic, bool) {
	fates = loss.WorstFirst(g, fates)
	worst, first := fates[0], fates[0].First()
	d := lint.Diagnostic{
		At: first.Next.Ref("metadata.name"), Subjects: fates.IDs(), Cause: first.Object.ID.Qualified(), Worsened: true,
		Message: fmt.Sprintf("%s will be deleted and created again when %s runs%s; %s",
			worst.Object.ID.Title(), first.Object.Owner.ID.Title(), loss.Others(fates), loss.Effect(g, worst)),
		Related: worst.Evidence(), Help: first.Remedy,
	}
	if !first.Object.Handling.RecreatedOnRun || len(fates.Losses()) > 0 {
		d.Severity = lint.Error
	}
	return d, loss.Matters(g, worst)
}

// wordForcedEdit is for one object whose update is refused while force is on.
func wordForcedEdit(fates repograph.Fates) (lint.Diagnostic, bool) {
	id, refusal := fates[0].Object.ID, fates[0].Refusal
	return lint.Diagnostic{
		Severity: lint.Error, At: refusal.At, Subjects: []repograph.ID{id}, Cause: id.Qualified() + " " + string(refusal.At.Field),
		Message: fmt.Sprintf("%s will be deleted and created again, empty: %s, and force is on", id.Title(), refusal.Message),
		Related: fates[0].Why, Help: "undo that edit, or make a new one under another name and copy the data",
	}, true
}
