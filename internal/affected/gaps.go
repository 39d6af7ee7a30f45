package affected

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// Gap is a part of an owner that could not be rendered, in all the clusters that have it.
type Gap struct {
	Owner, Reason string
	Clusters      []string
	// Touched is set when the change may alter what it hides.
	Touched bool
	// Fetchable is set when a download would close it.
	Fetchable bool
	Kind      repograph.GapKind
	// Remote is set where it waits for a download, also one that has failed.
	Remote *repograph.Remote
}

// Gaps returns what could not be rendered of the owners that pass a test, in either revision, merged across clusters.
// A failed build counts as a gap, unless isReported says that the reader has been told of it.
func Gaps(change *repograph.Change, keep func(repograph.ID) bool, isReported func(*repograph.Owner) bool) []Gap {
	effects, name := Owners(change), change.Namer()
	isUnchecked := map[repograph.ID]bool{}
	for _, part := range change.Coverage.Unchecked {
		if part.Owner != nil {
			isUnchecked[part.Owner.ID] = true
		}
	}
	for _, fate := range change.Fates {
		// It may be the same in both revisions, and still take along what it hides.
		if fate.Outcome.Lost() && fate.Object.Owns != nil {
			isUnchecked[fate.Object.ID] = true
		}
	}
	var gaps []Gap
	add := func(owner *repograph.Owner, own []repograph.Gap) {
		if len(own) == 0 || !keep(owner.ID) {
			return
		}
		for _, gap := range own {
			isAltered := effects[owner.ID] != "" && !isBeside(change, owner.ID, gap)
			gaps = append(gaps, Gap{
				Owner: name(owner.ID), Reason: gap.Reason, Clusters: []string{owner.ID.Cluster}, Kind: gap.Kind, Remote: gap.Remote,
				Touched: isAltered || isUnchecked[owner.ID], Fetchable: gap.Remote != nil && !gap.FetchFailed,
			})
		}
	}
	for _, owner := range change.Head.Owners {
		if owner.Failure != nil && !isReported(owner) {
			add(owner, []repograph.Gap{{Kind: repograph.GapFailedBuild, Reason: "its build fails: " + owner.Failure.Message}})
		} else {
			add(owner, owner.Gaps)
		}
	}
	for _, before := range change.Base.Owners {
		add(before, onlyAtBase(before, change.Head.Owner(before.ID)))
	}
	return mergeClusters(gaps)
}

// onlyAtBase returns the gaps of an owner that head does not have. They hide what the change takes away.
func onlyAtBase(before, after *repograph.Owner) []repograph.Gap {
	if after == nil {
		return before.Gaps
	}
	wasNeverApplied := func(gap repograph.Gap) bool { return gap.Kind == repograph.GapFailedBuild }
	gaps := slices.DeleteFunc(before.GapsBeyond(after), wasNeverApplied)
	for i := range gaps {
		gaps[i].Reason = "at base, " + gaps[i].Reason
	}
	return gaps
}

func mergeClusters(gaps []Gap) []Gap {
	order := func(a, b Gap) int { return cmp.Or(cmp.Compare(a.Owner, b.Owner), cmp.Compare(a.Reason, b.Reason)) }
	slices.SortStableFunc(gaps, order)
	var merged []Gap
	for _, gap := range gaps {
		if len(merged) == 0 || order(merged[len(merged)-1], gap) != 0 {
			merged = append(merged, gap)
			continue
		}
		last := &merged[len(merged)-1]
		last.Clusters = slices.Compact(slices.Sorted(slices.Values(append(last.Clusters, gap.Clusters...))))
		last.Touched = last.Touched || gap.Touched
	}
	return merged
}
