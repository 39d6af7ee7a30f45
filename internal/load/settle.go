package load

import (
	"context"
	"sync"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxRounds ends a change whose leftovers keep deleting each other or leaving more behind.
const maxRounds = 16

// settle decides the fates, and brings both graphs in line with the cluster. Base gains what earlier commits
// left there, and head gains what this change leaves there. Each of these can alter the fates.
func (l *Loader) settle(ctx context.Context, change *repograph.Change, base, head *side, past *history) {
	l.decide(ctx, change, base, head)
	// An owner that is recalled can have live children which base lacks, and those have a past too.
	isRecalled := map[repograph.ID]bool{}
	for range maxRounds {
		recollections := past.recall(change, l.Controllers, isRecalled)
		if len(recollections) == 0 {
			break
		}
		base.Recall(ctx, recollections)
		head.BuildOn(ctx, base.Walker)
		l.decide(ctx, change, base, head)
	}
	for range maxRounds {
		if !head.Keep(ctx, remainsOf(change)) {
			return
		}
		l.decide(ctx, change, base, head)
	}
}

// decide takes the newest graphs of both walks, reviews them, and decides the fates.
func (l *Loader) decide(ctx context.Context, change *repograph.Change, base, head *side) {
	hadBase, hadHead := change.Base, change.Head
	change.Base, change.Head = base.Graph(), head.Graph()
	confirmFailures(change)
	var group sync.WaitGroup
	if change.Base != hadBase {
		group.Go(func() { l.review(change.Base, base.rev) })
	}
	if change.Head != hadHead {
		l.review(change.Head, head.rev)
	}
	group.Wait()
	l.decideFates(ctx, change, base, head)
}
