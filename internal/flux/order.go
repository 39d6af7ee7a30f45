package flux

import (
	"slices"
	"strconv"

	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// order returns an object's place in a Kustomization's run, which applies everything before it waits.
func (s kustomizationSpec) order(id repograph.ID) repograph.Order {
	checked := slices.ContainsFunc(s.HealthChecks, func(check objectRef) bool {
		return check.Kind == id.Kind && check.Name == id.Name && check.Namespace == id.Namespace
	})
	return repograph.Order{Awaited: s.Wait || checked}
}

// order returns an object's place in an install or upgrade. Helm waits for each hook before the next.
func (s releaseSpec) order(m *repograph.Manifest) repograph.Order {
	events := helm.Hooks(m)
	if len(events) == 0 {
		return repograph.Order{Awaited: !s.Install.DisableWait && !s.Upgrade.DisableWait}
	}
	order := repograph.Order{Phase: repograph.OutsideSync, Awaited: true}
	order.Wave, _ = strconv.Atoi(m.Annotations["helm.sh/hook-weight"]) // Helm reads anything else as 0
	switch {
	case s.Install.DisableHooks || s.Upgrade.DisableHooks:
	case slices.Contains(events, "pre-install"):
		order.Phase = repograph.BeforeSync
	case slices.Contains(events, "post-install"), slices.Contains(events, "post-upgrade"):
		order.Phase = repograph.AfterSync
	}
	return order
}
