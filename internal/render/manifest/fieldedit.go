package manifest

import (
	"reflect"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// Operation is what a FieldEdit does.
type Operation int

// The operations.
const (
	// Set gives the field a string or a boolean.
	Set Operation = iota
	// AddOptions adds Name=value options to a text that lists them with commas, in place of those of the same name.
	AddOptions
	// Append adds an item to a list, unless the list has it.
	Append
	// Drop takes a string out of a list, and removes the list if it is then empty.
	Drop
	// Omit leaves the whole document out. It has no field and no value.
	Omit
)

// FieldEdit is one change to a document. It says what changes, and not how the file spells it.
type FieldEdit struct {
	Operation Operation
	Field     repograph.Path
	// Value is in the form that decoding gives: a string, a boolean or Fields.
	Value any
}

// Result returns the value that the field has after the edit, or nil if it is absent then.
func (e FieldEdit) Result(fields Fields) any {
	old := e.Field.ValueIn(fields)
	items, _ := old.([]any)
	isTheItem := func(item any) bool { return reflect.DeepEqual(item, e.Value) }
	switch e.Operation {
	case AddOptions:
		return mergeOptions(text(old), text(e.Value))
	case Append:
		if slices.ContainsFunc(items, isTheItem) {
			return old
		}
		return append(slices.Clone(items), e.Value)
	case Drop:
		if !slices.ContainsFunc(items, isTheItem) {
			return old
		}
		if left := slices.DeleteFunc(slices.Clone(items), isTheItem); len(left) > 0 {
			return left
		}
		return nil
	}
	return e.Value
}

// IsMade reports whether a document is as the edit would leave it.
func (e FieldEdit) IsMade(fields Fields) bool {
	return reflect.DeepEqual(e.Field.ValueIn(fields), e.Result(fields))
}

// Apply makes the edit, with the mappings that are missing on the way. It reports false if a list item on the way is missing.
func (e FieldEdit) Apply(fields Fields) bool {
	result, steps := e.Result(fields), e.Field.Steps()
	var holder any = fields
	for _, step := range steps[:len(steps)-1] {
		if mapping, isMapping := holder.(Fields); isMapping && !step.IsItem && mapping[step.Key] == nil {
			mapping[step.Key] = Fields{}
		}
		holder = step.ValueIn(holder)
	}
	mapping, isMapping := holder.(Fields)
	if !isMapping {
		return false
	}
	if key := steps[len(steps)-1].Key; result == nil {
		delete(mapping, key)
	} else {
		mapping[key] = result
	}
	return true
}

func mergeOptions(list, added string) string {
	options := strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
	for option := range strings.SplitSeq(added, ",") {
		option = strings.TrimSpace(option)
		name, _, _ := strings.Cut(option, "=")
		i := slices.IndexFunc(options, func(old string) bool { return strings.HasPrefix(strings.TrimSpace(old), name+"=") })
		if i < 0 {
			options = append(options, option)
		} else {
			options[i] = strings.Replace(options[i], strings.TrimSpace(options[i]), option, 1)
		}
	}
	return strings.Join(options, ",")
}
