package kustomize

import (
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// Selects reports whether a target, as patches write it, selects an object. One that is malformed selects nothing.
func Selects(target types.Selector, object *repograph.Object) bool {
	patterns, err := types.NewSelectorRegex(&target)
	if err != nil {
		return false
	}
	has := func(selector string, markers labels.Set) bool {
		parsed, err := labels.Parse(selector)
		return err == nil && parsed.Matches(markers)
	}
	m := object.Manifest
	group, version := resid.ParseGroupVersion(m.APIVersion)
	isNamed := patterns.MatchName(object.ID.Name) && patterns.MatchNamespace(object.ID.Namespace)
	return isNamed && patterns.MatchGvk(resid.Gvk{Group: group, Version: version, Kind: m.Kind}) &&
		has(target.LabelSelector, m.Labels) && has(target.AnnotationSelector, m.Annotations)
}
