package refs

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// field is a value in a decoded manifest, with its path.
// Reading what is absent, or of another type, returns the zero value.
type field struct {
	path  repograph.Path
	value any
	// embedded is set inside a string that holds YAML, where the path stays that of the string.
	embedded bool
}

func (f field) exists() bool { return f.value != nil }

func (f field) child(key string) field {
	mapping, _ := f.value.(map[string]any)
	f.value = mapping[key]
	if !f.embedded {
		f.path = f.path.Key(key)
	}
	return f
}

func (f field) items() []field {
	list, _ := f.value.([]any)
	items := make([]field, len(list))
	for i, value := range list {
		items[i] = field{path: f.path, value: value, embedded: f.embedded}
		if !f.embedded {
			items[i].path = f.path.Index(i)
		}
	}
	return items
}

// all returns the values at a path such as spec.rules[].host, where [] stands for every item of a list.
func (f field) all(path repograph.Path) []field {
	if !f.exists() {
		return nil
	}
	if path == "" {
		return []field{f}
	}
	step, rest := path.Cut()
	if !step.IsItem {
		return f.child(step.Key).all(rest)
	}
	var found []field
	for _, item := range f.items() {
		found = append(found, item.all(rest)...)
	}
	return found
}

// at returns the first value at a path.
func (f field) at(path repograph.Path) field {
	if found := f.all(path); len(found) > 0 {
		return found[0]
	}
	return field{}
}

// String returns a scalar as text, and "" for anything else.
func (f field) String() string {
	switch value := f.value.(type) {
	case string:
		return value
	case nil, map[string]any, []any:
		return ""
	}
	return fmt.Sprint(f.value)
}

func (f field) text(path repograph.Path) string { return f.at(path).String() }

func (f field) isTrue(path repograph.Path) bool { return f.text(path) == "true" }

// texts returns the scalars at some paths.
func (f field) texts(paths ...repograph.Path) []string {
	var texts []string
	for _, path := range paths {
		for _, found := range f.all(path) {
			texts = append(texts, found.String())
		}
	}
	return texts
}

// keys returns the keys of the mappings at some paths, sorted within each.
func (f field) keys(paths ...repograph.Path) []string {
	var keys []string
	for _, path := range paths {
		mapping, _ := f.at(path).value.(map[string]any)
		keys = append(keys, slices.Sorted(maps.Keys(mapping))...)
	}
	return keys
}

// stringMap returns a mapping of scalars, such as labels.
func (f field) stringMap(path repograph.Path) map[string]string {
	mapping, texts := f.at(path), map[string]string{}
	for _, key := range mapping.keys("") {
		texts[key] = mapping.child(key).String()
	}
	return texts
}

// walk visits every value below f with the key that it stands under, which the items of a list share.
// It does not go below a value for which visit returns false.
func (f field) walk(key string, visit func(key string, value field) bool) {
	if _, isList := f.value.([]any); isList {
		for _, item := range f.items() {
			item.walk(key, visit)
		}
		return
	}
	if !f.exists() || !visit(key, f) {
		return
	}
	for _, name := range f.keys("") {
		f.child(name).walk(name, visit)
	}
}

// contains reports whether some value below f passes a test.
func (f field) contains(test func(key string, value field) bool) bool {
	found := false
	f.walk("", func(key string, value field) bool {
		found = found || test(key, value)
		return !found
	})
	return found
}
