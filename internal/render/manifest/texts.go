package manifest

import (
	"encoding/json"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// ReplaceTexts returns a manifest in which each string is what replace makes of it. Key is the key of
// the string, or of the list that holds it. If nothing changes, the manifest itself is returned.
func ReplaceTexts(m *repograph.Manifest, replace func(key, text string) string) *repograph.Manifest {
	isChanged := false
	var visit func(key string, value any) any
	visit = func(key string, value any) any {
		switch value := value.(type) {
		case Fields:
			for name, item := range value {
				value[name] = visit(name, item)
			}
		case []any:
			for i, item := range value {
				value[i] = visit(key, item)
			}
		case string:
			replaced := replace(key, value)
			isChanged = isChanged || replaced != value
			return replaced
		}
		return value
	}
	fields := FieldsOf(m)
	if visit("", fields); !isChanged {
		return m
	}
	return withFields(m, fields)
}

// EscapeAll returns the manifests with no text that passes for an unknown value. It does not change the list.
func EscapeAll(manifests []*repograph.Manifest) []*repograph.Manifest {
	out := slices.Clone(manifests)
	for i, m := range out {
		if !unknown.In(m.JSON) && !unknown.Has(m.Name) {
			continue
		}
		plain := *m
		plain.JSON = []byte(unknown.Escape(string(m.JSON)))
		out[i] = Edit(&plain, func(Fields) {})
		out[i].Name = unknown.Escape(m.Name)
	}
	return out
}

// UnknownFields says where a value, once it is encoded as JSON, holds which unknown values. The result is sorted,
// and leaves out the positions in lists, so that it stays the same when something known is added.
func UnknownFields(value any) []string {
	encoded, _ := json.Marshal(value) // what can't be encoded has none
	var document any
	if !unknown.In(encoded) || json.Unmarshal(encoded, &document) != nil {
		return nil
	}
	var found []string
	var visit func(field repograph.Path, value any)
	visit = func(field repograph.Path, value any) {
		switch value := value.(type) {
		case Fields:
			for key, item := range value {
				visit(field, key)
				visit(field.Key(key), item)
			}
		case []any:
			for _, item := range value {
				visit(field, item)
			}
		case string:
			for _, name := range unknown.Names(value) {
				found = append(found, string(field)+": "+name)
			}
		}
	}
	visit("", document)
	slices.Sort(found)
	return slices.Compact(found)
}
