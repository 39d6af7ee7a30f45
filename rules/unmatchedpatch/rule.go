// Package unmatchedpatch finds kustomize patches that change nothing.
package unmatchedpatch

import (
	_ "embed"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "unmatched-patch", Doc: doc, Severity: lint.Warning, NeedsNoOwner: true, Run: run}

// use identifies a patch across builds and clusters.
type use struct{ place, target string }

// useOf takes equal patches in the specs of sibling owners for one, as their parent may have put it in all.
func useOf(owner *repograph.Owner, patch repograph.Patch) use {
	switch {
	case patch.Path != "":
		return use{patch.Path, patch.Target}
	case owner.Parent() != nil:
		return use{owner.Parent().ID.Qualified(), patch.Target}
	}
	return use{owner.ID.Qualified(), patch.Target}
}

func run(pass *lint.Pass) {
	matched, inFailedBuild := map[use]bool{}, map[string]bool{}
	for _, owner := range pass.Graph.Owners {
		for _, patch := range owner.Patches {
			if patch.Matched {
				matched[useOf(owner, patch)] = true
			}
		}
		if owner.Failure != nil {
			for _, input := range owner.Inputs {
				inFailedBuild[input] = true
			}
		}
	}
	for _, owner := range pass.Graph.Owners {
		for _, patch := range owner.Patches {
			if owner.Pin == "" && !matched[useOf(owner, patch)] && !inFailedBuild[patch.Path] {
				pass.Report(diagnose(owner, patch))
			}
		}
	}
}

func diagnose(owner *repograph.Owner, patch repograph.Patch) lint.Diagnostic {
	d := lint.Diagnostic{
		Message: "the patch for " + patch.Target + " matches nothing, so it is skipped in silence",
		Help:    "fix its target or remove it; a target sees names as they are before its own file's namespace and prefix",
	}
	if patch.Path == "" {
		d.At, d.Subjects = owner.Ref(patch.Field+".target.name"), []repograph.ID{owner.ID}
		d.Cause = useOf(owner, patch).place + " " + patch.Target
		return d
	}
	d.At = repograph.Ref{Revision: owner.Object.Revision, Path: patch.Path, Field: "patches", Text: patch.Name}
	d.Paths, d.Cause = []string{patch.Path}, patch.Path+" "+patch.Target
	return d
}
