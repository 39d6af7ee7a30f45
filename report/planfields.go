package report

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
)

const maxValue = 60

// fieldEdit is one field that differs between two versions of an object.
type fieldEdit struct{ path, change string }

func (s *step) edits() []fieldEdit {
	if s.before == nil || s.after == nil || s.before.Manifest.Equal(s.after.Manifest) {
		return nil
	}
	before, after := s.before.Manifest, s.after.Manifest
	old, updated := manifest.FieldsOf(before), manifest.FieldsOf(after)
	delete(old, "sops") // rewritten whenever the file is
	delete(updated, "sops")
	edits := compare("", old, updated)
	if before.SecretDigest != after.SecretDigest {
		edits = append(edits, fieldEdit{"data", "secret values change"})
	}
	return edits
}

func compare(path string, before, after any) []fieldEdit {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	// The first annotation or label of an object reads best as one field.
	if strings.HasSuffix(path, ".annotations") || strings.HasSuffix(path, ".labels") {
		before, after = orNoFields(before), orNoFields(after)
	}
	old, wasParent := children(path, before, after)
	updated, isParent := children(path, after, before)
	if !wasParent || !isParent {
		return []fieldEdit{{path, describeEdit(before, after)}}
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(updated))
	slices.Sort(paths)
	var edits []fieldEdit
	for _, child := range slices.Compact(paths) {
		edits = append(edits, compare(child, old[child], updated[child])...)
	}
	if len(edits) == 0 {
		return []fieldEdit{{path, "same values, written another way"}}
	}
	return edits
}

func orNoFields(value any) any {
	if value == nil {
		return manifest.Fields{}
	}
	return value
}

// children indexes a mapping or a list by path. Items are known by name where those of both
// versions have one, so that an insertion does not read as a change to all that follow it.
func children(path string, value, other any) (map[string]any, bool) {
	byPath := map[string]any{}
	switch value := value.(type) {
	case manifest.Fields:
		for key, child := range value {
			if strings.ContainsAny(key, "./") {
				byPath[path+"["+key+"]"] = child
			} else {
				byPath[strings.TrimPrefix(path+"."+key, ".")] = child
			}
		}
	case []any:
		others, _ := other.([]any)
		names := itemNames(value)
		for i, item := range value {
			byPath[fmt.Sprintf("%s[%d]", path, i)] = item
		}
		if names != nil && itemNames(others) != nil {
			clear(byPath)
			for i, item := range value {
				byPath[path+"["+names[i]+"]"] = item
			}
		}
	default:
		return nil, false
	}
	return byPath, true
}

// itemNames gives nil unless every item has a name of its own.
func itemNames(items []any) []string {
	names, seen := make([]string, len(items)), map[string]bool{"": true}
	for i, item := range items {
		fields, _ := item.(manifest.Fields)
		if names[i], _ = fields["name"].(string); seen[names[i]] {
			return nil
		}
		seen[names[i]] = true
	}
	return names
}

func describeEdit(before, after any) string {
	switch {
	case before == nil:
		return "added " + clip(showValue(after), 2*maxValue)
	case after == nil:
		return "removed, was " + clip(showValue(before), 2*maxValue)
	}
	old, updated := []rune(showValue(before)), []rune(showValue(after))
	same := 0
	for same < min(len(old), len(updated)) && old[same] == updated[same] {
		same++
	}
	// A long value is shown from just before its first difference.
	skip, ellipsis := 0, ""
	if max(len(old), len(updated)) > maxValue && same > maxValue/2 {
		skip, ellipsis = same-maxValue/3, "…"
	}
	return ellipsis + clip(string(old[skip:]), maxValue) + " -> " + ellipsis + clip(string(updated[skip:]), maxValue)
}

func showValue(value any) string {
	if text, _ := value.(string); strings.HasPrefix(text, "ENC[") {
		return "(encrypted)"
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return strings.TrimSpace(out.String())
}
