package load

import (
	"maps"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// remarksOf puts one question about a change to each controller that can answer it.
func remarksOf[Ability any](l *Loader, ask func(Ability, *repograph.Change) []repograph.Remark, change *repograph.Change) []repograph.Remark {
	var remarks []repograph.Remark
	for _, c := range thoseWith[Ability](l.Controllers) {
		remarks = append(remarks, ask(c, change)...)
	}
	return remarks
}

// findIneffective returns the edits that will not reach the cluster.
func (l *Loader) findIneffective(change *repograph.Change, base, head *controller.Revision) []repograph.Remark {
	return append(overriddenEdits(change, base, head), remarksOf(l, controller.EditReviewer.IneffectiveEdits, change)...)
}

func (l *Loader) findLate(change *repograph.Change) map[repograph.ID]repograph.Lag {
	late := map[repograph.ID]repograph.Lag{}
	for _, laggard := range thoseWith[controller.Laggard](l.Controllers) {
		maps.Copy(late, laggard.Late(change))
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
