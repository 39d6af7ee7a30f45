package argocd

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// unstableFields returns the fields of an object that get another value at each render, and that a sync then writes.
func (h handler) unstableFields(object *repograph.Object) []repograph.Path {
	m := object.Manifest
	// A chart that is installed by hand may be given its passwords on the command line.
	if len(m.Varying) == 0 || object.Owner.Assumed || object.Owner.Object.Manifest.Inferred == repograph.InstalledWithValues {
		return nil
	}
	if isHook(m) {
		// A hook is made anew for each sync, so only one that others go on reading matters.
		policies := recognised(m, deletePolicyAnnotation, helmPolicyAnnotation, deletePolicies)
		isRead := object.ID.GroupKind() == repograph.Secret || object.ID.GroupKind() == repograph.ConfigMap
		if !isRead || policies.has(hookSucceeded) || h.order(m).Phase == repograph.OutsideSync {
			return nil
		}
		return m.Varying
	}
	var ignored []controller.Ignored
	for _, rule := range slices.Concat(h.spec.IgnoreDifferences, h.systemIgnores) {
		parts, isAll := rule.partsOf(object, repograph.Ref{})
		if !isAll {
			return nil
		}
		ignored = append(ignored, parts...)
	}
	return slices.DeleteFunc(slices.Clone(m.Varying), func(field repograph.Path) bool {
		return controller.Holding(ignored, object, field) != nil
	})
}
