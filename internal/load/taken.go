package load

import (
	"fmt"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// decideTakenObjects finds the live objects that an owner takes from another only with its base spec on the head files.
// It deletes them with itself, or once it has its head spec.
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
	verdict := taker.DecideTaken(question)
	if verdict.Action < controller.Race {
		return
	}
	message := fmt.Sprintf("%s can run the new files with its old spec first, and they give this object", owner.ID.Title())
	verdict.Why = append([]repograph.Evidence{{Message: message, At: owner.Ref("metadata.name")}}, verdict.Why...)
	fate := newFate(live, d.next(live), verdict)
	fate.TakenBy, fate.Cause = owner, cause
	fate.SetLost(false)
	d.record(fate, repograph.Assumption{})
}
