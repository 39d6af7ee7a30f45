package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/suggest"
)

// decoder walks YAML nodes and keeps the first fault, with its line.
type decoder struct {
	name      string
	ruleNames []string
	// withOptions are the names of the rules that take options of their own.
	withOptions []string
	err         error
}

// fields says how to read each key of a mapping.
type fields map[string]func(*yaml.Node)

func (d *decoder) fail(at *yaml.Node, format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf("%s:%d: %s", d.name, at.Line, fmt.Sprintf(format, args...))
	}
}

// expect follows an alias, and gives nil for an empty value or one of the wrong kind.
func (d *decoder) expect(node *yaml.Node, kind yaml.Kind, want string) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if d.err != nil || node.ShortTag() == "!!null" {
		return nil
	}
	if node.Kind != kind {
		d.fail(node, "expected %s", want)
		return nil
	}
	return node
}

// text returns a scalar as it is written, so that 2.10 and off stay what they are.
func (d *decoder) text(node *yaml.Node) string {
	if node = d.expect(node, yaml.ScalarNode, "a single value"); node == nil {
		return ""
	}
	return node.Value
}

func (d *decoder) textInto(target *string) func(*yaml.Node) {
	return func(node *yaml.Node) { *target = d.text(node) }
}

func listOf[T any](d *decoder, target *[]T, item func(*yaml.Node) T) func(*yaml.Node) {
	return func(node *yaml.Node) {
		if node = d.expect(node, yaml.SequenceNode, "a list, such as [a, b]"); node != nil {
			for _, element := range node.Content {
				*target = append(*target, item(element))
			}
		}
	}
}

// entries visits a mapping in the order of its lines, with merge keys expanded.
func (d *decoder) entries(node *yaml.Node, visit func(key, value *yaml.Node)) {
	if node = d.expect(node, yaml.MappingNode, "keys and values, such as {key: value}"); node == nil {
		return
	}
	var values map[string]yaml.Node
	if err := node.Decode(&values); err != nil {
		d.fail(node, "%v", err)
	}
	lines := map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		lines[node.Content[i].Value] = node.Content[i].Line
	}
	names := slices.Sorted(maps.Keys(values))
	slices.SortStableFunc(names, func(a, b string) int { return values[a].Line - values[b].Line })
	for _, name := range names {
		value := values[name]
		key := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: name, Line: value.Line}
		if line, written := lines[name]; written {
			key.Line = line
		}
		visit(key, &value)
	}
}

func (d *decoder) mapping(node *yaml.Node, known fields) {
	d.entries(node, func(key, value *yaml.Node) {
		if read, ok := known[d.oneOf(key, "key", slices.Sorted(maps.Keys(known)))]; ok {
			read(value)
		}
	})
}

func (d *decoder) textMap(target *map[string]string) func(*yaml.Node) {
	return func(node *yaml.Node) {
		*target = map[string]string{}
		d.entries(node, func(key, value *yaml.Node) { (*target)[key.Value] = d.text(value) })
	}
}

// oneOf reads a word from a fixed set, and suggests the nearest for any other.
func (d *decoder) oneOf(node *yaml.Node, what string, choices []string) string {
	word := d.text(node)
	if d.err != nil || slices.Contains(choices, word) {
		return word
	}
	if nearest := suggest.Nearest(word, choices); nearest != "" {
		d.fail(node, "unknown %s %q: did you mean %q?", what, word, nearest)
	} else {
		d.fail(node, "unknown %s %q: use one of %s", what, word, strings.Join(choices, ", "))
	}
	return word
}
