// Package unsafemove reports objects that are deleted on their way from one owner to another.
package unsafemove

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
	"github.com/gitopsvet/gitopsvet/rules/internal/loss"
)

//go:embed doc.md
var doc string

// Analyzer is the rule unsafe-move.
var Analyzer = &lint.Analyzer{
	Name: "unsafe-move", Doc: doc, Severity: lint.Warning, Compares: true, YieldsTo: []string{"helm-reinstall"}, Run: run,
}

func run(pass *lint.Pass) {
	reportAbandonedData(pass)
	moving, _ := loss.Split(pass.Change.Fates)
	for cause, all := range moving.ByCause() {
		pass.ReportFates(all, func(fates repograph.Fates) (lint.Diagnostic, bool) {
			fates = loss.WorstFirst(pass.Graph, fates)
			moved := fates[0]
			if !moved.Moves() { // an owner that is deleted for good, and whose objects move
				moved = all.Where((*repograph.Fate).Moves)[0]
			}
			d := word(pass.Change, fates, mover(moved))
			d.Cause = cause
			return d, true
		})
	}
}

func word(change *repograph.Change, fates repograph.Fates, moved *repograph.Fate) lint.Diagnostic {
	g, worst := change.Head, fates[0]
	verb := "will"
	if worst.Outcome == repograph.Raced || worst.MayStay {
		verb = "can"
	}
	// The journey names what moves.
	unnamed := fates.Where(func(fate *repograph.Fate) bool { return fate == worst || fate != moved })
	d := lint.Diagnostic{
		At:       moved.Next.Ref("metadata.name"),
		Subjects: fates.IDs(),
		Message: fmt.Sprintf("%s %s be deleted while %s%s; %s",
			worst.Object.ID.Title(), verb, journey(change.Base, worst, moved), loss.Others(unnamed), loss.Effect(g, worst)),
		Related: worst.Evidence(),
		Help:    moved.Remedy,
	}
	if loss.Matters(g, worst) {
		d.Severity = lint.Error
	}
	if !moved.Object.Handling.Guarded && moved.Next.Handling.Guarded && moved.Next.Manifest.Annotations[moved.Guard.Key] != "" {
		late := moved.Next.At(repograph.AnnotationPath(moved.Guard.Key))
		d.Related = append(d.Related, repograph.Evidence{Message: "this guard arrives with the move, too late to be live", At: late})
	}
	return d
}

// mover returns the highest object in a cascade that head still has.
func mover(fate *repograph.Fate) *repograph.Fate {
	for fate.Cause != nil && fate.Cause.Moves() {
		fate = fate.Cause
	}
	return fate
}

func journey(base *repograph.Graph, fate, moved *repograph.Fate) string {
	from, to := moved.Object.Owner.ID, moved.Next.Owner.ID
	who := "it"
	if moved != fate {
		who = moved.Object.ID.Title()
	}
	switch {
	case moved.TakenBy != nil:
		return moved.TakenBy.ID.Title() + " changes, and takes it over on the way"
	case from == to:
		return from.Title() + " changes"
	case slices.ContainsFunc(base.Copies(moved.Object.ID), func(shared *repograph.Object) bool { return shared.Owner.ID == to }):
		return fmt.Sprintf("%s leaves %s, although %s applies it too", who, from.Title(), to.Title())
	case from.Kind != to.Kind:
		return fmt.Sprintf("%s moves from %s to %s", who, from.Title(), to.Title())
	case from.Name == to.Name:
		return fmt.Sprintf("%s moves from %s to %s", who, from.Title(), to.Short())
	}
	return fmt.Sprintf("%s moves from %s %s to %s", who, from.Kind, from.Name, to.Name)
}

// reportAbandonedData finds the data that stays behind while its app starts afresh in another namespace.
func reportAbandonedData(pass *lint.Pass) {
	for _, fate := range pass.Change.Fates.With(repograph.Orphaned) {
		id := fate.Object.ID
		if twin := loss.TwinOf(pass.Change, id); twin != nil && pass.Graph.HoldsData(id.GroupKind()) && fate.Cause == nil {
			pass.Report(lint.Diagnostic{
				At: twin.Ref("metadata.name"), Subjects: []repograph.ID{id, twin.ID},
				Message: fmt.Sprintf("%s stays behind with its data, and %s starts empty", id.Title(), twin.ID.Title()),
				Help:    "copy the data or bind the old volume to the new one, then delete the old one by hand",
			})
		}
	}
}
