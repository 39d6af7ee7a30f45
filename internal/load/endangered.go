package load

import (
	"context"
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// This file finds what a change does to the objects that left git before base, and stayed in the cluster. Their owner may
// still run, a new one may inherit them, and their Namespace or CRD may go. A person may also have cleared them away since,
// so none of this is a fate.

// findEndangered returns the data that the change deletes if it is still in the cluster.
func (l *Loader) findEndangered(ctx context.Context, past *history, change *repograph.Change, base, head *side) []repograph.Endangered {
	var found []repograph.Endangered
	isKnown := map[repograph.ID]bool{}
	for then := range past.earlier(past.mayHaveRetired(change)) {
		untilBase := &repograph.Change{Base: then.Graph, Head: change.Base}
		l.decideFates(ctx, untilBase, then.side, base)
		untilHead := &repograph.Change{Base: then.Graph, Head: change.Head}
		d := l.newDecider(ctx, untilHead, then.side, head)
		d.decideRetired(retiredOwners(untilBase), lostOfKind(change, repograph.Namespace, repograph.CRD))
		markLosses(untilHead)
		for _, loss := range untilHead.Fates.Losses() {
			id := loss.Object.ID
			if left := untilBase.Fates.Of(id); left != nil && left.Outcome == repograph.Orphaned && loss.Outcome.Lost() && !isKnown[id] {
				isKnown[id] = true
				found = append(found, repograph.Endangered{Object: id, LeftBy: then.Commit, Why: culpritOf(change, loss), MayStay: !loss.IsCertain()})
			}
		}
	}
	return found
}

// lostOfKind returns the fates of the objects of some kinds that a change deletes.
func lostOfKind(change *repograph.Change, kinds ...repograph.GroupKind) repograph.Fates {
	return change.Fates.Where(func(fate *repograph.Fate) bool {
		return fate.Outcome.Lost() && slices.Contains(kinds, fate.Object.ID.GroupKind())
	})
}

// retiredOwners returns the fates of the owners that a change takes out of git, and that it deletes or keeps on purpose.
// One that only waits for a person to prune it is taken to be pruned since.
func retiredOwners(change *repograph.Change) repograph.Fates {
	isKept := map[repograph.ID]bool{}
	var retired repograph.Fates
	for _, owner := range change.Base.Owners { // parents first
		fate := change.Fates.Of(owner.ID)
		if fate == nil || fate.Next != nil {
			continue
		}
		if fate.Outcome == repograph.Orphaned && remainsInCluster(change, fate) {
			isKept[owner.ID] = isKept[fate.Object.Owner.ID] || !leftoverOf(change, fate).MayBePruned
		}
		if isKept[owner.ID] || fate.Outcome == repograph.Deleted {
			retired = append(retired, fate)
		}
	}
	return retired
}

// decideRetired decides the fates of the objects of some owners, given what has become of those owners before head,
// and which Namespaces and CRDs go with head.
func (d *decider) decideRetired(owners, cascading repograph.Fates) {
	d.pending, d.gone = nil, map[repograph.ID]bool{}
	for _, fate := range owners {
		id := fate.Object.ID
		d.fates[id], d.gone[id] = &repograph.Fate{Object: fate.Object, Outcome: fate.Outcome}, fate.Outcome.Lost()
		d.pending = append(d.pending, d.change.Base.Owner(id))
	}
	for _, cause := range cascading {
		d.cascade(cause)
	}
	d.decidePending()
}

// culpritOf returns the part of a change that leads to the loss of an object of an earlier commit.
func culpritOf(change *repograph.Change, loss *repograph.Fate) repograph.Evidence {
	var deleter *repograph.Owner
	for fate := loss; fate != nil; fate = fate.Cause {
		if slices.Contains(change.Fates, fate) {
			return repograph.Evidence{Message: fate.Object.ID.Title() + " takes it along", At: fate.Object.Ref("metadata.name")}
		}
		for _, why := range fate.Why {
			if object := why.At.Object; object != nil && change.Head.Object(object.ID) == object {
				return why
			}
		}
		deleter = fate.Object.Owner
	}
	return repograph.Evidence{Message: deleter.ID.Title() + " has left git, and still runs these files", At: firstEditOf(change, deleter)}
}

// firstEditOf points at a changed file that an owner reads, or else at any.
func firstEditOf(change *repograph.Change, owner *repograph.Owner) repograph.Ref {
	isRead := func(file repograph.FileChange) bool { return slices.Contains(owner.Inputs, file.Path) }
	file := change.Files[max(0, slices.IndexFunc(change.Files, isRead))]
	if file.Deleted {
		return repograph.Ref{Revision: repograph.Base, Path: file.Path, Line: 1}
	}
	return repograph.Ref{Revision: repograph.Head, Path: file.Path, Line: 1}
}
