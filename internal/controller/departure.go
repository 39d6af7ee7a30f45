package controller

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Departure is a base owner that can delete objects which head still has. Its methods return the
// precautions that work alike under every controller.
type Departure struct {
	Change *repograph.Change
	Owner  *repograph.Owner
	// Fate is that of the owner's own object. It is Kept if the change leaves that alone.
	Fate *repograph.Fate
	// Moving holds the objects that were rendered.
	Moving repograph.Fates
	// Heir is the new owner that applies what this one did, if some of that could not be rendered.
	Heir *repograph.Owner
}

// Departures returns the departures among one engine's owners. IsHeir reports whether a new owner applies what a deleted one did.
func Departures(change *repograph.Change, engine repograph.Engine, isHeir func(old, heir *repograph.Owner) bool) []Departure {
	moving, fates := map[*repograph.Owner]repograph.Fates{}, map[repograph.ID]*repograph.Fate{}
	for _, fate := range change.Fates {
		owner := fate.Object.Owner
		// What only goes down with its Namespace is saved with that Namespace.
		isOwnersDoing := fate.Cause == nil || fate.Guard.Key != "" || fate.Cause.Object.ID == owner.ID
		if fates[fate.Object.ID] = fate; fate.Moves() && isOwnersDoing {
			moving[owner] = append(moving[owner], fate)
		}
	}
	var departures []Departure
	for _, owner := range change.Base.Owners {
		d := Departure{Change: change, Owner: owner, Fate: fates[owner.ID], Moving: moving[owner]}
		if d.Fate == nil {
			d.Fate = &repograph.Fate{Object: owner.Object}
		}
		if owner.Engine != engine {
			continue
		}
		if d.Fate.TakesUnknown {
			d.Heir = d.findHeir(isHeir)
		}
		if len(d.Moving) > 0 || d.Heir != nil {
			departures = append(departures, d)
		}
	}
	return departures
}

func (d Departure) findHeir(isHeir func(old, heir *repograph.Owner) bool) *repograph.Owner {
	if d.Fate.Next != nil {
		return d.Fate.Next.Owns
	}
	for _, heir := range NewOwners(d.Change, d.Owner) {
		if isHeir(d.Owner, heir) {
			return heir
		}
	}
	return nil
}

// NewOwners returns the owners that a change adds, of the same kind and in the same cluster as a base owner.
func NewOwners(change *repograph.Change, like *repograph.Owner) []*repograph.Owner {
	return slices.DeleteFunc(slices.Clone(change.Head.Owners), func(owner *repograph.Owner) bool {
		return owner.ID.GroupKind() != like.ID.GroupKind() || owner.ID.Cluster != like.ID.Cluster || change.Base.Owner(owner.ID) != nil
	})
}

// IsDeleted reports whether the change deletes the owner, or can.
func (d Departure) IsDeleted() bool { return d.Fate.Outcome.Lost() }

// Advice returns the advice with some options, and gives each the title and the sign of the move.
func (d Departure) Advice(options []Precaution) Advice {
	advice := Advice{Problem: DeletesOnTheWay, Owner: d.Owner.ID, Objects: d.Moving.IDs(), Options: options}
	if d.Heir != nil {
		advice.Objects = append(advice.Objects, d.Owner.ID)
	}
	for i := range options {
		if options[i].MoveTitle == "" {
			options[i].MoveTitle = d.moveTitle()
		}
		if d.Fate.Outcome == repograph.Deleted {
			options[i].Moved = append(slices.Clone(options[i].Moved), Gone(d.Owner.ID))
		}
	}
	return advice
}

func (d Departure) moveTitle() string {
	heir := d.Heir
	if heir == nil {
		heir = d.Moving[0].Next.Owner
	}
	switch {
	case heir.ID != d.Owner.ID:
		return "Move the objects to " + Named(heir.ID)
	case d.Fate.Moves():
		return "Move " + Named(d.Owner.ID) + " to " + Named(d.Fate.Next.Owner.ID)
	}
	return "Change " + Named(d.Owner.ID)
}

// Setting returns the precaution that makes some edits to the owner's own manifest first.
func (d Departure) Setting(title, why string, edits ...Edit) Precaution {
	return Precaution{PrepareTitle: title, Why: why, Before: edits, Prepared: SignsOf(d.Owner.Object, edits)}
}

// SignsOf returns what shows that some edits of one object are live.
func SignsOf(object *repograph.Object, edits []Edit) []Sign {
	var signs []Sign
	for _, edit := range edits {
		signs = append(signs, edit.Sign(object.Manifest))
	}
	return signs
}

// Guards returns the precautions that annotate the objects: all of them, and then only those that matter most.
// There are none if the annotation would not reach one of those, as its owner never updates it.
func (d Departure) Guards(operation manifest.Operation, guard repograph.Annotation) (all, vital []Precaution) {
	isNeverUpdated := func(fate *repograph.Fate) bool { return fate.Object.Handling.Update == repograph.Skipped }
	most := d.Moving.Where(func(fate *repograph.Fate) bool { return IsVital(d.Change.Base, fate.Object) })
	if len(d.Moving) > 0 && !slices.ContainsFunc(d.Moving, isNeverUpdated) {
		all = append(all, d.guard(d.Moving, operation, guard))
	}
	if len(most) > 0 && len(most) < len(d.Moving) && !slices.ContainsFunc(most, isNeverUpdated) {
		vital = append(vital, d.guard(most, operation, guard))
	}
	return all, vital
}

// IsVital reports whether the deletion of an object can lose data or take other objects along.
func IsVital(g *repograph.Graph, object *repograph.Object) bool {
	return object.Owns != nil || g.Stateful(object.ID.GroupKind())
}

// Witnesses returns the objects of some fates that are worth a look in the cluster: the vital ones, or else one.
func Witnesses(g *repograph.Graph, fates repograph.Fates) repograph.Fates {
	if vital := fates.Where(func(fate *repograph.Fate) bool { return IsVital(g, fate.Object) }); len(vital) > 0 {
		return vital
	}
	for _, fate := range fates {
		if fate.Object.ID.GroupKind() != repograph.Secret { // few people may read one
			return repograph.Fates{fate}
		}
	}
	return fates[:min(len(fates), 1)]
}

func (d Departure) guard(fates repograph.Fates, operation manifest.Operation, guard repograph.Annotation) Precaution {
	what := Named(fates[0].Object.ID)
	if len(fates) > 1 {
		what = fmt.Sprintf("%d objects", len(fates))
	}
	p := Precaution{
		PrepareTitle: "Guard " + what + " against " + Named(d.Owner.ID),
		Why: fmt.Sprintf("%s can delete %s on the way, and it goes by the live object. So the guard %s has to be live before the change merges.",
			d.Owner.ID.Title(), what, guard),
	}
	change := manifest.FieldEdit{Operation: operation, Field: repograph.AnnotationPath(guard.Key), Value: guard.Value}
	for _, fate := range fates {
		p.Before = append(p.Before, Edit{fate.Object.ID, change})
	}
	for _, fate := range Witnesses(d.Change.Base, fates) {
		p.Prepared = append(p.Prepared, Edit{fate.Object.ID, change}.Sign(fate.Object.Manifest))
	}
	return p
}

// OldFiles returns the precaution that keeps the files which the owner's base spec reads, if the change deletes some.
func (d Departure) OldFiles() []Precaution {
	p := Precaution{
		OldFiles: DeletedInputs(d.Change, d.Owner), FinishTitle: "Remove the old files of " + Named(d.Owner.ID),
		Why: d.Owner.ID.Title() + " can see the new commit before it gets its new spec, and would prune what its old files no longer give. " +
			"So those files stay until the new spec is live.",
	}
	if len(p.OldFiles) == 0 || !slices.ContainsFunc(d.Moving, func(fate *repograph.Fate) bool { return fate.Next.Owner.ID == d.Owner.ID }) {
		return nil
	}
	return []Precaution{p}
}

// DeletedInputs returns the files that some base owners read and that the change deletes, as Precaution.OldFiles has them.
func DeletedInputs(change *repograph.Change, owners ...*repograph.Owner) map[string]string {
	isRead, files := map[string]bool{}, map[string]string{}
	for _, owner := range owners {
		for _, name := range owner.Inputs {
			isRead[name] = true
		}
	}
	for _, file := range change.Files {
		if file.Deleted && isRead[file.Path] {
			files[file.Path] = ""
		}
	}
	return files
}

// RemoveFirst returns the precaution that deletes an owner one step before all that its deletion needs.
// There is none if head has any of its objects.
func RemoveFirst(change *repograph.Change, owner *repograph.Owner, needs string) []Precaution {
	if HandsOver(change, owner) {
		return nil
	}
	return []Precaution{{
		Before: []Edit{Omit(owner.ID)}, Prepared: []Sign{Gone(owner.ID)},
		PrepareTitle: "Remove " + Named(owner.ID), MoveTitle: "Remove what " + Named(owner.ID) + " needed",
		Why: fmt.Sprintf("The deletion of %s can hang if %s at the same time. So it goes first.", owner.ID.Title(), needs),
	}}
}

// HandsOver reports whether head has any object of a base owner.
func HandsOver(change *repograph.Change, owner *repograph.Owner) bool {
	return slices.ContainsFunc(owner.Objects, func(object *repograph.Object) bool { return change.Head.Object(object.ID) != nil })
}

// HeldEach returns each precaution with its edits to base also made in the step with the change.
func HeldEach(precautions []Precaution) []Precaution {
	held := make([]Precaution, len(precautions))
	for i, p := range precautions {
		held[i] = p.Held()
	}
	return held
}
