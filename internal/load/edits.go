package load

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// findIneffective returns the edits that will not reach the cluster.
func (l *Loader) findIneffective(change *repograph.Change) []repograph.Remark {
	var remarks []repograph.Remark
	for _, c := range l.Controllers {
		if reviewer, ok := c.(controller.EditReviewer); ok {
			remarks = append(remarks, reviewer.IneffectiveEdits(change)...)
		}
	}
	return remarks
}

// findUnusedValues probes the values of the releases that a change alters, in both revisions. It costs renders,
// so base is probed only where head has such values.
func (l *Loader) findUnusedValues(change *repograph.Change, base, head *side) {
	for _, owner := range change.Head.Owners {
		before := change.Base.Owner(owner.ID)
		if owner.Failure != nil || !l.All && before != nil && !change.Alters(before, owner) {
			continue
		}
		found := head.UnusedValues(owner)
		change.Head.Review.UnusedValues = append(change.Head.Review.UnusedValues, found...)
		switch {
		case len(found) == 0 || before == nil:
		case before.Failure != nil || len(before.Objects) == 0 && slices.ContainsFunc(before.Gaps, isLasting):
			// Base can't tell what it read, so whoever repairs its build is not blamed.
			change.Base.Review.UnusedValues = append(change.Base.Review.UnusedValues, found...)
		default:
			change.Base.Review.UnusedValues = append(change.Base.Review.UnusedValues, base.UnusedValues(before)...)
		}
	}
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
