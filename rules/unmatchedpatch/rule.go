// Package unmatchedpatch finds kustomize patches and image overrides that change nothing.
package unmatchedpatch

import (
	_ "embed"
	"path"

	"sigs.k8s.io/kustomize/api/pkg/util"

	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/internal/suggest"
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
				pass.Report(diagnose(pass.Graph, owner, patch))
			}
		}
	}
}

func diagnose(graph *repograph.Graph, owner *repograph.Owner, patch repograph.Patch) lint.Diagnostic {
	d := lint.Diagnostic{
		Message: "the patch for " + patch.Target + " matches nothing, so it is skipped in silence",
		Help:    "fix its target or remove it; a target sees names as they are before its own file's namespace and prefix",
	}
	list, name := repograph.Path("patches"), ".target.name"
	if patch.IsImage {
		list, name = "images", ".name"
		d.Message = "the override for the image " + patch.Target + " matches nothing, so every image stays as it is written"
		d.Help = "fix its name or remove it; it must be the whole name, as the layers below leave it"
		if nearest := nearestImage(graph, owner, patch.Name); nearest != "" {
			d.Help = "did you mean " + nearest + "? If not, " + d.Help
		}
	}
	if patch.Path == "" {
		d.At, d.Subjects = owner.Ref(patch.Field+name), []repograph.ID{owner.ID}
		d.Cause = useOf(owner, patch).place + " " + patch.Target
		return d
	}
	d.At = repograph.Ref{Revision: owner.Object.Revision, Path: patch.Path, Field: list, Text: patch.Name}
	d.Paths, d.Cause = []string{patch.Path}, patch.Path+" "+patch.Target
	return d
}

// nearestImage returns the name of an image of an owner that is spelt nearly as another, or has the same last part.
func nearestImage(graph *repograph.Graph, owner *repograph.Owner, written string) string {
	var names []string
	index := refs.NewIndex(graph)
	for _, object := range owner.Objects {
		for _, image := range index.Images(object) {
			name, _, _ := util.SplitImageName(image.Name)
			if name != written && path.Base(name) == path.Base(written) {
				return name
			}
			names = append(names, name)
		}
	}
	return suggest.Nearest(written, names)
}
