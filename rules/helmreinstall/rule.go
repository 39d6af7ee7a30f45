// Package helmreinstall finds the changes after which a chart is installed anew.
package helmreinstall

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

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "helm-reinstall", Doc: doc, Severity: lint.Error, Compares: true, Run: run}

func run(pass *lint.Pass) {
	for _, release := range pass.Graph.Owners {
		change, reinstalls := pass.Change.Reinstalls[release.ID]
		if !reinstalls {
			continue
		}
		if change.Former != (repograph.ID{}) {
			reportSecondCopy(pass, release, change)
			continue
		}
		if fate := pass.Change.Fates.Of(release.ID); fate != nil && fate.Outcome.Lost() {
			continue // the HelmRelease itself is deleted first, which is another rule's finding
		}
		lost := pass.Change.Fates.Where(func(f *repograph.Fate) bool {
			owner := f.First().Object.Owner
			return f.Outcome.Lost() && owner != nil && owner.ID == release.ID
		})
		d := lint.Diagnostic{
			At: change.At, Subjects: append([]repograph.ID{release.ID}, lost.IDs()...), Help: change.Remedy,
		}
		verb := "will"
		if !change.Certain {
			d.Severity, verb = lint.Warning, "can"
		}
		if len(lost) == 0 && adoptsAll(pass.Change.Base.Owner(release.ID), release) {
			d.Severity = lint.Warning
		}
		d.Message = fmt.Sprintf("%s %s be uninstalled and installed anew: its %s changes from %s to %s", release.ID.Title(), verb, change.What, change.From, change.To)
		if losses := lost.Losses(); len(losses) > 0 {
			d.Message += "; that deletes the data of " + loss.List(loss.Titles(losses))
		}
		for _, fate := range lost.Losses() {
			d.Related = append(d.Related, repograph.Evidence{Message: "the uninstall deletes " + fate.Object.ID.Title(), At: fate.Object.Ref("metadata.name")})
		}
		pass.ReportFates(lost, func(rest repograph.Fates) (lint.Diagnostic, bool) {
			return d, len(rest) == len(lost) || len(rest.Losses()) > 0
		})
	}
}

// adoptsAll reports whether a new release has every object of the old one, so that none is left behind.
func adoptsAll(before, after *repograph.Owner) bool {
	return before.Complete() && !slices.ContainsFunc(before.Objects, func(old *repograph.Object) bool {
		return !slices.ContainsFunc(after.Objects, func(object *repograph.Object) bool { return object.ID == old.ID })
	})
}
