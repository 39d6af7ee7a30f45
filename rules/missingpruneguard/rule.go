// Package missingpruneguard reports HelmReleases that one careless commit would uninstall.
package missingpruneguard

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule missing-prune-guard.
var Analyzer = &lint.Analyzer{Name: "missing-prune-guard", Doc: doc, Severity: lint.Note, FixOnRequest: true, Run: run}

func run(pass *lint.Pass) {
	for _, release := range pass.Graph.Owners {
		object, owner := release.Object, release.Parent()
		if release.ID.GroupKind() != repograph.HelmRelease || owner == nil || !owner.Prunes || object.Handling.Guarded {
			continue
		}
		d := lint.Diagnostic{
			At:       object.Ref("metadata.name"),
			Subjects: []repograph.ID{object.ID},
			Message:  fmt.Sprintf("%s has no prune guard, so moving it or renaming %s uninstalls it", object.ID.Title(), owner.ID.Title()),
			Help:     fmt.Sprintf("annotate it with `%s`", owner.Guard),
			Fix:      []lint.Edit{{At: object.Ref(""), Annotation: owner.Guard}},
		}
		if holdsData(release) {
			d.Severity = lint.Warning
			d.Message += " and can delete its volume"
		}
		pass.Report(d)
	}
}

// holdsData asks the chart where it is rendered, and the values where it is not.
func holdsData(release *repograph.Owner) bool {
	if slices.ContainsFunc(release.Objects, func(o *repograph.Object) bool {
		return o.ID.GroupKind() == repograph.Claim && !o.Handling.OutlivesOwner
	}) {
		return true
	}
	return !release.Complete() && manifest.Spec[struct {
		Values values `json:"values"`
	}](release.Object.Manifest).Values.persist()
}
