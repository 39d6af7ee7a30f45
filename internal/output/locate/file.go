package locate

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// file is one file of one revision. Everything but its text is worked out on first use.
type file struct {
	revision repograph.Revision
	path     string
	exists   bool
	text     string
	// template is set for a chart's template.
	template bool

	split  []string
	parsed bool
	roots  []*yaml.Node
	broken bool
}

func readFile(files Files, revision repograph.Revision, name string) *file {
	f := &file{revision: revision, path: name}
	if files == nil {
		return f
	}
	data, err := files.ReadFile(name)
	f.exists = err == nil
	f.text = strings.ReplaceAll(string(tree.Text(data)), "\r\n", "\n")
	f.template = source.ChartOf(name, func(chart string) bool {
		_, err := files.ReadFile(chart)
		return err == nil
	}) != ""
	return f
}

func (f *file) lines() []string {
	if f.split == nil {
		f.split = strings.Split(f.text, "\n")
	}
	return f.split
}

func (f *file) line(number int) string {
	if lines := f.lines(); number >= 1 && number <= len(lines) {
		return lines[number-1]
	}
	return ""
}

// nodes returns the documents that can be read.
func (f *file) nodes() []*yaml.Node {
	if f.parsed {
		return f.roots
	}
	f.parsed = true
	if f.template {
		f.roots, f.broken = source.Sketch(f.text), true
		return f.roots
	}
	roots, err := manifest.Nodes([]byte(f.text))
	f.roots, f.broken = roots, err != nil
	return f.roots
}

// embedded reads the YAML inside a string, with the positions that it has in the file.
func (f *file) embedded(scalar *yaml.Node) []*yaml.Node {
	roots := source.Sketch(scalar.Value)
	inner := strings.Split(scalar.Value, "\n")
	for _, root := range roots {
		walk(root, func(node *yaml.Node) {
			if scalar.Style&yaml.LiteralStyle == 0 || node.Line > len(inner) {
				node.Line, node.Column = scalar.Line, scalar.Column
				return
			}
			node.Column += len(f.line(scalar.Line+node.Line)) - len(inner[node.Line-1])
			node.Line += scalar.Line
		})
	}
	return roots
}

// place keeps a position inside its line. Without a column, it covers the line's text.
func (f *file) place(line, column, width int) Place {
	line = max(line, 1)
	text := strings.TrimRight(f.line(line), " \t")
	length := utf8.RuneCountInString(text)
	if column < 1 {
		column, width = indent(text)+1, length
	}
	return Place{Revision: f.revision, Path: f.path, Line: line, Column: column, Width: max(1, min(width, length-column+1))}
}

// placeOfNode covers a scalar, without its anchor or tag, or the start of anything else.
func (f *file) placeOfNode(node *yaml.Node) Place {
	width := utf8.RuneCountInString(node.Value) + 1
	if node.Kind == yaml.ScalarNode && node.Value != "" {
		if place, ok := f.search(node.Value, node.Line, node.Column, node.Line); ok {
			return place
		}
	}
	return f.place(node.Line, node.Column, width)
}

// placeOfText finds a reference to a file. Its Field, if any, is one of the file's first document.
func (f *file) placeOfText(ref repograph.Ref) Place {
	if ref.Field != "" && ref.Line == 0 && len(f.nodes()) > 0 {
		found := follow(f.nodes()[0], ref.Field.Keys(), nil)
		if place, ok := f.searchNode(ref.Text, found.value); ok {
			return place
		}
		if ref.Text == "" {
			return f.placeOfNode(found.focus())
		}
	}
	if place, ok := f.search(ref.Text, ref.Line, ref.Column, len(f.lines())); ok {
		place.Exact = ref.Line == 0 && strings.Count(f.text, ref.Text) == 1 || place.Line == ref.Line
		return place
	}
	word, _, _ := strings.Cut(fromColumn(f.line(ref.Line), ref.Column), " ")
	return f.place(ref.Line, ref.Column, utf8.RuneCountInString(word))
}

// search finds the first occurrence of a text from a position up to the end of a later line.
func (f *file) search(text string, line, column, lastLine int) (Place, bool) {
	for line = max(line, 1); text != "" && line <= lastLine; line, column = line+1, 1 {
		if before, _, found := strings.Cut(fromColumn(f.line(line), column), text); found {
			return f.place(line, max(column, 1)+utf8.RuneCountInString(before), utf8.RuneCountInString(text)), true
		}
	}
	return Place{}, false
}

// searchNode finds a text inside a node.
func (f *file) searchNode(text string, node *yaml.Node) (Place, bool) {
	if text == "" {
		return Place{}, false
	}
	// A value is a better answer than a key or a comment that holds the same letters.
	var whole *yaml.Node
	walk(node, func(n *yaml.Node) {
		for i, child := range n.Content {
			if whole == nil && child.Kind == yaml.ScalarNode && child.Value == text && (n.Kind != yaml.MappingNode || i%2 == 1) {
				whole = child
			}
		}
	})
	if whole != nil {
		node = whole
	}
	return f.search(text, node.Line, node.Column, f.lastLine(node))
}

// lastLine returns the line on which a node ends. Nodes record only where they start, so a
// string of several lines is followed by its indentation.
func (f *file) lastLine(node *yaml.Node) int {
	last := node
	for len(last.Content) > 0 {
		last = last.Content[len(last.Content)-1]
	}
	end := last.Line
	if last.Kind != yaml.ScalarNode || strings.Contains(f.line(end), last.Value) {
		return end
	}
	depth := indent(f.line(end))
	for next := end + 1; next <= len(f.lines()); next++ {
		if text := f.line(next); strings.TrimSpace(text) != "" {
			if indent(text) <= depth {
				break
			}
			end = next
		}
	}
	return end
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func fromColumn(line string, column int) string {
	for offset := range line {
		if column--; column < 1 {
			return line[offset:]
		}
	}
	return ""
}
