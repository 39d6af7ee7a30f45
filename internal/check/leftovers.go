package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// withLeftover tells the reader of an owner that a diagnostic is about, and that the change leaves behind.
// The rules treat it as any other.
func withLeftover(d lint.Diagnostic) lint.Diagnostic {
	owner := leftoverIn(d)
	if owner == nil || len(d.Fates) > 0 { // a fate has its own evidence
		return d
	}
	d.Related = append(slices.Clip(d.Related), owner.Leftover.Why)
	d.Help = fmt.Sprintf("to retire %s, %s; otherwise %s", owner.ID.Title(), owner.HowToStop, d.Help)
	if owner.Leftover.MayBePruned && d.RestsOn.Message == "" {
		d.RestsOn = repograph.Assumption{
			Kind: repograph.AssumedObject, Subject: owner.ID.String(),
			Message: owner.ID.Title() + " is left in the cluster", Evidence: owner.Leftover.Why.Message,
		}
	}
	return d
}

func leftoverIn(d lint.Diagnostic) *repograph.Owner {
	places := []repograph.Ref{d.At}
	for _, evidence := range d.Related {
		places = append(places, evidence.At)
	}
	for _, place := range places {
		if place.Object == nil {
			continue
		}
		if owner := cmp.Or(place.Object.Owns.LeftBehind(), place.Object.Owner.LeftBehind()); owner != nil {
			return owner
		}
	}
	return nil
}

// awaited returns what must happen after the merge, or be so, before a diagnostic comes true.
func (c *checker) awaited(d lint.Diagnostic) (repograph.Assumption, bool) {
	if len(d.Fates) == 0 {
		if len(d.Subjects) == 0 {
			return repograph.Assumption{}, false
		}
		until := cmp.Or(c.Change.Postponed[d.Subjects[0]], c.Change.Late[d.Subjects[0]].Until)
		return until, until.Message != ""
	}
	// The losses of data decide, where there are any. One that is sure keeps the whole finding sure.
	fates := d.Fates.Losses()
	if len(fates) == 0 {
		fates = d.Fates
	}
	isSure := func(f *repograph.Fate) bool { return f.RestsOn.Message == "" }
	return fates[0].RestsOn, !slices.ContainsFunc(fates, isSure)
}
