package draw

import (
	"reflect"
	"strings"

	"sigs.k8s.io/yaml"
)

// fields is a YAML mapping. An entry that is nil, "", false or empty is not written, unless it is wrapped in always.
type fields map[string]any

// always is a value that is written even if it is false or empty.
type always struct{ value any }

// annotation is one key and its value. The zero value stands for none.
type annotation struct{ key, value string }

// annotations joins the values of a key that is given more than once, as Argo CD's sync options are written.
func annotations(list ...annotation) fields {
	all := fields{}
	for _, a := range list {
		if earlier, found := all[a.key].(string); found && a.value != "" {
			all[a.key] = earlier + "," + a.value
		} else if a.value != "" {
			all[a.key] = a.value
		}
	}
	return all
}

// documents returns a YAML file.
func documents(list ...fields) string {
	var texts []string
	for _, document := range list {
		text, err := yaml.Marshal(trim(document))
		if err != nil {
			panic(err) // fields hold only maps, lists, strings and numbers
		}
		texts = append(texts, string(text))
	}
	return strings.Join(texts, "---\n")
}

// trim returns a value without its empty entries, or nil if nothing is left.
func trim(value any) any {
	switch value := value.(type) {
	case nil:
		return nil
	case always:
		return value.value
	case fields:
		kept := map[string]any{}
		for key, entry := range value {
			if entry = trim(entry); entry != nil {
				kept[key] = entry
			}
		}
		return choose[any](len(kept) > 0, kept, nil)
	case []fields:
		var kept []any
		for _, item := range value {
			if item := trim(item); item != nil {
				kept = append(kept, item)
			}
		}
		return choose[any](len(kept) > 0, kept, nil)
	case []string:
		return choose[any](len(value) > 0, value, nil)
	}
	return choose(reflect.ValueOf(value).IsZero(), nil, value)
}

// listOf returns a list with one string, or an empty list for "".
func listOf(item string) []string { return choose(item == "", nil, []string{item}) }
