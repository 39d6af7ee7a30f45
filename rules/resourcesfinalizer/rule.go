// Package resourcesfinalizer finds Argo CD finalizers that hang a deletion, or that make it delete too much.
package resourcesfinalizer

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
	"github.com/gitopsvet/gitopsvet/rules/internal/loss"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "resources-finalizer", Doc: doc, Severity: lint.Note, TakesOptions: true, Run: run}

// options are the settings of the rule in the config.
type options struct {
	Policy string `json:"policy"`
	// Paths are globs that limit the policy.
	Paths []string `json:"paths"`
}

func run(pass *lint.Pass) {
	var settings options
	if !pass.DecodeOptions(&settings) {
		return
	}
	isLeftAlone, isRechecked := pass.Change.LeftAlone(), map[repograph.ID]bool{}
	for _, object := range pass.Recheck {
		isRechecked[object.ID] = true
	}
	for _, cascade := range pass.Graph.Review.Cascades {
		switch object := cascade.Object; {
		case !cascade.OfApplications:
			reportMisspelt(pass, object, object.ID.Title(), cascade.Finalizers)
		case pass.All || !isLeftAlone(object.Owns) || isRechecked[object.ID]:
			check(pass, settings, cascade)
		}
	}
}

// check reports the worst that there is to say about the Applications that one manifest makes.
func check(pass *lint.Pass, settings options, cascade repograph.Cascade) {
	author, finalizers, title := cascade.Object.Owns, cascade.Finalizers, cascade.Object.ID.Title()
	if author.ID.GroupKind() == repograph.ApplicationSet {
		title = "an Application of " + title
	}
	policy := settings.policyFor(author)
	d := lint.Diagnostic{Severity: lint.Error, At: author.Ref("metadata.name"), Subjects: []repograph.ID{author.ID}}
	if len(finalizers) > 0 {
		d.At = finalizers[0].At
	}
	switch {
	case policy == "forbid" && len(finalizers) > 0:
		d.Message, d.Help = title+" has the resources finalizer, which the config forbids here", removal(finalizers[0])
	case reportMisspelt(pass, author.Object, title, finalizers):
		return
	case policy == "require" && len(finalizers) == 0:
		d.Message = title + " lacks the resources finalizer, which the config requires here"
		d.Help = "list `resources-finalizer.argocd.argoproj.io/foreground` in the Application's `metadata.finalizers`"
	case len(finalizers) == 0:
		return
	case warnOfLoss(pass, &d, title, cascade.Losses()):
		d.Help += ", or " + removal(finalizers[0])
		if template := author.Object.Manifest.Origin.Path; strings.Contains(template, "templates/") {
			d.Cause, d.Key = template+" "+d.Help, author.ID.Qualified() // one template gives the finalizer to many Applications
		}
	case finalizers[0].Implicit || policy == "require":
		return
	default:
		d.Severity, d.Message = lint.Note, "deleting or renaming "+title+" deletes all that it applies"
		d.Help = "if its objects should outlive it, " + removal(finalizers[0])
	}
	pass.Report(d)
}

func removal(f repograph.Finalizer) string {
	if f.Implicit {
		return "set `spec.syncPolicy.preserveResourcesOnDeletion: true`, so that the ApplicationSet adds no finalizer"
	}
	return "remove the finalizer"
}

func (o options) policyFor(owner *repograph.Owner) string {
	covers := func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, owner.Object.Manifest.Origin.Path)
	}
	if len(o.Paths) > 0 && !slices.ContainsFunc(o.Paths, covers) {
		return ""
	}
	return o.Policy
}

func reportMisspelt(pass *lint.Pass, object *repograph.Object, title string, finalizers []repograph.Finalizer) (reported bool) {
	for _, f := range finalizers {
		if f.Right == "" {
			continue
		}
		d := lint.Diagnostic{
			Severity: lint.Error, At: f.At, Subjects: []repograph.ID{object.ID}, Cause: object.ID.Qualified() + " " + string(f.At.Field) + " " + f.Name,
			Message: fmt.Sprintf("deleting %s will hang for ever: Argo CD never removes the finalizer %s from it", title, f.Name),
			Help:    "write `" + f.Right + "`, or remove it",
		}
		if !slices.ContainsFunc(finalizers, func(other repograph.Finalizer) bool { return other.Name == f.Right }) {
			d.Fix = []lint.Edit{{At: f.At, NewText: f.Right}}
		}
		pass.Report(d)
		reported = true
	}
	return reported
}

func isMoreThanNamespace(fate *repograph.Fate) bool {
	return fate.Object.ID.GroupKind() != repograph.Namespace
}

// isSeenToMatter leaves out what only may hold data. That is so of every chart that is not downloaded,
// and destructive-prune blocks the change that deletes one.
func isSeenToMatter(g *repograph.Graph, fate *repograph.Fate) bool {
	if fate.Loses == repograph.LostUnrendered && !fate.Controller {
		return g.Stateful(fate.Object.ID.GroupKind())
	}
	return loss.Matters(g, fate)
}

// warnOfLoss words a cascade that reaches data or Argo CD itself, if there is one.
func warnOfLoss(pass *lint.Pass, d *lint.Diagnostic, title string, losses []repograph.Fates) bool {
	var stateful []*repograph.Object
	takesArgo := false
	for _, fates := range losses {
		harmful := fates.Where(func(fate *repograph.Fate) bool { return isSeenToMatter(pass.Graph, fate) })
		if app := fates[0].Object.ID; slices.ContainsFunc(harmful, isMoreThanNamespace) && app != d.Subjects[0] {
			d.Subjects = append(d.Subjects, app)
		}
		for _, fate := range harmful {
			stateful, takesArgo = append(stateful, fate.Object), takesArgo || fate.Controller && fate.Object.ID.Cluster == d.Subjects[0].Cluster
		}
	}
	d.Severity = lint.Warning
	if takesArgo {
		d.Subjects = d.Subjects[:1] // another Application of the same set is not a new finding
		d.Message = "deleting " + title + " would delete Argo CD itself, which then can't finish the deletion"
		d.Help = "move Argo CD to an Application that has no finalizer"
		return true
	}
	if len(stateful) == 0 {
		return false
	}
	first := example(pass, stateful)
	d.Help = "annotate what must stay with `argocd.argoproj.io/sync-options: Delete=false`"
	d.Message = "deleting or renaming " + title + " would delete " + first.ID.Title()
	if len(stateful) > 1 {
		d.Message += fmt.Sprintf(", one of %d stateful objects that nothing guards", len(stateful))
	}
	d.Related = []repograph.Evidence{{Message: "nothing guards this against a cascade", At: first.Ref("metadata.name")}}
	return true
}

// example picks the object to name: one that holds data, and that the change brings under this manifest if it can.
func example(pass *lint.Pass, stateful []*repograph.Object) *repograph.Object {
	withData := slices.DeleteFunc(slices.Clone(stateful), func(o *repograph.Object) bool { return !pass.Graph.HoldsData(o.ID.GroupKind()) })
	if len(withData) == 0 {
		return stateful[0]
	}
	isNew := func(o *repograph.Object) bool {
		before := pass.Change.Base.Object(o.ID)
		return before == nil || before.Owner != nil && o.Owner != nil && before.Owner.Author().ID != o.Owner.Author().ID
	}
	return withData[max(0, slices.IndexFunc(withData, isNew))]
}
