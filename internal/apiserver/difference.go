package apiserver

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// bookkeeping matches the labels and annotations that say who made an object, or how it is applied.
var bookkeeping = regexp.MustCompile(`^(app\.kubernetes\.io|(meta\.)?helm\.sh|argocd\.argoproj\.io|kustomize\.toolkit\.fluxcd\.io)/`)

// Difference returns the first field in which two manifests of one object certainly differ, or "".
// It disregards bookkeeping, which each owner stamps in its own way.
func Difference(a, b *repograph.Manifest) repograph.Path {
	if a.Equal(b) {
		return ""
	}
	one, other := manifest.FieldsOf(a), manifest.FieldsOf(b)
	for _, fields := range []manifest.Fields{one, other} {
		delete(manifest.Child(fields, "metadata"), "namespace")
		for _, section := range []string{"labels", "annotations"} {
			maps.DeleteFunc(manifest.Child(fields, "metadata", section), func(key string, _ any) bool { return bookkeeping.MatchString(key) })
		}
		delete(fields, "apiVersion")
		delete(fields, "sops")
		delete(fields, "status")
	}
	if field := difference("", one, other); field != "" || !secretValuesDiffer(a, b) {
		return field
	}
	return "data"
}

func secretValuesDiffer(a, b *repograph.Manifest) bool {
	isKnown := func(m *repograph.Manifest) bool {
		return !slices.ContainsFunc(slices.Collect(maps.Values(m.SecretValues)), unknown.Has)
	}
	return a.SecretDigest != b.SecretDigest && isKnown(a) && isKnown(b)
}

// difference returns the first field at or below one whose two values certainly mean different things.
func difference(field repograph.Path, a, b any) repograph.Path {
	if isUnknown(a) || isUnknown(b) {
		return ""
	}
	aFields, aIsMapping := a.(manifest.Fields)
	bFields, bIsMapping := b.(manifest.Fields)
	aItems, aIsList := a.([]any)
	bItems, bIsList := b.([]any)
	switch {
	case aIsMapping || bIsMapping:
		return mappingDifference(field, aFields, bFields)
	case aIsList || bIsList:
		return listDifference(field, aItems, bItems)
	case unknown.MayEqual(text(a), text(b)), isQuantity(field) && compareQuantities(a, b) == 0:
		return ""
	}
	return field
}

func mappingDifference(field repograph.Path, a, b manifest.Fields) repograph.Path {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		below := field.Key(key)
		if found := difference(below, valueOrDefault(a, below), valueOrDefault(b, below)); found != "" {
			return found
		}
	}
	return ""
}

func listDifference(field repograph.Path, a, b []any) repograph.Path {
	for i := range min(len(a), len(b)) {
		if found := difference(field.Index(i), a[i], b[i]); found != "" {
			if len(a) != len(b) {
				return field
			}
			return found
		}
	}
	if len(a) != len(b) {
		return field
	}
	return ""
}

func text(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func isQuantity(field repograph.Path) bool {
	holder, key := lastKeys(field)
	return slices.Contains([]string{"limits", "requests", "overhead", "capacity"}, holder) || key == "sizeLimit" || key == "divisor"
}

// lastKeys returns the last key of a field, and that of the mapping or list that holds it.
func lastKeys(field repograph.Path) (holder, key string) {
	keys := append([]string{"", ""}, field.MappingKeys()...)
	return keys[len(keys)-2], keys[len(keys)-1]
}

// compareQuantities returns 0 for equal amounts, and also where one of them can't be read.
func compareQuantities(a, b any) int {
	if a == nil || b == nil {
		return strings.Compare(text(a), text(b))
	}
	one, oneErr := resource.ParseQuantity(text(a))
	other, otherErr := resource.ParseQuantity(text(b))
	if oneErr != nil || otherErr != nil {
		return 0
	}
	return one.Cmp(other)
}

// isUnknown reports whether a value is unknown as a whole, and so may be of any type.
func isUnknown(value any) bool {
	text, _ := value.(string)
	return unknown.IsWhole(text)
}

// ValueAt returns the JSON at a field of an object, or "" if it has none there.
func ValueAt(object *repograph.Object, field repograph.Path) string {
	value := field.ValueIn(manifest.FieldsOf(object.Manifest))
	if value == nil {
		return ""
	}
	text, _ := json.Marshal(value) // it came from JSON
	return string(text)
}
