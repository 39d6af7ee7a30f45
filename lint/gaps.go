package lint

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// gaps returns those of head and those of the owners that the change removes, merged across clusters.
func (c *checker) gaps(findings []Finding) []Gap {
	removed := slices.DeleteFunc(slices.Clone(c.Change.Base.Owners), func(o *repograph.Owner) bool { return c.Change.Head.Owner(o.ID) != nil })
	isUnchecked := map[repograph.ID]bool{}
	for _, part := range c.Change.Coverage.Unchecked {
		if part.Owner != nil {
			isUnchecked[part.Owner.ID] = true
		}
	}
	var gaps []Gap
	for _, owner := range slices.Concat(c.Change.Head.Owners, removed) {
		if owner.Complete() || c.waivesGaps(owner.ID) {
			continue
		}
		_, touched := c.effects()[owner.ID]
		own := owner.Gaps
		if c.failsUnreported(owner, findings) {
			own = []repograph.Gap{{Kind: repograph.GapFailedBuild, Reason: "it does not build, nor did it at base: " + owner.Failure.Message}}
		}
		for _, gap := range own {
			gaps = append(gaps, Gap{
				Owner: c.name(owner.ID), Reason: gap.Reason, Clusters: []string{owner.ID.Cluster},
				Kind: gap.Kind, Touched: touched || isUnchecked[owner.ID], Fetchable: c.isFetchable(gap),
			})
		}
	}
	order := func(a, b Gap) int { return cmp.Or(cmp.Compare(a.Owner, b.Owner), cmp.Compare(a.Reason, b.Reason)) }
	slices.SortStableFunc(gaps, order)
	var merged []Gap
	for _, gap := range gaps {
		if len(merged) == 0 || order(merged[len(merged)-1], gap) != 0 {
			merged = append(merged, gap)
			continue
		}
		last := &merged[len(merged)-1]
		last.Clusters, last.Touched = sorted(append(last.Clusters, gap.Clusters...)), last.Touched || gap.Touched
	}
	return merged
}

// failsUnreported reports whether a failure is left out because base had it, although it hides what the change does.
func (c *checker) failsUnreported(owner *repograph.Owner, findings []Finding) bool {
	before := c.Change.Base.Owner(owner.ID)
	return !c.All && owner.Failure != nil && before != nil && before != owner && before.Failure != nil &&
		!slices.ContainsFunc(findings, func(f Finding) bool { return !f.Unchecked && slices.Contains(f.Subjects, c.name(owner.ID)) })
}

// isFetchable reports whether fetch could close a gap.
func (c *checker) isFetchable(gap repograph.Gap) bool {
	isMissing := func(missing repograph.MissingArtifact) bool { return missing.Remote == *gap.Remote }
	return gap.Remote != nil && !slices.ContainsFunc(c.Change.Head.MissingArtifacts, isMissing)
}
