// Package invalidobject reports objects that the API server refuses, and fields that are dropped on the way to it.
package invalidobject

import (
	"cmp"
	_ "embed"
	"fmt"
	"regexp"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/schema"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule invalid-object.
var Analyzer = &lint.Analyzer{
	Name: "invalid-object", Doc: doc, Severity: lint.Error, SameInEveryCluster: true, NeedsNoOwner: true, Run: run,
	YieldsTo: []string{"removed-api", "undefined-variable", "sops-not-decrypted"},
}

// maxPerObject bounds the problems of one object that are looked at.
const maxPerObject = 50

var listIndex = regexp.MustCompile(`\[\d+\]`)

func run(pass *lint.Pass) {
	schemas := schema.NewSet(pass.Graph)
	for _, object := range slices.Concat(schemas.Affected(pass.Change, pass.All), pass.Recheck) {
		source, problems := schemas.Check(object)
		for _, p := range problems[:min(len(problems), maxPerObject)] {
			verdict := schemas.Verdict(pass.Change, object, source, p)
			if verdict == schema.Accepted || verdict != schema.Refused && !isWithinReach(pass, object, p) {
				continue
			}
			d := diagnose(object, source, p, verdict)
			if source.Source == schema.Imported && !p.Field.Within("metadata") {
				d.Message += ", going by " + pass.Graph.ImportOf(object.ID.Cluster).Title()
			}
			d.Key = identify(p)
			if file := pass.File(d.At); object.Manifest.Origin.Template != "" || file != pass.File(object.Ref("kind")) {
				// One patch, or one value for a chart, can break every object that it reaches.
				d.Cause = file + " " + object.ID.Kind + " " + identify(p)
			}
			pass.Report(d)
		}
	}
}

// identify names a problem so that it outlasts edits around it.
func identify(p schema.Problem) string { return listIndex.ReplaceAllString(p.Message, "[]") }

// isWithinReach reports whether the repository's authors wrote a field, and not those of a remote chart or base.
func isWithinReach(pass *lint.Pass, object *repograph.Object, p schema.Problem) bool {
	if object.Owner != nil && object.Owner.ID.GroupKind() == repograph.ApplicationSet {
		return false // the template is checked as a part of the ApplicationSet
	}
	return object.Manifest.Origin.Template == "" || pass.IsWritten(object.At(p.Field).Narrow(p.Text))
}

func diagnose(object *repograph.Object, source schema.Schema, p schema.Problem, verdict schema.Verdict) lint.Diagnostic {
	d := lint.Diagnostic{
		At: object.At(p.Field).Narrow(p.Text), Subjects: []repograph.ID{object.ID}, Cause: object.ID.Qualified() + " " + string(p.Field.EveryItem()),
		Severity: lint.Warning, Help: cmp.Or(p.Hint, "correct it"),
	}
	if p.Kind == schema.MissingField && p.Hint == "" {
		d.Help = "add it, or check its indentation"
	}
	switch verdict {
	case schema.Refused:
		d.Severity, d.Message = lint.Error, fmt.Sprintf("the API server will refuse %s: %s", object.ID.Title(), p.Message)
	case schema.MayBeRefused:
		d.Message = fmt.Sprintf("the API server may refuse %s: %s", object.ID.Title(), p.Message)
	default:
		d.Message = fmt.Sprintf("%s will be applied without a setting: %s", object.ID.Title(), p.Message)
	}
	if source.CRD != nil {
		d.Related = []repograph.Evidence{{Message: "this CRD defines its fields", At: source.CRD.Ref("metadata.name")}}
	}
	return d
}
