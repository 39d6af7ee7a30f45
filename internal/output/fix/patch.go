package fix

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
)

// Patch returns the file's edits as a patch for git apply. It never shows a Secret's value.
func (f File) Patch() (string, error) {
	if bytes.ContainsRune(f.Before, 0) || bytes.ContainsRune(f.After, 0) {
		return "", fmt.Errorf("%s: a patch can't hold a binary file", f.Path)
	}
	from, to := quotePath("a/"+f.Path), quotePath("b/"+f.Path)
	header := fmt.Sprintf("diff --git %s %s\n", from, to)
	switch {
	case f.OldMode == f.NewMode:
	case f.OldMode == "":
		header, from = header+"new file mode "+f.NewMode+"\n", "/dev/null"
	case f.NewMode == "":
		header, to = header+"deleted file mode "+f.OldMode+"\n", "/dev/null"
	default:
		header += "old mode " + f.OldMode + "\nnew mode " + f.NewMode + "\n"
	}
	edits := udiff.Lines(string(f.Before), string(f.After))
	for _, context := range []int{3, 1} { // git apply needs at least one line
		diff, err := udiff.ToUnifiedDiff(from, to, string(f.Before), edits, context)
		if err != nil {
			return "", err
		}
		if !shows(diff, secretLines(f.Before), udiff.Insert) && !shows(diff, secretLines(f.After), udiff.Delete) {
			return header + diff.String(), nil
		}
	}
	return "", fmt.Errorf("%s: a patch would show a Secret's value", f.Path)
}

// shows reports whether a diff has any of some lines of one side. Other is the kind of line that only the other side has.
func shows(diff udiff.UnifiedDiff, lines map[int]bool, other udiff.OpKind) bool {
	for _, hunk := range diff.Hunks {
		number := hunk.FromLine
		if other == udiff.Delete {
			number = hunk.ToLine
		}
		for _, line := range hunk.Lines {
			if line.Kind == other {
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

// Differences returns the files that differ between two trees, sorted by path.
func Differences(before, after *tree.Tree) ([]File, error) {
	var files []File
	for _, name := range tree.Differing(before, after) {
		file := File{Path: name}
		var beforeErr, afterErr error
		if entry, exists := before.File(name); exists {
			file.OldMode = entry.Mode()
			file.Before, beforeErr = before.ReadFile(name)
		}
		if entry, exists := after.File(name); exists {
			file.NewMode = entry.Mode()
			file.After, afterErr = after.ReadFile(name)
		}
		if err := cmp.Or(beforeErr, afterErr); err != nil {
			return nil, err
		}
		if file.OldMode != file.NewMode || !bytes.Equal(file.Before, file.After) {
			files = append(files, file)
		}
	}
	return files, nil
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
