// Package destructiveprune reports stateful objects that a change deletes for good.
package destructiveprune

import (
	_ "embed"
	"fmt"

	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
	"github.com/gitopsvet/gitopsvet/rules/internal/loss"
)

//go:embed doc.md
var doc string

// Analyzer is the rule destructive-prune.
var Analyzer = &lint.Analyzer{
	Name: "destructive-prune", Doc: doc, Severity: lint.Warning, Compares: true, YieldsTo: []string{"helm-reinstall"}, Run: run,
}

func run(pass *lint.Pass) {
	head := refs.NewIndex(pass.Graph)
	gone := pass.Change.Fates.Where(func(f *repograph.Fate) bool { return f.Outcome.Lost() && !f.Moves() && !f.First().ByOwnRun })
	for cause, fates := range gone.ByCause() {
		pass.ReportFates(withData(pass.Graph, fates), func(fates repograph.Fates) (lint.Diagnostic, bool) {
			if fates = withData(pass.Graph, fates); len(fates) == 0 {
				return lint.Diagnostic{}, false
			}
			d := word(pass.Change, head, loss.WorstFirst(pass.Graph, fates))
			d.Cause = cause
			return d, true
		})
	}
}

// withData keeps the cascades that reach something stateful.
func withData(g *repograph.Graph, fates repograph.Fates) repograph.Fates {
	reaches := map[*repograph.Fate]bool{}
	for _, fate := range fates {
		reaches[fate.First()] = reaches[fate.First()] || loss.Matters(g, fate) || fate.Loses != repograph.NoLoss
	}
	return fates.Where(func(f *repograph.Fate) bool { return reaches[f.First()] })
}

func word(change *repograph.Change, head *refs.Index, fates repograph.Fates) lint.Diagnostic {
	worst, d := fates[0], lint.Diagnostic{Subjects: fates.IDs()}
	var harm repograph.Evidence
	for _, fate := range fates {
		if harm = harmOf(change, head, fate); harm.Message != "" || fate.Controller {
			worst, d.Severity = fate, lint.Error
			break
		}
	}
	others := append(repograph.Fates{worst}, fates.Where(func(f *repograph.Fate) bool { return f != worst })...)
	d.At, d.Related = worst.Object.Ref("metadata.name"), worst.Evidence()
	d.Message = fmt.Sprintf("%s will be deleted%s; %s", worst.Object.ID.Title(), loss.Others(others), loss.Effect(change.Head, worst))
	d.Help = fmt.Sprintf("if that is meant, put `Gitopsvet-Allow: destructive-prune %s REASON` in the commit message "+
		"(for a pre-commit hook, put what follows the colon in GITOPSVET_ALLOW)", worst.First().Object.ID)
	if worst.Remedy != "" {
		d.Help += "; if not, " + worst.Remedy
	}
	if harm.Message != "" {
		d.Message += ", and " + harm.Message
		d.Related = append(d.Related, harm)
	}
	return d
}

// harmOf shows that a deletion is not what its author wants, or gives no evidence.
func harmOf(change *repograph.Change, head *refs.Index, fate *repograph.Fate) repograph.Evidence {
	id := fate.Object.ID
	if fate.Outcome != repograph.Deleted || !change.Head.Stateful(id.GroupKind()) {
		return repograph.Evidence{}
	}
	if user := userOf(head, fate); user != nil {
		return repograph.Evidence{Message: user.ID.Title() + " still needs it", At: user.Ref("metadata.name")}
	}
	if twin := loss.TwinOf(change, id); twin != nil {
		return repograph.Evidence{Message: "it starts afresh in the namespace " + twin.ID.Namespace, At: twin.Ref("metadata.name")}
	}
	before := fate.Object.Owner
	if after := change.Head.Owner(before.ID); after != nil && after.ChartVersion != before.ChartVersion && fate.Cause == nil &&
		change.Head.HoldsData(id.GroupKind()) && head.AsksForStorage(after) {
		return repograph.Evidence{Message: "the values still ask for storage, which the new chart no longer gives", At: after.Ref("spec.values")}
	}
	return repograph.Evidence{}
}

// userOf finds an object at head that mounts a claim, or lives in a Namespace or on a CRD.
func userOf(head *refs.Index, fate *repograph.Fate) *repograph.Object {
	if kind := fate.Object.ID.GroupKind(); kind != repograph.Namespace && kind != repograph.Claim && kind != repograph.CRD {
		return nil
	}
	for _, use := range head.Dependants(fate.Object) {
		if use.Need == refs.Required {
			return use.By
		}
	}
	return nil
}
