package load

import (
	"cmp"
	"slices"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// questionFor returns what a controller needs to know of a base owner, whichever object it is asked about.
// The fate is that of the owner if it is deleted, and else nil.
func (d *decider) questionFor(owner *repograph.Owner) (controller.Handover, *repograph.Fate) {
	question := controller.Handover{
		Base: d.change.Base, Head: d.change.Head, Successor: d.change.Head.Owner(owner.ID), Stale: d.staleOf(owner),
	}
	question.Namesake, question.Interim = question.Successor, d.interimOf(owner)
	question.StaleInHead = sync.OnceValue(func() *controller.Rendering { return d.rendering(owner, d.renderInHead(owner)) })
	question.Early = sync.OnceValue(func() *controller.Rendering { return d.rendering(owner, d.renderEarly(question.Namesake)) })
	question.InterimRun = sync.OnceValue(func() *controller.Rendering {
		return d.rendering(owner, d.renderAtHead(&repograph.Owner{ID: owner.ID, Object: question.Interim()}))
	})
	question.EditedSettings = d.editedSettings(owner, question.Namesake)
	cause := d.fates[owner.ID]
	switch {
	case cause != nil && cause.Outcome == repograph.Stuck: // it runs on until a person agrees to its deletion
		question.OwnerFate = repograph.Orphaned
	case cause != nil:
		question.OwnerFate = cause.Outcome
	case !question.Successor.InGit():
		question.OwnerFate = repograph.Orphaned
	}
	if !question.OwnerFate.Lost() {
		cause = nil
	}
	switch {
	case cause != nil && question.Successor != nil && question.Successor.Leftover != nil:
		question.Successor = nil // it was kept in an earlier round, and now proves to be deleted
	case question.Successor == nil && question.OwnerFate == repograph.Orphaned:
		question.Successor = question.Stale().Owner
	}
	return question, cause
}

// editedSettings returns the settings of a base owner that change, if its files do too. Head may lack the owner.
func (d *decider) editedSettings(before, after *repograph.Owner) []*repograph.Object {
	if after == nil || len(before.Settings) == 0 || !slices.ContainsFunc(slices.Concat(before.Inputs, after.Inputs), d.change.Touches) {
		return nil
	}
	var edited []*repograph.Object
	for _, id := range before.Settings {
		if object := controller.Edited(d.change.Base, d.change.Head, id); object != nil {
			edited = append(edited, object)
		}
	}
	return edited
}

// interimOf returns an owner's own object as its parent applies it with the base spec, if head still has that owner.
func (d *decider) interimOf(owner *repograph.Owner) func() *repograph.Object {
	return func() *repograph.Object {
		parent := owner.Parent()
		if parent == nil || parent.Manual || parent.Suspended || d.change.Head.Owner(owner.ID) == nil {
			return nil
		}
		return d.staleOf(parent)().Object(owner.ID)
	}
}

// decideOwner asks an owner's controller what becomes of its objects.
func (d *decider) decideOwner(owner *repograph.Owner) {
	question, cause := d.questionFor(owner)
	if cause != nil {
		takesObjects := d.takesObjects(owner, cause.Outcome)
		cause.TakesUnknown = takesObjects && !owner.Complete()
		cause.SparesObjects = !takesObjects
	}
	delay, isDelayed := d.delays[owner.ID]
	if !isDelayed || question.Successor == nil {
		d.decideObjects(owner, question, cause, repograph.Assumption{})
		return
	}
	now := question
	now.Successor = delay.running
	d.decideObjects(owner, now, cause, repograph.Assumption{})
	d.decideObjects(owner, question, cause, delay.until)
}

// decideObjects asks about each object of an owner. With until, the question is about a run that waits for
// that, and only its losses count.
func (d *decider) decideObjects(owner *repograph.Owner, question controller.Handover, cause *repograph.Fate, until repograph.Assumption) {
	successor := question.Successor
	keepsItsSpec := successor != nil && successor.Object.Manifest.Equal(owner.Object.Manifest)
	steady := cause == nil && keepsItsSpec && successor.Chart == owner.Chart && len(question.EditedSettings) == 0
	question.Runs = successor != nil && (!steady || !repograph.SameObjects(owner, successor))
	if steady && !question.Runs && successor.InGit() && successor == d.change.Head.Owner(owner.ID) {
		return
	}
	if successor != nil {
		question.Current = d.rendering(owner, successor)
	}
	for _, object := range owner.Objects {
		if d.change.Base.LacksNamespace(object) {
			continue // it was never applied
		}
		question.Object, question.Next = object, d.next(object)
		if successor != nil {
			question.Next = cmp.Or(question.Current.Object(object.ID), question.Next)
		}
		var verdict controller.Verdict
		isLeftAlone := steady && question.Stays() && question.OwnerFate == repograph.Kept
		if !isLeftAlone || question.Runs && mayBeDeletedInPlace(object, question.Next) {
			verdict = d.ask(question)
		}
		switch {
		case verdict.Action >= controller.Race:
			d.record(d.lossOf(question, verdict, cause), until)
		case until.Message == "":
			d.record(d.survivalOf(question, verdict), until)
		}
	}
}

// takesObjects reports whether the deletion of an owner takes an unguarded object along.
func (d *decider) takesObjects(owner *repograph.Owner, outcome repograph.Outcome) bool {
	unknown := func() *controller.Rendering {
		return controller.NewRendering(&repograph.Owner{}, &repograph.Owner{Failure: &repograph.Failure{}})
	}
	return d.ask(controller.Handover{
		Base: d.change.Base, Head: &repograph.Graph{}, Namesake: d.change.Head.Owner(owner.ID),
		OwnerFate: outcome, Stale: unknown, Early: unknown, InterimRun: unknown, Interim: d.interimOf(owner),
		Object: &repograph.Object{Manifest: &repograph.Manifest{}, Owner: owner, Revision: repograph.Base},
	}).Action >= controller.Race
}

// mayBeDeletedInPlace reports whether an owner may delete an object that it still renders.
func mayBeDeletedInPlace(before, after *repograph.Object) bool {
	return after.Handling.RecreatedOnRun || after.Handling.OutsideRelease != before.Handling.OutsideRelease || after.Handling.Apply != before.Handling.Apply
}

// isLasting reports whether a gap is one that fetch can't close.
func isLasting(gap repograph.Gap) bool { return gap.Remote == nil }

func (d *decider) ask(question controller.Handover) controller.Verdict {
	owner := question.Object.Owner
	if question.Successor == nil && question.OwnerFate == repograph.Unknown {
		return controller.Verdict{Action: controller.Unknown}
	}
	if !d.headClusters[owner.Root().ID.Cluster] {
		return controller.Verdict{} // a cluster that leaves git is taken to be retired with it
	}
	if d.gone[owner.ID] {
		return d.Controllers.For(owner.ID.GroupKind()).DecideLeft(question)
	}
	return d.Controllers.For(owner.ID.GroupKind()).Decide(question)
}

// next finds an object among those that head has in git, under the same owner if possible.
func (d *decider) next(object *repograph.Object) *repograph.Object {
	var next *repograph.Object
	for _, other := range d.change.Head.Copies(object.ID) {
		if other.Owner.InGit() && (next == nil || other.Owner.ID == object.Owner.ID) {
			next = other
		}
	}
	return next
}

func newFate(object, next *repograph.Object, verdict controller.Verdict) *repograph.Fate {
	return &repograph.Fate{
		Object: object, Next: next, Why: verdict.Why, Guard: verdict.Guard, Remedy: verdict.Remedy,
		RestsOn: verdict.RestsOn, MayKeepSpec: verdict.MayKeepSpec, ByOwnRun: verdict.ByOwnRun, Contested: verdict.Contested,
	}
}

// lossOf returns the fate of an object that its owner deletes, or can.
func (d *decider) lossOf(question controller.Handover, verdict controller.Verdict, cause *repograph.Fate) *repograph.Fate {
	fate := newFate(question.Object, d.next(question.Object), verdict)
	switch {
	case verdict.Discards:
		fate.Next = nil
	case verdict.ByOwnRun:
		fate.Next = question.Next
	}
	fate.Cause = cause
	fate.SetLost(verdict.Action == controller.Delete)
	if question.OwnerFate == repograph.Orphaned {
		message := "it leaves git, but nothing deletes it, so it goes on running"
		fate.Why = append(fate.Why, repograph.Evidence{Message: message, At: question.Object.Owner.Ref("metadata.name")})
	}
	return fate
}

// survivalOf returns the fate of an object that its owner is not seen to delete, or nil if it stays where it is.
func (d *decider) survivalOf(question controller.Handover, verdict controller.Verdict) *repograph.Fate {
	fate := newFate(question.Object, d.next(question.Object), verdict)
	isHidden := fate.Next == nil && question.Current != nil && !question.Stays() && !question.Current.Drops(fate.Object.ID)
	switch {
	case verdict.Action == controller.Wait:
		fate.Outcome, fate.MayEnd = repograph.Stuck, true
	case question.OwnerFate == repograph.Orphaned && (question.Successor.Failure != nil || question.Successor.Suspended):
		// The owner is left behind and does nothing more, so its objects stay.
		if fate.Next == nil {
			fate.Outcome = repograph.Orphaned
		}
	case verdict.Action == controller.Unknown, isHidden, fate.Next == nil && question.OwnerFate == repograph.Unknown:
		fate.Outcome = repograph.Unknown
	case fate.Next == nil:
		fate.Outcome = repograph.Orphaned
	case fate.Next.Owner.ID == fate.Object.Owner.ID:
		return nil
	}
	return fate
}

// staleOf renders an owner's base manifest on the head files, in the cluster as it is at base.
func (d *decider) staleOf(owner *repograph.Owner) func() *controller.Rendering {
	if d.stale[owner] == nil {
		d.stale[owner] = sync.OnceValue(func() *controller.Rendering {
			return d.rendering(owner, d.renderAtHead(owner))
		})
	}
	return d.stale[owner]
}

func (d *decider) rendering(base, later *repograph.Owner) *controller.Rendering {
	r := controller.NewRendering(base, later)
	if cannotApply(d.change.Head, later) && !cannotApply(d.change.Head, base) {
		r.Block()
	}
	return r
}

// cannotApply reports whether an owner renders, and its controller applies none of it.
func cannotApply(g *repograph.Graph, owner *repograph.Owner) bool {
	return slices.ContainsFunc(owner.Undefined, failsBuild) || slices.ContainsFunc(owner.Objects, g.LacksNamespace)
}

// fails reports whether an owner applies and prunes nothing, for a fault in what it renders.
func fails(g *repograph.Graph, owner *repograph.Owner) bool {
	return owner.Failure != nil || cannotApply(g, owner)
}
