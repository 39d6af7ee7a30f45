package fix

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var (
	quotedScalar = regexp.MustCompile(`^(?s:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')`)
	// plainScalar is text that needs no quotes outside braces, unless it is a boolean of YAML 1.1.
	plainScalar = regexp.MustCompile(`^(?:[A-Za-z/]|\.[./;])(?: ?[\w./=,;*-])*$`)
	notAString  = regexp.MustCompile(`^(?i:true|false|yes|no|on|off|y|n|null)$`)
)

// editor writes one value into YAML text, in the style of what surrounds it. The caller checks the result.
type editor struct {
	source
	// step is how far the file indents a nested mapping.
	step int
}

func indentStep(mapping *yaml.Node) int {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if key, value := mapping.Content[i], mapping.Content[i+1]; isBlockMapping(value) {
			return max(value.Content[0].Column-key.Column, 1)
		}
	}
	return 2
}

func isBlockMapping(node *yaml.Node) bool {
	return node.Kind == yaml.MappingNode && node.Style&yaml.FlowStyle == 0
}

func (e editor) start(node *yaml.Node) int { return e.offset(node.Line, node.Column) }

// write spells an edit below a document. Result is the value that the field is to have.
func (e editor) write(document *yaml.Node, edit manifest.FieldEdit, result any) source {
	mapping, parent, steps := document, (*yaml.Node)(nil), edit.Field.Steps()
	for ; len(steps) > 1; steps = steps[1:] {
		key, value := below(mapping, steps[0])
		if value == nil || value.Kind != yaml.MappingNode && value.Kind != yaml.SequenceNode {
			break
		}
		mapping, parent = value, key
	}
	key, list := below(mapping, steps[0])
	isList := list != nil && list.Kind == yaml.SequenceNode
	switch {
	case isList && edit.Operation == manifest.Append:
		return e.appendTo(key, list, edit.Value)
	case isList && edit.Operation == manifest.Drop:
		return e.dropFrom(mapping, key, list, edit.Value)
	case mapping.Kind != yaml.MappingNode || result == nil, list != nil && list.Kind == yaml.AliasNode:
		return e.source
	}
	return e.set(mapping, parent, repograph.Path("").Append(steps...).Keys(), result)
}

// below returns the value that one step leads to, or nil. An item of a list has no key.
func below(node *yaml.Node, step repograph.Step) (key, value *yaml.Node) {
	if index, err := strconv.Atoi(step.Key); err == nil && node.Kind == yaml.SequenceNode && index < len(node.Content) {
		return nil, node.Content[index]
	}
	for i := len(node.Content) - 2; i >= 0 && node.Kind == yaml.MappingNode; i -= 2 { // of two equal keys, the last counts
		if node.Content[i].Value == step.Key {
			return node.Content[i], node.Content[i+1]
		}
	}
	return nil, nil
}

// set puts a value under a chain of keys in a mapping, which is the value of parent unless that is nil.
func (e editor) set(mapping, parent *yaml.Node, keys []string, value any) source {
	inBlock := isBlockMapping(mapping)
	switch key, old := below(mapping, repograph.Step{Key: keys[0]}); {
	case key == nil && inBlock:
		return e.addToBlock(mapping, parent, keys, value)
	case key == nil:
		return e.addToFlow(mapping, keys, value)
	case len(keys) == 1:
		return e.replaceScalar(key, old, inline(value, old.Style, inBlock))
	case inBlock:
		return e.fillEmpty(key, old, keys[1:], value)
	default:
		return e.replaceScalar(key, old, "{"+flowEntry(keys[1:], value, key.Style)+"}")
	}
}

// addToBlock adds an entry after the last one that takes a single line, or else first. A list goes last.
func (e editor) addToBlock(mapping, parent *yaml.Node, keys []string, value any) source {
	after := parent
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, old := mapping.Content[i], mapping.Content[i+1]
		if old.Kind == yaml.ScalarNode && e.endOfScalar(key, old) <= e.endOfLine(e.start(key)) {
			after = key
		}
	}
	indent := mapping.Content[0].Column - 1
	if _, isList := value.([]any); isList || after == nil {
		return e.addLines(e.endOfEntry(mapping.Content[len(mapping.Content)-2]), indent, keys, value)
	}
	return e.addLines(e.endOfLine(e.start(after)), indent, keys, value)
}

// fillEmpty gives entries to a key that has no value, or null.
func (e editor) fillEmpty(key, old *yaml.Node, keys []string, value any) source {
	if old.Value != "" {
		blanks := strings.TrimRight(string(e.source[:e.start(old)]), " \t")
		e.source = e.splice(len(blanks), e.endOfScalar(key, old), "")
	}
	return e.addLines(e.endOfLine(e.start(key)), key.Column-1+e.step, keys, value)
}

// addLines adds a chain of keys with a value after the end of a line.
func (e editor) addLines(end, indent int, keys []string, value any) source {
	var text strings.Builder
	for depth, key := range keys {
		text.WriteString(e.newline(end) + strings.Repeat(" ", indent+depth*e.step) + key + ":")
	}
	if items, isList := value.([]any); isList {
		return e.splice(end, end, text.String()+e.blockItems(items, indent+len(keys)*e.step, end))
	}
	return e.splice(end, end, text.String()+" "+inline(value, 0, true))
}

func (e editor) addToFlow(mapping *yaml.Node, keys []string, value any) source {
	if len(mapping.Content) == 0 {
		inside := e.start(mapping)
		inside += strings.IndexByte(string(e.source[inside:]), '{') + 1
		return e.splice(inside, inside, flowEntry(keys, value, yaml.DoubleQuotedStyle)) // the file may be JSON
	}
	first, separator := mapping.Content[0], ", "
	start := e.start(first)
	if indent := e.source[e.offset(first.Line, 1):start]; strings.TrimSpace(string(indent)) == "" {
		separator = "," + e.newline(start) + string(indent)
	}
	return e.splice(start, start, flowEntry(keys, value, first.Style)+separator)
}

func flowEntry(keys []string, value any, style yaml.Style) string {
	key := scalar(keys[0], style, false)
	if len(keys) == 1 {
		return key + ": " + inline(value, style, false)
	}
	return key + ": {" + flowEntry(keys[1:], value, style) + "}"
}

func (e editor) replaceScalar(key, old *yaml.Node, text string) source {
	start := e.start(old)
	if strings.HasSuffix(string(e.source[:start]), ":") && old.Value == "" {
		text = " " + text
	}
	return e.splice(start, e.endOfScalar(key, old), text)
}

func (e editor) endOfScalar(key, value *yaml.Node) int {
	start := e.start(value)
	rest := string(e.source[start:])
	if value.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 && quotedScalar.MatchString(rest) {
		return start + len(quotedScalar.FindString(rest))
	}
	if value.Style == 0 && strings.HasPrefix(rest, value.Value) {
		return start + len(value.Value)
	}
	// Any other scalar runs to the last line that is indented further than its key.
	end := e.endOfLine(start)
	next := end
	for line := range strings.Lines(string(e.source[end:])) {
		if strings.TrimSpace(line) != "" {
			if indentOf(line) < key.Column {
				break
			}
			end = e.endOfLine(next)
		}
		next += len(line)
	}
	return end
}

// inline spells a value on one line.
func inline(value any, style yaml.Style, inBlock bool) string {
	if text, isText := value.(string); isText {
		return scalar(text, style, inBlock)
	}
	text, _ := json.Marshal(value) // it came from YAML or JSON
	return string(text)
}

// scalar spells a string, with the quotes of a style or with none if it needs none.
func scalar(text string, style yaml.Style, inBlock bool) string {
	switch {
	case style&yaml.SingleQuotedStyle != 0:
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case style&yaml.DoubleQuotedStyle != 0, !plainScalar.MatchString(text), notAString.MatchString(text),
		!inBlock && strings.Contains(text, ","):
		return strconv.Quote(text)
	}
	return text
}
