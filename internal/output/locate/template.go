package locate

import (
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
)

// filler takes the place of each character of a template action that prints a value.
const filler = '¤'

var (
	action       = regexp.MustCompile(`(?s)\{\{.*?\}\}|<<\s.*?>>`)
	silentAction = regexp.MustCompile(`^..-?\s*(/\*|(if|else|end|range|with|define)\b|\$\w+\s*:?=)|\bn?indent\b`)
	fillerLine   = regexp.MustCompile(`(?m)^[ \t¤]+$`)
	kindLine     = regexp.MustCompile(`^kind:\s*["']?\w+["']?\s*$`)
)

// parseTemplate reads the documents of a Go template as YAML, with every position kept.
// Of a document that still can't be read, only the kind is left.
func parseTemplate(text string) []*yaml.Node {
	lines := strings.Split(fillerLine.ReplaceAllString(action.ReplaceAllStringFunc(text, blankAction), ""), "\n")
	var roots []*yaml.Node
	for start := 0; start < len(lines); {
		end := start + 1
		for end < len(lines) && !isSeparator(lines[end]) {
			end++
		}
		nodes, err := manifest.Nodes([]byte(strings.Join(lines[start:end], "\n")))
		if err != nil {
			nodes, _ = manifest.Nodes([]byte(onlyKind(lines[start:end])))
		}
		for _, root := range nodes {
			walk(root, func(node *yaml.Node) { node.Line += start })
		}
		roots, start = append(roots, nodes...), end
	}
	return roots
}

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

func onlyKind(lines []string) string {
	for i, line := range lines {
		if kindLine.MatchString(line) {
			return strings.Repeat("\n", i) + line
		}
	}
	return ""
}

func isSeparator(line string) bool {
	rest, ok := strings.CutPrefix(line, "---")
	return ok && (rest == "" || unicode.IsSpace(rune(rest[0])))
}
