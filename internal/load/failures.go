package load

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// confirmFailures takes the doubt out of the failures that the change causes. If base renders with the
// same unknown values in the same places, then those are not why head fails.
func confirmFailures(change *repograph.Change) {
	for _, owner := range change.Head.Owners {
		failure, before := owner.PossibleFailure, change.Base.Owner(owner.ID)
		if failure == nil || before == nil || before.PossibleFailure != nil || len(before.Objects) == 0 {
			continue
		}
		isNew := func(value string) bool { return !slices.Contains(before.UnknownValues, value) }
		if slices.ContainsFunc(owner.UnknownValues, isNew) || unknown.Has(failure.Message) {
			continue
		}
		if len(owner.Objects) > 0 {
			owner.UpgradeFailure = failure // an install would work, and its objects are known
		} else {
			owner.Failure, owner.Gaps = failure, nil
		}
		owner.PossibleFailure = nil
	}
}
