package load

import (
	"fmt"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// decideTakenObjects finds the live objects that an owner takes from another only with its base spec on the head files.
// It may delete them with itself, or once it has its head spec.
func (d *decider) decideTakenObjects() {
	for _, owner := range d.change.Base.Owners {
		taker, ok := d.Controllers.For(owner.ID.GroupKind()).(controller.Taker)
		if !ok || !d.mayRunInterim(owner) {
			continue
		}
		for _, applied := range d.staleOf(owner)().Added() {
			if copies := d.change.Base.Copies(applied.ID); len(copies) > 0 {
				d.decideTaken(taker, owner, applied, copies[0])
			}
		}
	}
}

// spareTakenByLeftovers is for the objects that leave their owner, and that one which is left behind then gives.
func (d *decider) spareTakenByLeftovers() {
	for _, fate := range d.change.Fates {
		for _, applied := range d.change.Head.Copies(fate.Object.ID) {
			if taker := applied.Owner; !taker.InGit() && !taker.Manual && taker.ID != fate.Object.Owner.ID {
				d.spareTaken(fate.Object, taker)
			}
		}
	}
}

// mayRunInterim reports whether the change deletes an owner or gives it a new spec, so that a run with the old one does not last.
func (d *decider) mayRunInterim(owner *repograph.Owner) bool {
	if _, isDelayed := d.delays[owner.ID]; isDelayed || !d.headClusters[owner.Root().ID.Cluster] {
		return false
	}
	if fate := d.fates[owner.ID]; fate != nil && fate.Outcome.Lost() {
		return true
	}
	next := d.change.Head.Owner(owner.ID)
	return next.InGit() && !next.Object.Manifest.Equal(owner.Object.Manifest)
}

func (d *decider) decideTaken(taker controller.Taker, owner *repograph.Owner, applied, live *repograph.Object) {
	question, cause := d.questionFor(owner)
	taken := *applied
	taken.Owner, taken.Revision = owner, repograph.Base
	question.Object, question.Next = &taken, d.next(&taken)
	if question.Successor != nil {
		question.Current = d.rendering(owner, question.Successor)
	}
	verdict, takes := taker.DecideTaken(question)
	if !takes {
		return
	}
	if verdict.Action < controller.Race {
		d.spareTaken(live, owner)
		return
	}
	message := fmt.Sprintf("%s can run the new files with its old spec first, and they give this object", owner.ID.Title())
	verdict.Why = append([]repograph.Evidence{{Message: message, At: owner.Ref("metadata.name")}}, verdict.Why...)
	fate := newFate(live, d.next(live), verdict)
	fate.TakenBy, fate.Cause = owner, cause
	fate.SetLost(false)
	d.record(fate, repograph.Assumption{})
}

// spareTaken is for an object that an owner can take over and then keep. Another owner of that kind no longer sees it as its own.
func (d *decider) spareTaken(live *repograph.Object, taker *repograph.Owner) {
	fate := d.fates[live.ID]
	if fate == nil || fate.Outcome != repograph.Deleted {
		return
	}
	if kind := taker.ID.GroupKind(); kind != live.Owner.ID.GroupKind() || kind == repograph.HelmRelease { // Helm deletes by name
		return
	}
	if isOwnersDoing := fate.Cause == nil || fate.Cause.Object.ID == live.Owner.ID; isOwnersDoing {
		fate.MayStay = true
	}
}
