package load

import (
	"github.com/gitopsvet/gitopsvet/internal/apiserver"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// forcedFates returns a fate for each object that holds data, and that force deletes and creates again
// since the API server refuses its update.
func forcedFates(change *repograph.Change) repograph.Fates {
	var fates repograph.Fates
	for before, after := range change.Updates() {
		forced := after
		if after.Handling.Update == repograph.Patched {
			forced = before // the controllers also read a force marker from the live object
		}
		if forced.Handling.Update != repograph.Forced || !change.Head.HoldsData(after.ID.GroupKind()) {
			continue
		}
		if known := change.Fates.Of(after.ID); known != nil && known.Outcome.Lost() {
			continue
		}
		if refusal := apiserver.ImmutableChange(change, before, after); refusal != nil {
			fates = append(fates, &repograph.Fate{
				Object: before, Next: after, Outcome: repograph.Recreated, ByOwnRun: true,
				Refusal: repograph.Evidence{Message: refusal.String(), At: after.At(refusal.Field)},
				Why:     []repograph.Evidence{forced.Handling.Why, {Message: "the live value", At: before.At(refusal.Field)}},
			})
		}
	}
	return fates
}
