// Package duplicateowner finds objects that two owners apply.
package duplicateowner

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/apiserver"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "duplicate-owner", Doc: doc, Severity: lint.Warning, Run: run}

func run(pass *lint.Pass) {
	reportCollisions(pass)
	var diagnostics []lint.Diagnostic
	shared := map[[2]string]int{}
	for object := range pass.Graph.Objects() {
		copies := pass.Graph.Copies(object.ID)
		if len(copies) < 2 || copies[0] != object || object.ID.Unresolved() || object.ID.Name == "" {
			continue
		}
		if rivals := rivalsAmong(copies); len(rivals) > 1 {
			d := diagnose(pass, rivals)
			diagnostics = append(diagnostics, d)
			shared[[2]string{object.ID.Cluster, d.Cause}]++
		}
	}
	for _, d := range diagnostics {
		if d.Severity == lint.Error && overlapIsOld(pass, d.Subjects[0]) {
			d.Severity = lint.Warning
		}
		// Owners that share many objects are the cause. Otherwise the object is, in every namespace.
		if id := d.Subjects[0]; shared[[2]string{id.Cluster, d.Cause}] == 1 {
			d.Cause = id.Kind + " " + id.Name
		}
		pass.Report(d)
	}
}

// overlapIsOld reports whether a new object is shared only because its owners already read the same files.
func overlapIsOld(pass *lint.Pass, id repograph.ID) bool {
	base, copies := pass.Change.Base, pass.Graph.Copies(id)
	first, second := base.Owner(copies[0].Owner.ID), base.Owner(copies[1].Owner.ID)
	if first == nil || second == nil || base == pass.Graph || len(base.Copies(id)) > 0 {
		return false
	}
	return slices.ContainsFunc(first.Objects, func(old *repograph.Object) bool {
		return slices.ContainsFunc(base.Copies(old.ID), func(other *repograph.Object) bool { return other.Owner == second })
	})
}

// rivalsAmong keeps one copy for each owner that holds on to the object. A hook is made anew for
// each run, and an object that is only created when it is missing is fought over by nobody. An owner
// whose name is not known stands for any number of them, in clusters that may not be the same.
func rivalsAmong(copies []*repograph.Object) []*repograph.Object {
	rivals := slices.DeleteFunc(slices.Clone(copies), func(o *repograph.Object) bool {
		update := o.Handling.Update
		return o.Manifest.NameVaries || o.Owner.ID.Unresolved() || update == repograph.Skipped || update == repograph.Replaced || update == repograph.ReplacedOnSuccess
	})
	slices.SortStableFunc(rivals, func(a, b *repograph.Object) int { return a.Owner.ID.Compare(b.Owner.ID) })
	return slices.CompactFunc(rivals, func(a, b *repograph.Object) bool { return a.Owner == b.Owner })
}

func diagnose(pass *lint.Pass, rivals []*repograph.Object) lint.Diagnostic {
	had := map[repograph.ID]bool{}
	for _, before := range pass.Change.Base.Copies(rivals[0].ID) {
		had[before.Owner.ID] = true
	}
	newest := max(0, slices.IndexFunc(rivals, func(o *repograph.Object) bool { return !had[o.Owner.ID] }))
	object, others := rivals[newest], slices.Delete(slices.Clone(rivals), newest, newest+1)
	other, field := others[0], repograph.Path("")
	for i := 0; i < len(others) && field == ""; i++ {
		if field = apiserver.Difference(object.Manifest, others[i].Manifest); field != "" {
			other = others[i]
		}
	}
	owners := object.Owner.ID.Title() + " and " + other.Owner.ID.Title()
	if len(rivals) > 2 {
		owners = fmt.Sprintf("%s, %s and %d more", object.Owner.ID.Title(), other.Owner.ID.Title(), len(rivals)-2)
	}
	d := lint.Diagnostic{
		At: object.At(field), Subjects: []repograph.ID{object.ID},
		Cause: rivals[0].Owner.ID.Qualified() + " " + rivals[1].Owner.ID.Qualified(), Key: "shared",
		Message: fmt.Sprintf("%s is applied by %s, so one that drops it can delete it under the other", object.ID.Title(), owners),
		Related: []repograph.Evidence{{Message: "this applies it", At: object.Owner.Ref("")}, {Message: "so does this", At: other.Owner.Ref("")}},
		Help:    "leave it to one of them",
	}
	if guard := object.Owner.Guard; len(had) > 1 && guard.Key != "" && !object.Handling.Guarded {
		d.Help = fmt.Sprintf("leave it to one of them; merge `%s` on it first, or the one that lets go can delete it", guard)
	}
	switch {
	case object.Owner.Manual || other.Owner.Manual: // nothing is applied again until a person asks
	case stripsGuard(object, other):
		d.Severity = lint.Error
		d.Message = fmt.Sprintf("%s will lose its guard again and again: %s apply it, and only one of them guards it", object.ID.Title(), owners)
	case field != "":
		d.Severity = lint.Error
		d.Message = fmt.Sprintf("%s will be changed back and forth: %s apply it and disagree on %s", object.ID.Title(), owners, field)
	case object.Owns != nil || other.Owns != nil:
		d.Severity = lint.Error
		d.Message = fmt.Sprintf("%s is applied by %s, so one that drops it can delete it and all that it applies", object.ID.Title(), owners)
	}
	return d
}

// stripsGuard reports whether two owners of one controller disagree on an object's guard. Each then takes off what the other sets.
func stripsGuard(one, other *repograph.Object) bool {
	if one.Owner.Engine != other.Owner.Engine {
		return false
	}
	if one.Owner.Engine == repograph.Flux {
		return one.Handling.Guarded != other.Handling.Guarded
	}
	// An Application's own sync options can guard an object too, and the other one leaves those alone.
	isGuardedAlike := one.Handling.Guarded == other.Handling.Guarded && one.Handling.OutlivesOwner == other.Handling.OutlivesOwner
	return !isGuardedAlike && !maps.Equal(one.Manifest.Annotations, other.Manifest.Annotations)
}
