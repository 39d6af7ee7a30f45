package fix

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
)

// Patch returns the file's edits as a patch for git apply. It never shows a Secret's value.
func (f File) Patch() (string, error) {
	before := string(f.Before)
	edits, secret := udiff.Lines(before, string(f.After)), secretLines(f.Before)
	from, to := quotePath("a/"+f.Path), quotePath("b/"+f.Path)
	for _, context := range []int{3, 1} { // git apply needs at least one line
		diff, err := udiff.ToUnifiedDiff(from, to, before, edits, context)
		if err != nil {
			return "", err
		}
		if !showsAny(diff, secret) {
			return fmt.Sprintf("diff --git %s %s\n%s", from, to, diff), nil
		}
	}
	return "", fmt.Errorf("%s: a patch would show a Secret's value", f.Path)
}

func showsAny(diff udiff.UnifiedDiff, lines map[int]bool) bool {
	for _, hunk := range diff.Hunks {
		number := hunk.FromLine
		for _, line := range hunk.Lines {
			if line.Kind == udiff.Insert {
				continue
			}
			if lines[number] {
				return true
			}
			number++
		}
	}
	return false
}

// secretLines returns the numbers of the lines that hold the values of a Secret.
func secretLines(content []byte) map[int]bool {
	lines, text := map[int]bool{}, editor{source: source(content)}
	var visit func(node *yaml.Node, inValues bool)
	visit = func(node *yaml.Node, inValues bool) {
		isSecret := false
		for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
			isSecret = isSecret || node.Content[i].Value == "kind" && node.Content[i+1].Value == "Secret"
		}
		for i, child := range node.Content {
			if node.Kind != yaml.MappingNode {
				visit(child, inValues)
			} else if key := node.Content[i-i%2]; inValues && child != key {
				span := text.source[text.start(child):text.endOfScalar(key, child)]
				for extra := range strings.Count(string(span), "\n") + 1 {
					lines[child.Line+extra] = true
				}
			} else {
				visit(child, isSecret && (key.Value == "data" || key.Value == "stringData"))
			}
		}
	}
	documents, _ := manifest.Nodes(content) // a script has none
	visit(&yaml.Node{Content: documents}, false)
	return lines
}

// quotePath spells a path as git does, with octal escapes in double quotes if it needs them.
func quotePath(path string) string {
	var quoted strings.Builder
	for _, b := range []byte(path) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	if quoted.Len() == len(path) && !strings.Contains(path, " ") {
		return path
	}
	return `"` + quoted.String() + `"`
}
