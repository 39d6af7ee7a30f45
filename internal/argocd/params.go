package argocd

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
)

// overlaid merges mappings at every depth. Null replaces nothing. The result shares their parts.
func overlaid(under, over manifest.Fields) manifest.Fields {
	merged := make(manifest.Fields, len(under)+len(over))
	maps.Copy(merged, under)
	for key, value := range over {
		below, wasMapping := merged[key].(manifest.Fields)
		if above, isMapping := value.(manifest.Fields); isMapping && wasMapping {
			merged[key] = overlaid(below, above)
		} else if value != nil {
			merged[key] = value
		}
	}
	return merged
}

// withoutBlanks leaves out the empty strings, which a generator's template must write for the
// fields that the schema requires, and which don't override the set's.
func withoutBlanks(fields manifest.Fields) manifest.Fields {
	kept := manifest.Fields{}
	for key, value := range fields {
		if child, isMapping := value.(manifest.Fields); isMapping {
			kept[key] = withoutBlanks(child)
		} else if value != "" {
			kept[key] = value
		}
	}
	return kept
}

// flatten returns every value under its dotted path.
func flatten(params manifest.Fields) map[string]string {
	flat := map[string]string{}
	var visit func(key string, value any)
	visit = func(key string, value any) {
		switch value := value.(type) {
		case manifest.Fields:
			for name, child := range value {
				visit(key+"."+name, child)
			}
		case []any:
			for i, child := range value {
				visit(key+"."+strconv.Itoa(i), child)
			}
		default:
			flat[key] = fmt.Sprint(value)
		}
	}
	for key, value := range params {
		visit(key, value)
	}
	return flat
}

func fieldsOf(texts map[string]string) manifest.Fields {
	fields := make(manifest.Fields, len(texts))
	for key, text := range texts {
		fields[key] = text
	}
	return fields
}

// selector is a label selector whose values, as in Argo CD, may be any text.
type selector struct {
	MatchLabels      map[string]string
	MatchExpressions []requirement
}

type requirement struct {
	Key, Operator string
	Values        []string
}

func (s selector) isEmpty() bool { return len(s.MatchLabels) == 0 && len(s.MatchExpressions) == 0 }

func (s selector) requirements() []requirement {
	var all []requirement
	for _, key := range slices.Sorted(maps.Keys(s.MatchLabels)) {
		all = append(all, requirement{key, "In", []string{s.MatchLabels[key]}})
	}
	return append(all, s.MatchExpressions...)
}

func (s selector) matches(labels map[string]string) bool {
	return !slices.ContainsFunc(s.requirements(), func(r requirement) bool {
		value, has := labels[r.Key]
		if r.Operator == "In" || r.Operator == "NotIn" {
			has = has && slices.Contains(r.Values, value)
		}
		return has == r.isNegative()
	})
}

func (r requirement) isNegative() bool { return r.Operator == "NotIn" || r.Operator == "DoesNotExist" }

func (s selector) String() string {
	var parts []string
	for _, r := range s.requirements() {
		part := r.Key
		if len(r.Values) > 0 {
			part += "=" + strings.Join(r.Values, "|")
		}
		if r.isNegative() {
			part = "!" + part
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ",")
}
