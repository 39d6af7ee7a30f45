package source

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/secret"
)

// secretSign matches where a text may hold a Secret. It only spares other texts a parse.
var secretSign = regexp.MustCompile(`(?i)\bkind\W{1,5}s[ecrt]{4,6}s?\b|stringdata|secretGenerator`)

// SecretsIn finds the Secrets in any text, which may be a template or be broken. In a patch of a Secret, each
// document is one.
func SecretsIn(text string, isPatch bool) []secret.Written { return secretsIn(text, isPatch, 0) }

func secretsIn(text string, isPatch bool, depth int) []secret.Written {
	const deepest = 4 // strings within strings
	if depth > deepest || !isPatch && !mayHoldSecret(text) {
		return nil
	}
	nodes, err := manifest.Nodes([]byte(text))
	if err != nil {
		return roughSecrets(text, isPatch)
	}
	return findSecrets(text, nodes, isPatch, depth)
}

func mayHoldSecret(text string) bool {
	isLikely := strings.Contains(text, "ind") || strings.Contains(text, "tring") || strings.Contains(text, "Generator")
	return isLikely && secretSign.MatchString(text)
}

func findSecrets(text string, nodes []*yaml.Node, isPatch bool, depth int) []secret.Written {
	f := secretFinder{text: text, depth: depth}
	for _, node := range nodes {
		if isPatch {
			f.addPatch(node)
		} else {
			f.search(node)
		}
	}
	return f.found
}

// secretFinder walks the nodes of one text.
type secretFinder struct {
	text  string
	depth int
	lines []string
	found []secret.Written
}

func (f *secretFinder) search(node *yaml.Node) {
	switch {
	case node.Kind == yaml.ScalarNode:
		f.addString(node, false)
		return
	case node.Kind != yaml.MappingNode:
	case secret.Is(textsOf(node)):
		f.add(node, f.values(node, nil, secret.IsValue))
		return
	case secret.IsType("", fieldOf(node, "target", "kind").Value):
		f.addString(fieldOf(node, "patch"), true)
	case fieldOf(node, "op").Value != "" && strings.HasPrefix(fieldOf(node, "path").Value, "/stringData"):
		f.addOperation(node)
	default:
		for _, generator := range fieldOf(node, "secretGenerator").Content {
			f.addGenerator(generator)
		}
	}
	for _, child := range node.Content {
		f.search(child)
	}
}

func (f *secretFinder) add(node *yaml.Node, values []secret.Value) {
	f.found = append(f.found, secret.Written{
		Namespace: fieldOf(node, "metadata", "namespace").Value, Name: fieldOf(node, "metadata", "name").Value,
		Line: node.Line, LastLine: f.lastLine(node), Values: values,
	})
}

// addString adds the Secrets that are written within a string. Each takes the place of the whole string.
func (f *secretFinder) addString(node *yaml.Node, isPatch bool) {
	for _, inner := range secretsIn(node.Value, isPatch, f.depth+1) {
		inner.Line, inner.LastLine = node.Line, f.lastLine(node)
		for i := range inner.Values {
			v := &inner.Values[i]
			v.Line, v.Column, v.LastLine = node.Line, node.Column, inner.LastLine
		}
		f.found = append(f.found, inner)
	}
}

// addPatch adds a merge patch, or each operation of a JSON patch.
func (f *secretFinder) addPatch(node *yaml.Node) {
	if node.Kind != yaml.SequenceNode {
		f.add(node, f.values(node, nil, secret.IsValue))
		return
	}
	for _, operation := range node.Content {
		f.addOperation(operation)
	}
}

func (f *secretFinder) addOperation(node *yaml.Node) {
	keys := strings.Split(strings.TrimPrefix(fieldOf(node, "path").Value, "/"), "/")
	f.add(node, f.values(fieldOf(node, "value"), keys, secret.IsValue))
}

func (f *secretFinder) addGenerator(node *yaml.Node) {
	values := f.values(node, nil, func(keys []string) bool { return slices.Contains(keys, "literals") })
	for i, literal := range values {
		if key, value, ok := strings.Cut(literal.Text, "="); ok {
			values[i].Keys, values[i].Text = []string{key}, strings.Trim(value, `"'`)
		}
	}
	f.add(node, values)
	f.found[len(f.found)-1].Name = fieldOf(node, "name").Value
}

// values returns the scalars below a node whose keys pass a test, apart from the empty and the null. An alias gives those of its anchor.
func (f *secretFinder) values(top *yaml.Node, above []string, isWanted func(keys []string) bool) (values []secret.Value) {
	followed := map[*yaml.Node]bool{}
	var visit func(node *yaml.Node, keys []string)
	visit = func(node *yaml.Node, keys []string) {
		switch {
		case node.Kind == yaml.ScalarNode && node.Value != "" && node.Tag != "!!null" && isWanted(keys):
			values = append(values, secret.Value{
				Keys: slices.Clone(keys), Text: node.Value, Line: node.Line, Column: node.Column, LastLine: f.lastLine(node),
			})
		case node.Kind == yaml.AliasNode && isWanted(keys) && !followed[node.Alias]:
			followed[node.Alias] = true
			visit(node.Alias, keys)
		case node.Kind == yaml.MappingNode:
			for pair := range slices.Chunk(node.Content, 2) {
				visit(pair[1], append(keys, pair[0].Value))
			}
		case node.Kind == yaml.SequenceNode:
			for _, item := range node.Content {
				visit(item, keys)
			}
		}
	}
	visit(top, above)
	return values
}

// lastLine returns the line on which a node ends. Nodes record only where they start, so the rest goes by indentation.
func (f *secretFinder) lastLine(node *yaml.Node) int {
	if f.lines == nil {
		f.lines = strings.Split(f.text, "\n")
	}
	last := node
	for len(last.Content) > 0 {
		last = last.Content[len(last.Content)-1]
	}
	if last.Line > len(f.lines) || node.Kind == yaml.ScalarNode && strings.Contains(f.lines[last.Line-1], node.Value) {
		return last.Line
	}
	end, depth := last.Line, indentOf(f.lines[node.Line-1])
	for next := end; next < len(f.lines); next++ {
		line := strings.TrimRight(f.lines[next], " \t\r")
		isComment := strings.HasPrefix(line[indentOf(line):], "#") && node.Kind != yaml.ScalarNode
		if line != "" && !isComment && indentOf(line) <= depth {
			break
		}
		if line != "" {
			end = next + 1
		}
	}
	return end
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// textsOf yields the keys of a mapping, each with its value if that is a scalar.
func textsOf(mapping *yaml.Node) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for pair := range slices.Chunk(mapping.Content, 2) {
			if !yield(pair[0].Value, pair[1].Value) {
				return
			}
		}
	}
}

var noField yaml.Node

// fieldOf follows keys from a mapping. It gives an empty node where they lead nowhere.
func fieldOf(node *yaml.Node, keys ...string) *yaml.Node {
	if len(keys) == 0 {
		return node
	}
	if node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Value == keys[0] {
				return fieldOf(pair[1], keys[1:]...)
			}
		}
	}
	return &noField
}
