package destructiveprune

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
	"github.com/gitopsvet/gitopsvet/rules/internal/loss"
)

// emptiedSets returns the ApplicationSets of base that stay, and lose all of several Applications.
// People retire apps one by one, so this is what a slip in a generator looks like.
func emptiedSets(change *repograph.Change) []*repograph.Owner {
	var sets []*repograph.Owner
	for _, set := range change.Base.Owners {
		successor, apps := change.Head.Owner(set.ID), applicationsOf(set)
		if !successor.InGit() || len(apps) < 2 {
			continue
		}
		survives := func(app *repograph.Object) bool { return livesOn(change, app, successor) }
		if !slices.ContainsFunc(apps, survives) {
			sets = append(sets, set)
		}
	}
	return sets
}

// applicationsOf returns the Applications that git shows an ApplicationSet to have. Any other owner has none.
func applicationsOf(owner *repograph.Owner) []*repograph.Object {
	if owner.ID.GroupKind() != repograph.ApplicationSet {
		return nil
	}
	isStandIn := func(app *repograph.Object) bool { return app.Manifest.Inferred == repograph.StandIn }
	return slices.DeleteFunc(slices.Clone(owner.Objects), isStandIn)
}

// livesOn reports whether the set leaves an Application alone, or another Application takes its place.
func livesOn(change *repograph.Change, app *repograph.Object, set *repograph.Owner) bool {
	fate := change.Fates.Of(app.ID)
	if fate == nil || fate.Outcome != repograph.Deleted || fate.Cause != nil {
		return true
	}
	if fate.SparesObjects && len(applicationsOf(set)) > 0 {
		return true
	}
	// An object that another Application applied all along does not show that this one was taken over.
	return app.Owns != nil && slices.ContainsFunc(app.Owns.Objects, func(object *repograph.Object) bool {
		isShared := len(change.Base.Copies(object.ID)) > 1
		return !isShared && change.Head.Object(object.ID) != nil
	})
}

func (r *deletions) wordEmptiedSet(set *repograph.Owner, fates repograph.Fates) lint.Diagnostic {
	d := lint.Diagnostic{
		Cause: set.ID.String(), SayMeant: []repograph.ID{set.ID}, At: r.Graph.Owner(set.ID).Ref("spec.generators"),
		Help: "if not, correct its generators: `gitopsvet render " + set.ID.String() + "` shows what they give",
	}
	if len(fates) == 0 {
		return d
	}
	first := fates[0].First()
	fates = loss.WorstFirst(r.Graph, fates)
	d.Subjects, d.Related = append([]repograph.ID{set.ID}, fates.IDs()...), fates[0].Evidence()
	if edit := r.EditBehind(first); edit.Object != first.Object {
		d.At = edit
	}
	d.Message = fmt.Sprintf("%s will delete all its %d Applications", set.ID.Title(), len(applicationsOf(set)))
	switch {
	case loss.Matters(r.Graph, fates[0]):
		d.Message += ": " + r.message(fates)
	case first.SparesObjects:
		d.Message += "; their objects stay, and nothing updates them any more"
	default:
		d.Message += ", and all that they run"
	}
	for _, fate := range fates {
		if advice := r.renameAdvice(fate); advice != nil {
			d.Help = advice[0]
			break
		}
	}
	return d
}
