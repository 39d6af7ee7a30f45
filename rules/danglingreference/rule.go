// Package danglingreference finds references to objects that do not exist.
package danglingreference

import (
	"cmp"
	_ "embed"
	"fmt"

	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "dangling-reference", Doc: doc, Severity: lint.Warning, NeedsNoOwner: true, Run: run}

var verbs = map[repograph.Role]string{
	repograph.DependsOn: "waits for", repograph.Source: "takes its source from", repograph.HealthCheck: "checks the health of",
	repograph.Values: "reads values from", repograph.Variables: "reads variables from", repograph.Project: "belongs to",
	repograph.Decryption: "decrypts with",
}

// dangling is a reference whose target no owner renders.
type dangling struct {
	repograph.Reference
	from *repograph.Owner
}

func run(pass *lint.Pass) {
	world := &world{Pass: pass, index: refs.NewIndex(pass.Graph)}
	inGit := pass.Graph.InGit()
	for _, owner := range pass.Graph.Owners {
		for _, reference := range owner.References {
			ref := dangling{reference, owner}
			if owner.Assumed || ref.Target.Unresolved() || find(inGit, ref.Target) != nil || world.madeUnseen(ref) {
				continue
			}
			if d, ok := diagnose(world, ref); ok {
				d.At, d.Subjects, d.Cause = owner.Ref(ref.Field), []repograph.ID{owner.ID, ref.Target}, ref.Target.Qualified()
				d.Message = fmt.Sprintf("%s %s %s, %s", owner.ID.Title(), verbs[ref.Role], ref.Target.Title(), d.Message)
				d.RestsOn = cmp.Or(pass.Change.Idle[owner.ID], d.RestsOn)
				if set := owner.Author(); set != owner { // the reference is written in its template
					d.Subjects = append(d.Subjects, set.ID)
				}
				pass.Report(d)
			}
		}
	}
}

// find allows for a namespace that is written on a reference to a cluster-scoped object.
func find(graph *repograph.Graph, id repograph.ID) *repograph.Object {
	if object := graph.Object(id); object != nil {
		return object
	}
	id.Namespace = ""
	return graph.Object(id)
}

// diagnose returns the end of the message, with the severity, the evidence and the remedy.
func diagnose(w *world, ref dangling) (lint.Diagnostic, bool) {
	if before := find(w.Change.Base, ref.Target); before != nil {
		return removed(w, ref, before)
	}
	if meant := w.meant(ref); meant != nil {
		d := lint.Diagnostic{Severity: lint.Error, Message: "which does not exist", RestsOn: w.Graph.AsImported(meant)}
		if w.mayBeAnywhere(ref) && meant.Owner != ref.from && meant.ID.Kind == ref.Target.Kind || ref.Role == repograph.Decryption {
			d.Severity, d.Hedged, d.Message = lint.Warning, true, "which was not found (part of the repository could not be rendered)"
		}
		return pointAt(w, ref, meant, d), !awaitsOverlay(w, ref, meant)
	}
	if elsewhere := w.index.Namesakes(ref.Target); len(elsewhere) > 0 && ref.Role == repograph.Source {
		return lint.Diagnostic{
			Severity: lint.Error, Message: "which does not exist", Help: "set `namespace: " + elsewhere[0].ID.Namespace + "` on the reference",
			Related: []repograph.Evidence{{Message: "this creates " + elsewhere[0].ID.Title(), At: elsewhere[0].By.Ref("metadata.name")}},
		}, true
	}
	nearest := w.nearest(ref)
	d := lint.Diagnostic{Message: "which nothing in git makes", Help: "add it or remove the reference; waive this if it is made outside git"}
	isLikelyMissing := !w.oftenOutsideGit(ref)
	if imported := w.Graph.ImportOf(ref.Target.Cluster); imported.Covers(ref.Target) {
		d.Message += " and " + imported.Title() + " lacks"
		d.Help = "add it or remove the reference; if the cluster has it by now, run `gitopsvet import` again"
		isLikelyMissing = !w.mayExist(ref) && len(w.index.UnseenMakers(ref.Target)) == 0 || isLikelyMissing
	}
	if old, isLeft := w.leftBehind(ref); isLeft {
		d.Message += "; before its move it used the one in " + old.Namespace
		d.Help = "make one in " + ref.Target.Namespace + " too; waive this if that is done outside git"
		return d, true
	}
	if nearest != "" {
		d.Help = "did you mean " + nearest + "?"
	}
	return d, nearest != "" || isLikelyMissing
}

// awaitsOverlay reports whether an unowned base names an object as it is written. The overlay that
// completes the base can tell kustomize to rewrite that name.
func awaitsOverlay(w *world, ref dangling, meant *repograph.Object) bool {
	holder := ref.from.Object
	isInPiece := holder.Handling.Merges && holder.Owner != nil && holder.Owner.ID.GroupKind() == repograph.Build
	return isInPiece && meant.ID.Name != ref.Target.Name && w.Written(meant).Name == ref.Target.Name
}

func removed(w *world, ref dangling, before *repograph.Object) (lint.Diagnostic, bool) {
	d := lint.Diagnostic{
		Severity: lint.Error, Message: "which this change removes", Help: "remove the reference, or keep its target",
		Related: []repograph.Evidence{{Message: "it was here", At: before.Ref("")}},
	}
	switch outcome, known := w.outcome(before); {
	case !ref.from.InGit() && !outcome.Lost():
		return d, false // a rebuilt cluster has neither of them
	case outcome == repograph.Unknown, !known && w.isBehindFailure(ref):
		return d, false
	case w.mayHaveMoved(ref):
		d.Severity, d.Message = lint.Warning, "which this change removes, unless it moves to a part that could not be rendered"
	case outcome == repograph.Orphaned, before.Owner == nil:
		d.Severity, d.Message = lint.Warning, "which leaves git, so it will be missing from a rebuilt cluster"
	}
	if meant := w.meant(ref); meant != nil {
		return pointAt(w, ref, meant, d), true
	}
	if added := w.cluster(ref).added[placeOf(before.ID)]; len(added) == 1 {
		d.Help = "name " + added[0].Short() + " if that takes its place, or remove the reference"
	}
	return d, true
}

// pointAt adds the object that the reference was meant for, and what gave it another identity.
func pointAt(w *world, ref dangling, meant *repograph.Object, d lint.Diagnostic) lint.Diagnostic {
	written, why := w.Written(meant), w.Rewrites(meant)
	switch {
	case written.Name != meant.ID.Name && written.Name == ref.Target.Name, written.Namespace != meant.ID.Namespace && written.Namespace == ref.Target.Namespace:
		d.Message += ": it is written so, but rendered as " + meant.ID.Short()
		d.Related = append(d.Related, why...)
		d.Help = "name it as it is rendered: " + meant.ID.Short()
		return d
	case meant.ID.Kind != ref.Target.Kind && ref.Role == repograph.DependsOn:
		d.Help = fmt.Sprintf("a %[1]s can only depend on a %[1]s: name one, or move the dependency to the Kustomizations above", ref.Target.Kind)
	case meant.ID.Kind != ref.Target.Kind:
		d.Help = "set the kind to " + meant.ID.Kind
	case isConfig(ref.Target):
		d.Help = "it is only looked up in namespace " + ref.Target.Namespace + ", so put one there"
	default:
		d.Help = "set `namespace: " + meant.ID.Namespace + "` on the reference"
	}
	d.Related = append(append(d.Related, repograph.Evidence{Message: "this is " + meant.ID.Title(), At: meant.Ref("")}), why...)
	return d
}
