package source

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
)

// filler takes the place of each character of a template action that prints a value.
const filler = '¤'

var (
	action       = regexp.MustCompile(`(?s)\{\{.*?\}\}|<<\s.*?>>|\{%.*?%\}|%\{.*?\}|(?m:^[ \t]*\$\{[^\n]*\}[ \t]*\r?$)`)
	silentAction = regexp.MustCompile(`^\{%|^%\{|^\s*\$\{|^..-?\s*(/\*|(if|else|end|range|with|define)\b|\$\w+\s*:?=)|\bn?indent\b`)
	fillerLine   = regexp.MustCompile(`(?m)^[ \t¤]+$`)
	typeLine     = regexp.MustCompile(`^(\s*)"?(apiVersion|kind)"?: +(["']?[\w./¤-]+["']?),?\s*(#.*)?$`)
)

// Sketch reads as much as it can of a template or a broken file, as YAML, with every position kept.
// Of a document that still can't be read, only the apiVersion and the kind are left.
func Sketch(text string) []*yaml.Node {
	lines := strings.Split(fillerLine.ReplaceAllString(action.ReplaceAllStringFunc(text, blankAction), ""), "\n")
	var roots []*yaml.Node
	for start, end := range Documents(lines) {
		nodes, err := manifest.Nodes([]byte(strings.Join(lines[start:end], "\n")))
		if err != nil {
			nodes, _ = manifest.Nodes([]byte(onlyType(lines[start:end])))
		}
		for _, root := range nodes {
			moveDown(root, start)
		}
		roots = append(roots, nodes...)
	}
	return roots
}

// isCausedByAction reports whether a text has template actions, and would not have the same fault without them.
// A manifest may well hold actions in its strings, as an alert's summary does.
func isCausedByAction(text string, fault *manifest.SyntaxError) bool {
	if !action.MatchString(text) {
		return false
	}
	_, remaining := manifest.Nodes([]byte(action.ReplaceAllStringFunc(text, blankAction)))
	return remaining == nil || *remaining != *fault || controlAction.MatchString(text)
}

// hasUnquotedAction reports whether a node holds {{ name }}, which YAML reads as a mapping whose key is a mapping.
func hasUnquotedAction(node *yaml.Node) bool {
	if node.Kind == yaml.MappingNode && node.Style&yaml.FlowStyle != 0 && len(node.Content) > 0 && node.Content[0].Kind == yaml.MappingNode {
		return true
	}
	return slices.ContainsFunc(node.Content, hasUnquotedAction)
}

// controlAction starts a line, as an action does that decides which lines are printed.
var controlAction = regexp.MustCompile(`(?m)^(\{\{|\{%|%\{)`)

// HasAction reports whether a value that Sketch read has a template action in it.
func HasAction(value string) bool { return strings.ContainsRune(value, filler) }

func blankAction(text string) string {
	blank := filler
	if silentAction.MatchString(text) {
		blank = ' '
	}
	return strings.Map(func(r rune) rune {
		if r == '\n' {
			return r
		}
		return blank
	}, text)
}

func moveDown(node *yaml.Node, lines int) {
	node.Line += lines
	for _, child := range node.Content {
		moveDown(child, lines)
	}
}

// onlyType blanks all of a document but its outermost apiVersion and kind.
func onlyType(lines []string) string {
	indents, positions := map[string]int{}, map[string]int{}
	for i, line := range lines {
		found := typeLine.FindStringSubmatch(line)
		if found == nil {
			continue
		}
		if indent, seen := indents[found[2]]; !seen || len(found[1]) < indent {
			indents[found[2]], positions[found[2]] = len(found[1]), i
		}
	}
	kept := make([]string, len(lines))
	for key, i := range positions {
		kept[i] = key + ": " + typeLine.FindStringSubmatch(lines[i])[3]
	}
	return strings.Join(kept, "\n")
}

// sketchedTypes returns the types of the objects in a text that is no valid YAML.
func sketchedTypes(text string) []Type {
	var types []Type
	for _, node := range Sketch(text) {
		manifests, _ := manifest.FromNode(node) // what is no mapping has no type
		for _, m := range manifests {
			if m != nil && m.Kind != "" && m.APIVersion != "" {
				types = append(types, newType(m.APIVersion, m.Kind))
			}
		}
	}
	return types
}

// Documents yields the index of the first line of each YAML document, and that of the next one's.
func Documents(lines []string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		start := 0
		for end := 1; end <= len(lines); end++ {
			if end < len(lines) && !IsSeparator(lines[end]) {
				continue
			}
			if !yield(start, end) {
				return
			}
			start = end
		}
	}
}

// IsSeparator reports whether a line ends one YAML document and starts the next.
func IsSeparator(line string) bool {
	rest, ok := strings.CutPrefix(line, "---")
	return ok && (rest == "" || unicode.IsSpace(rune(rest[0])))
}
