package argocd

import (
	"strconv"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// order returns an object's place in a sync. A hook with several phases counts in its first.
func (h handler) order(m *repograph.Manifest) repograph.Order {
	order := repograph.Order{
		Wave: waveOf(m), Awaited: m.Kind != repograph.Claim.Kind || !h.hasOwnClaimHealth,
		ToleratesUnknownKind: h.enabled(m, "SkipDryRunOnMissingResource"),
	}
	if _, err := strconv.Atoi(m.Annotations[waveAnnotation]); err != nil {
		order.Wave, _ = strconv.Atoi(m.Annotations["helm.sh/hook-weight"]) // Argo CD falls back on it, then on 0
	}
	switch phases := phasesOf(m); {
	case phases.has("PreSync"):
		order.Phase = repograph.BeforeSync
	case !isHook(m), phases.has("Sync"):
	case phases.has("PostSync"):
		order.Phase = repograph.AfterSync
	default:
		order.Phase = repograph.OutsideSync
	}
	return order
}
