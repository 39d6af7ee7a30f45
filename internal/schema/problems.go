package schema

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/suggest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxProblems keeps a schema that fits nothing from flooding a report.
const maxProblems = 20

// checker collects the problems of one object, and words them.
type checker struct {
	source      Source
	hidesValues bool
	problems    []Problem
	// unknown holds the fields whose values are not in git.
	unknown      []repograph.Path
	hasWrongType bool
}

// add records a problem, unless a value that is not in git could make it go away.
func (c *checker) add(p Problem) {
	if p.Kind != UnknownField && p.Kind != BrokenRule && c.touchesUnknown(p.Field) {
		return
	}
	if len(c.problems) < maxProblems {
		p.Message = subject(p.Field) + " " + p.Message
		c.problems = append(c.problems, p)
	}
}

// subject names a field at the start of a message.
func subject(field repograph.Path) string {
	if field == "" {
		return "it"
	}
	return string(field)
}

// touchesUnknown reports whether a field holds a value that is not in git, or lies inside one.
func (c *checker) touchesUnknown(field repograph.Path) bool {
	return slices.ContainsFunc(c.unknown, field.Overlaps)
}

func (c *checker) badValue(field repograph.Path, value any, format string, args ...any) {
	c.add(Problem{Field: field, Text: c.written(value), Message: fmt.Sprintf(format, args...)})
}

func (c *checker) missing(field repograph.Path) {
	c.add(Problem{Kind: MissingField, Field: field, Message: "is required"})
}

func (c *checker) wrongType(field repograph.Path, value any, want string) {
	c.hasWrongType = true
	is := typeOf(value)
	p := Problem{Field: field, IsWrongType: true, Text: c.written(value), Message: fmt.Sprintf("must be %s, not %s", typeNames[want], typeNames[is])}
	if want == "string" && is != "object" && is != "array" {
		p.Hint = "put the value in quotes; for a Flux variable, the quotes must be a part of the variable's value"
	}
	c.add(p)
}

// oneOf reports a value that is none of the choices.
func (c *checker) oneOf(field repograph.Path, value string, choices ...string) {
	if slices.Contains(choices, value) {
		return
	}
	p := Problem{
		Field: field, Text: c.written(value),
		Message: "can't be " + c.quoted(value), Hint: "use one of " + strings.Join(choices, ", "),
	}
	if nearest := suggest.Nearest(value, choices); nearest != "" {
		p.Hint = "did you mean " + nearest + "?"
	} else {
		p.MayBeNewer = c.source == Bundled
	}
	c.add(p)
}

// written returns a short scalar as text, or "".
func (c *checker) written(value any) string {
	const longest = 80
	if kind := typeOf(value); c.hidesValues || kind == "object" || kind == "array" || kind == "null" {
		return ""
	}
	if text := fmt.Sprint(value); len(text) <= longest && !strings.Contains(text, "\n") {
		return text
	}
	return ""
}

// quoted names a value in a message.
func (c *checker) quoted(value any) string {
	if text := c.written(value); text != "" || value == "" {
		return strconv.Quote(text)
	}
	return "its value"
}

var typeNames = map[string]string{
	"object": "a mapping", "array": "a list", "boolean": "true or false",
	"number": "a number", "integer": "a whole number", "string": "a string",
}

// typeOf returns JSON Schema's name for the type of a decoded value.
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
		number, _ := value.Float64()
		return typeOf(number)
	case float64:
		if value != math.Trunc(value) {
			return "number"
		}
		return "integer"
	case int32, int64, int:
		return "integer"
	}
	return "string"
}
