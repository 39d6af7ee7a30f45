package lint

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// Gaps gives those of head and those of the owners that the change removes, merged across clusters.
func Gaps(change *repograph.Change) []Gap { return newChecker(Input{Change: change}).gaps() }

func (c *checker) gaps() []Gap {
	removed := slices.DeleteFunc(slices.Clone(c.Change.Base.Owners), func(o *repograph.Owner) bool { return c.Change.Head.Owner(o.ID) != nil })
	var gaps []Gap
	for _, owner := range slices.Concat(c.Change.Head.Owners, removed) {
		if len(owner.Gaps) == 0 || c.waivesGaps(owner.ID) {
			continue
		}
		touched := c.touches(owner.ID)
		for _, gap := range owner.Gaps {
			gaps = append(gaps, Gap{
				Owner: c.name(owner.ID), Reason: gap.Reason, Clusters: []string{owner.ID.Cluster},
				Touched: touched, Fetchable: gap.Remote != nil,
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

// touches reports whether the change alters an owner, a file that it reads, or the source or
// values that it names.
func (c *checker) touches(id repograph.ID) bool {
	before, after := c.Change.Base.Owner(id), c.Change.Head.Owner(id)
	if before == nil || after == nil || !before.Object.Manifest.Equal(after.Object.Manifest) {
		return true
	}
	if after.Pin == "" && (slices.ContainsFunc(before.Inputs, c.Change.Touches) || slices.ContainsFunc(after.Inputs, c.Change.Touches)) {
		return true
	}
	return slices.ContainsFunc(after.References, func(reference repograph.Reference) bool {
		if reference.Role != repograph.Source && reference.Role != repograph.Values {
			return false
		}
		was, is := c.Change.Base.Object(reference.Target), c.Change.Head.Object(reference.Target)
		return (was == nil) != (is == nil) || was != nil && !was.Manifest.Equal(is.Manifest)
	})
}
