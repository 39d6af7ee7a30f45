package load

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// findStalledRoots finds the roots that apply their own manifest, and can't apply it with the spec that is live.
func (d *decider) findStalledRoots() map[repograph.ID]repograph.Failure {
	stalled := map[repograph.ID]repograph.Failure{}
	for _, owner := range d.change.Head.Owners {
		before, copies := d.change.Base.Owner(owner.ID), d.change.Head.Copies(owner.ID)
		if before == nil || before.Assumed || !before.Complete() || owner.Failure != nil || len(copies) != 1 || copies[0].Owner != owner ||
			len(d.change.Base.Copies(owner.ID)) == 0 || before.Object.Manifest.Equal(owner.Object.Manifest) {
			continue
		}
		failure := repograph.Failure{Help: "make this change in two steps that each work with the live spec, or apply the new spec by hand"}
		const cause = "only it applies its own new spec, and with the live one "
		switch stale := d.staleOf(before)().Owner; {
		case stale.Failure != nil:
			failure.Message, failure.Field = cause+stale.Failure.Message, stale.Failure.Field
		case !stale.Decrypts && owner.Decrypts && slices.ContainsFunc(stale.Objects, func(o *repograph.Object) bool { return o.Manifest.Encrypted }):
			failure.Message, failure.Field = cause+"it can't decrypt its objects", "spec.decryption"
		default:
			continue
		}
		stalled[owner.ID] = failure
	}
	return stalled
}
