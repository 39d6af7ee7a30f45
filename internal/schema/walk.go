package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/suggest"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxProblems keeps a schema that fits nothing from flooding a report.
const maxProblems = 20

// walker compares a document with a schema.
type walker struct {
	source      Source
	hidesValues bool
	problems    []Problem
	// unknown holds the fields whose values are not in git.
	unknown      []repograph.Path
	hasWrongType bool
}

// place is a field, with the mapping that holds it.
type place struct {
	field  repograph.Path
	holder *node
	above  *place
}

func (p place) key(holder *node, name string) place {
	return place{field: p.field.Key(name), holder: holder, above: &p}
}

func (p place) index(i int) place {
	p.field = p.field.Index(i)
	return p
}

func (w *walker) add(p Problem) {
	if len(w.problems) < maxProblems {
		p.Message = string(p.Field) + " " + p.Message
		w.problems = append(w.problems, p)
	}
}

func (w *walker) badValue(field repograph.Path, value any, format string, args ...any) {
	w.add(Problem{Field: field, Text: w.written(value), Message: fmt.Sprintf(format, args...)})
}

func (w *walker) missing(field repograph.Path) {
	w.add(Problem{Kind: MissingField, Field: field, Message: "is required"})
}

// written returns a short scalar as text, or "".
func (w *walker) written(value any) string {
	text := fmt.Sprint(value)
	if kind := typeOf(value); w.hidesValues || kind == "object" || kind == "array" || kind == "null" || len(text) > 80 || strings.Contains(text, "\n") {
		return ""
	}
	return text
}

// quoted names a value in a message.
func (w *walker) quoted(value any) string {
	if text := w.written(value); text != "" || value == "" {
		return strconv.Quote(text)
	}
	return "its value"
}

// walk returns the value as the API server would keep it, less what is unknown or of the wrong type.
func (w *walker) walk(value any, n *node, at place) any {
	if text, isText := value.(string); isText && isUnknown(text) {
		if w.unknown = append(w.unknown, at.field); !slices.Equal(n.types, []string{"string"}) || n.parse != nil {
			return nil
		}
		return text
	}
	if value == nil {
		return nil
	}
	if !w.hasRightType(value, n, at) {
		w.hasWrongType = true
		return nil
	}
	switch value := value.(type) {
	case manifest.Fields:
		return w.walkMapping(value, n, at)
	case []any:
		return w.walkList(value, n, at)
	}
	w.checkScalar(value, n, at)
	return value
}

func typeOf(value any) string {
	switch value := value.(type) {
	case manifest.Fields:
		return "object"
	case []any:
		return "array"
	case bool:
		return "boolean"
	case nil:
		return "null"
	case json.Number:
		if number, _ := value.Float64(); number != math.Trunc(number) {
			return "number"
		}
		return "integer"
	case int32, int64, int:
		return "integer"
	}
	return "string"
}

var typeNames = map[string]string{
	"object": "a mapping", "array": "a list", "boolean": "true or false", "number": "a number", "integer": "a whole number", "string": "a string",
}

func (w *walker) hasRightType(value any, n *node, at place) bool {
	is := typeOf(value)
	if len(n.types) > 0 && !slices.Contains(n.types, is) && (is != "integer" || !slices.Contains(n.types, "number")) {
		p := Problem{Field: at.field, Text: w.written(value), Message: fmt.Sprintf("must be %s, not %s", typeNames[n.types[0]], typeNames[is])}
		if n.types[0] == "string" && is != "object" && is != "array" {
			p.Hint = "put the value in quotes; for a Flux variable, the quotes must be a part of the variable's value"
		}
		w.add(p)
		return false
	}
	if n.parse != nil {
		if data, _ := json.Marshal(value); n.parse(data) != nil { // it came from JSON
			w.badValue(at.field, value, "must be %s, and %s is not", n.parseFor, w.quoted(value))
			return false
		}
	}
	return true
}

func (w *walker) walkMapping(fields manifest.Fields, n *node, at place) manifest.Fields {
	meant := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		child, below := n.properties[key], at.key(n, key)
		if child == nil {
			child = n.values
		}
		switch {
		case isUnknown(key):
			w.unknown = append(w.unknown, below.field)
		case child != nil && fields[key] == nil:
			w.checkNull(child(), below, key)
		case child != nil:
			unknownBefore := len(w.unknown)
			if fields[key] = w.walk(fields[key], child(), below); fields[key] == nil && unknownBefore == len(w.unknown) {
				meant[key] = true // its type is the problem
			}
		case n.isClosed:
			meant[w.unknownField(key, fields, below)] = true
			delete(fields, key)
		}
	}
	for _, key := range n.Required {
		_, isWritten := fields[key]
		child := n.properties[key]
		isSupplied := child == nil || child().Default != nil || isWritten && child().Nullable
		if fields[key] == nil && !meant[key] && !isSupplied && (at.field != "" || !isEnvelope(key)) {
			w.missing(at.field.Key(key))
		}
	}
	return fields
}

// isEnvelope reports whether a key at the top of an object is checked apart from its schema.
func isEnvelope(key string) bool {
	return key == "apiVersion" || key == "kind" || key == "metadata" || key == "status"
}

func (w *walker) checkNull(n *node, at place, key string) {
	isCustom := w.source != BuiltIn && !at.field.Within("metadata")
	if isCustom && len(n.types) > 0 && !n.Nullable && n.Default == nil && !slices.Contains(at.holder.Required, key) {
		w.add(Problem{Kind: NullField, Field: at.field, Text: key, Message: "is empty, and must be " + typeNames[n.types[0]], Hint: "give it a value, or remove the key"})
	}
}

func (w *walker) walkList(items []any, n *node, at place) []any {
	switch {
	case len(items) < n.MinItems:
		w.badValue(at.field, nil, "must have at least %d items", n.MinItems)
	case n.MaxItems != nil && len(items) > *n.MaxItems:
		w.badValue(at.field, nil, "may have at most %d items", *n.MaxItems)
	}
	if n.items == nil {
		return items
	}
	seen := map[string]bool{}
	for i, item := range items {
		if item == nil && w.source != BuiltIn && !at.field.Within("metadata") && len(n.items().types) > 0 && !n.items().Nullable && n.items().Default == nil {
			w.badValue(at.index(i).field, nil, "is an empty item")
		}
		items[i] = w.walk(item, n.items(), at.index(i))
		key := w.listKey(items[i], n)
		if seen[key] && key != "" {
			p := Problem{Field: at.index(i).field, Message: "repeats " + key, Hint: "remove one of the two"}
			if w.source == BuiltIn {
				p.Kind = RepeatedItem
			}
			w.add(p)
		}
		seen[key] = true
	}
	return items
}

// listKey returns what must be unique about an item, or "".
func (w *walker) listKey(item any, list *node) string {
	fields, isMapping := item.(manifest.Fields)
	if list.ListType == "set" && !isMapping {
		return w.written(item)
	}
	var parts []string
	for _, name := range list.ListKeys {
		value := w.written(fields[name])
		if child := list.items().properties[name]; value == "" && child != nil {
			value = strings.Trim(string(child().Default), `"`)
		}
		if value == "" && name == "protocol" && w.source == BuiltIn {
			value = "TCP"
		}
		if value == "" {
			return ""
		}
		parts = append(parts, name+" "+value)
	}
	return strings.Join(parts, " and ")
}

func (w *walker) checkScalar(value any, n *node, at place) {
	w.checkEnum(value, n, at)
	switch value := value.(type) {
	case string:
		length := utf8.RuneCountInString(value)
		switch {
		case length < n.MinLength:
			w.badValue(at.field, value, "must have at least %d characters", n.MinLength)
		case n.MaxLength != nil && length > *n.MaxLength:
			w.badValue(at.field, value, "may have at most %d characters", *n.MaxLength)
		case n.Pattern != "":
			if pattern, err := regexp.Compile(n.Pattern); err == nil && !pattern.MatchString(value) {
				w.badValue(at.field, value, "must match %s, and %s does not", n.Pattern, w.quoted(value))
			}
		}
	case json.Number:
		switch number, _ := value.Float64(); {
		case n.Minimum != nil && number < *n.Minimum:
			w.badValue(at.field, value, "must be at least %v", *n.Minimum)
		case n.Maximum != nil && number > *n.Maximum:
			w.badValue(at.field, value, "may be at most %v", *n.Maximum)
		case n.Format == "int32" && w.source == BuiltIn && (number > math.MaxInt32 || number < math.MinInt32):
			w.hasWrongType = true
			w.badValue(at.field, value, "does not fit in 32 bits")
		}
	}
}

func (w *walker) checkEnum(value any, n *node, at place) {
	var choices []string
	for _, raw := range n.Enum {
		var choice any
		_ = json.Unmarshal(raw, &choice) // it is a part of valid JSON
		choices = append(choices, fmt.Sprint(choice))
	}
	w.oneOf(at.field, fmt.Sprint(value), choices...)
}

// oneOf reports a value that is none of the choices, if there are any.
func (w *walker) oneOf(field repograph.Path, value string, choices ...string) {
	if len(choices) == 0 || slices.Contains(choices, value) {
		return
	}
	p := Problem{Field: field, Text: w.written(value), Message: "can't be " + w.quoted(value), Hint: "use one of " + strings.Join(choices, ", ")}
	if nearest := suggest.Nearest(value, choices); nearest != "" {
		p.Hint = "did you mean " + nearest + "?"
	} else {
		p.MayBeNewer = w.source == Bundled
	}
	w.add(p)
}
