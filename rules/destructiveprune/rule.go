// Package destructiveprune reports what a change deletes for good.
package destructiveprune

import (
	_ "embed"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
	"github.com/gitopsvet/gitopsvet/rules/internal/loss"
)

//go:embed doc.md
var doc string

// Analyzer is the rule destructive-prune.
var Analyzer = &lint.Analyzer{
	Name: "destructive-prune", Doc: doc, Severity: lint.Error, Compares: true, YieldsTo: []string{"helm-reinstall"}, Run: run,
}

// deletions is one run of the rule.
type deletions struct {
	*lint.Pass
	head *refs.Index
	// isOneOfMany is set when several causes lose something, so that their findings should share one help.
	isOneOfMany bool
}

func run(pass *lint.Pass) {
	for _, endangered := range pass.Change.Endangered {
		pass.Report(wordEndangered(endangered))
	}
	r := &deletions{Pass: pass, head: refs.NewIndex(pass.Graph)}
	_, gone := loss.Split(pass.Change.Fates)
	for _, set := range emptiedSets(pass.Change) {
		isOfSet := func(f *repograph.Fate) bool { return f.First().Object.Owner == set }
		pass.ReportFates(gone.Where(isOfSet), func(fates repograph.Fates) (lint.Diagnostic, bool) {
			return r.wordEmptiedSet(set, fates), len(fates) > 0
		})
		gone = slices.DeleteFunc(gone, isOfSet)
	}
	gone = r.worthTelling(gone)
	causes := map[string]bool{}
	for cause := range gone.Losses().ByCause() {
		causes[cause] = true
	}
	r.isOneOfMany = len(causes) > 1
	for cause, all := range gone.ByCause() {
		pass.ReportFates(all, func(fates repograph.Fates) (lint.Diagnostic, bool) {
			isPartlyWaived := len(fates) < len(all)
			if fates = r.worthTelling(fates); len(fates) == 0 {
				return lint.Diagnostic{}, false
			}
			d := r.word(fates)
			d.Cause = cause
			return d, d.Severity > lint.Note || !isPartlyWaived // a note would say that no data goes
		})
	}
}

// worthTelling keeps the cascades that reach something stateful, or that remove an app.
func (r *deletions) worthTelling(fates repograph.Fates) repograph.Fates {
	tells := map[*repograph.Fate]bool{}
	for _, fate := range fates {
		stopsAnApp := fate.Cause != nil && loss.KeepsRunning(fate.Object.ID.GroupKind())
		tells[fate.First()] = tells[fate.First()] || loss.Matters(r.Graph, fate) || stopsAnApp
	}
	return fates.Where(func(f *repograph.Fate) bool { return tells[f.First()] })
}

// severityOf judges one deleted object.
func (r *deletions) severityOf(fate *repograph.Fate) lint.Severity {
	switch {
	case fate.Controller, fate.Loses != repograph.NoLoss, r.harmOf(fate).Message != "":
		return lint.Error
	case fate.Object.Owns == nil && r.Graph.Stateful(fate.Object.ID.GroupKind()):
		return lint.Warning
	}
	return lint.Note
}

// harmOf shows that a deletion is not what its author wants, or gives no evidence.
func (r *deletions) harmOf(fate *repograph.Fate) repograph.Evidence {
	id := fate.Object.ID
	isStateful := r.Graph.Stateful(id.GroupKind()) && (fate.Object.Owns == nil || fate.TakesUnknown)
	if fate.Outcome != repograph.Deleted || !isStateful {
		return repograph.Evidence{}
	}
	if user := r.userOf(fate); user != nil {
		return repograph.Evidence{Message: user.ID.Title() + " still needs " + id.Title(), At: user.Ref("metadata.name")}
	}
	if twin := loss.TwinOf(r.Change, id); twin != nil {
		return repograph.Evidence{Message: twin.ID.Title() + " starts afresh in its place", At: twin.Ref("metadata.name")}
	}
	before := fate.Object.Owner
	after := r.Graph.Owner(before.ID)
	isDroppedByNewChart := after != nil && after.ChartVersion != before.ChartVersion && fate.Cause == nil
	if isDroppedByNewChart && r.Graph.HoldsData(id.GroupKind()) && r.head.AsksForStorage(after) {
		return repograph.Evidence{Message: "the values still ask for storage, which the new chart no longer gives", At: after.Ref("spec.values")}
	}
	return repograph.Evidence{}
}

// userOf finds an object at head that mounts a claim, or lives in a Namespace or on a CRD.
func (r *deletions) userOf(fate *repograph.Fate) *repograph.Object {
	if kind := fate.Object.ID.GroupKind(); kind != repograph.Namespace && kind != repograph.Claim && kind != repograph.CRD {
		return nil
	}
	for _, use := range r.head.Dependants(fate.Object) {
		if use.Need == refs.Required {
			return use.By
		}
	}
	return nil
}
