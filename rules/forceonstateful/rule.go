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
	var refusals []repograph.Evidence
	byRefusal := map[repograph.Evidence]repograph.Fates{}
	for _, fate := range recreated {
		refusal := fate.First().Refusal
		if refusal.Message != "" && byRefusal[refusal] == nil {
			refusals = append(refusals, refusal)
		}
		byRefusal[refusal] = append(byRefusal[refusal], fate)
	}
	for _, refusal := range refusals {
		pass.ReportFates(byRefusal[refusal], func(fates repograph.Fates) (lint.Diagnostic, bool) { return wordRefusal(pass.Graph, fates), true })
	}
	for _, fates := range byRefusal[repograph.Evidence{}].ByCause() {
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

// wordRefusal is for what force or a remediation deletes because the API server refuses one object.
func wordRefusal(g *repograph.Graph, fates repograph.Fates) lint.Diagnostic {
	fates = loss.WorstFirst(g, fates)
	worst, first := fates[0], fates[0].First()
	verb, again := "will", " and created again"
	if !worst.IsCertain() {
		verb = "can"
	}
	if first.Next == nil {
		again = ""
	} else if worst.Loses.IsData() {
		again += ", empty"
	}
	reason := first.Refusal.Message
	if worst != first {
		reason = "in " + first.Object.ID.Title() + ", " + reason
	}
	at := first.Refusal.At
	d := lint.Diagnostic{
		At: at, Subjects: fates.IDs(), Cause: at.Object.ID.Qualified() + " " + string(at.Field), Worsened: true,
		Message: fmt.Sprintf("%s %s be deleted%s%s: %s", worst.Object.ID.Title(), verb, again, loss.Others(fates), reason),
		Related: worst.Evidence(), Help: cmp.Or(first.Remedy, "undo that edit, or make a new one under another name and copy the data"),
	}
	switch {
	case worst.Controller, worst.Loses != repograph.NoLoss, g.HoldsData(worst.Object.ID.GroupKind()):
		d.Severity = lint.Error
	case len(fates) == 1 && first.Next != nil && first.Remedy == "":
		d.Severity, d.Help = lint.Note, "there is nothing to do if its pods may stop for a while; no data goes with it"
	}
	return d
}
