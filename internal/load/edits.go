package load

import (
	"maps"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// findIneffective returns the edits that will not reach the cluster.
func (l *Loader) findIneffective(change *repograph.Change, base, head *controller.Revision) []repograph.Remark {
	remarks := overriddenEdits(change, base, head)
	for _, c := range l.Controllers {
		if reviewer, ok := c.(controller.EditReviewer); ok {
			remarks = append(remarks, reviewer.IneffectiveEdits(change)...)
		}
	}
	return remarks
}

// findWaiting returns the owners that wait for a suspended one.
func (l *Loader) findWaiting(change *repograph.Change) []repograph.Remark {
	var remarks []repograph.Remark
	for _, c := range l.Controllers {
		if sequencer, ok := c.(controller.Sequencer); ok {
			remarks = append(remarks, sequencer.Stalls(change)...)
		}
	}
	return remarks
}

func (l *Loader) findUnconfirmed(change *repograph.Change) []repograph.Remark {
	var remarks []repograph.Remark
	for _, c := range l.Controllers {
		if confirmer, ok := c.(controller.Confirmer); ok {
			remarks = append(remarks, confirmer.Unconfirmed(change)...)
		}
	}
	return remarks
}

func (l *Loader) findLate(change *repograph.Change) map[repograph.ID]repograph.Lag {
	late := map[repograph.ID]repograph.Lag{}
	for _, c := range l.Controllers {
		if laggard, ok := c.(controller.Laggard); ok {
			maps.Copy(late, laggard.Late(change))
		}
	}
	return late
}

func (l *Loader) findReinstalls(change *repograph.Change) map[repograph.ID]repograph.Reinstall {
	found := map[repograph.ID]repograph.Reinstall{}
	for _, owner := range change.Head.Owners {
		if c, ok := l.Controllers.For(owner.ID.GroupKind()).(controller.Reinstaller); ok {
			if reinstall, happens := c.Reinstall(change.Base, change.Head, owner.ID); happens {
				found[owner.ID] = reinstall
			}
		}
	}
	return found
}
