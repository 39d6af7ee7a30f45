package check

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// gaps returns those that are not waived. A failed build is one only where no finding says that it fails.
func (c *checker) gaps(findings []Finding) []affected.Gap {
	isReported := func(owner *repograph.Owner) bool {
		before := c.Change.Base.Owner(owner.ID)
		if c.All || before == nil || before.Failure == nil {
			return true
		}
		return slices.ContainsFunc(findings, func(f Finding) bool {
			return !f.Unchecked && slices.Contains(f.Subjects, c.name(owner.ID))
		})
	}
	return affected.Gaps(c.Change, func(owner repograph.ID) bool { return !c.waivesGaps(owner) }, isReported)
}
