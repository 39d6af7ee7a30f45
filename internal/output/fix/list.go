package fix

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
)

// appendTo adds an item at the end of a list.
func (e editor) appendTo(key, list *yaml.Node, item any) source {
	if list.Style&yaml.FlowStyle == 0 {
		dashLine := string(e.source[e.offset(list.Content[0].Line, 1):])
		end := e.endOfEntry(key)
		return e.splice(end, end, e.blockItems([]any{item}, indentOf(dashLine), end))
	}
	start := e.start(list)
	for end := start; end < len(e.source); end++ {
		if e.source[end] != ']' {
			continue
		}
		// A node does not record its end. That is the first bracket with which the list can be read.
		if _, err := manifest.Nodes([]byte(e.source[start : end+1])); err == nil {
			before, separator := strings.TrimRight(string(e.source[:end]), " \t\r\n,"), ", "
			if len(list.Content) == 0 {
				separator = ""
			}
			return e.splice(len(before), len(before), separator+inline(item, 0, false))
		}
	}
	return e.source
}

// blockItems spells the items of a list in block style, to follow the end of a line.
func (e editor) blockItems(items []any, indent, after int) string {
	var spelt, text strings.Builder
	encoder := yaml.NewEncoder(&spelt)
	encoder.SetIndent(2)
	_ = encoder.Encode(items) // they came from YAML or JSON
	_ = encoder.Close()
	for line := range strings.Lines(spelt.String()) {
		text.WriteString(e.newline(after) + strings.Repeat(" ", indent) + strings.TrimSuffix(line, "\n"))
	}
	return text.String()
}

// dropFrom takes a string out of a list, and the list's key too if that was the only item.
func (e editor) dropFrom(mapping, key, list *yaml.Node, value any) source {
	i := slices.IndexFunc(list.Content, func(item *yaml.Node) bool { return item.Value == value })
	if i < 0 {
		return e.source
	}
	start, end := e.start(list.Content[i]), e.endOfScalar(key, list.Content[i])
	isOnly := len(list.Content) == 1
	if list.Style&yaml.FlowStyle == 0 {
		e.source = e.cutFromLine(max(strings.LastIndexByte(string(e.source[:start]), '-'), 0), end)
		if !isOnly {
			return e.source
		}
		start = e.start(key)
		return e.cutFromLine(start, start+strings.IndexByte(string(e.source[start:]), ':')+1)
	}
	if isOnly {
		start, end = e.start(key), end+strings.IndexByte(string(e.source[end:]), ']')+1
		if isBlockMapping(mapping) {
			return e.cutFromLine(start, end)
		}
	}
	return e.cutWithComma(start, end)
}

// cutFromLine removes a piece of text, and its line unless something else, such as a comment, is left there.
func (e editor) cutFromLine(start, end int) source {
	lineStart := strings.LastIndexByte(string(e.source[:start]), '\n') + 1
	lineEnd := e.endOfLine(end)
	rest := strings.TrimLeft(string(e.source[end:lineEnd]), " \t")
	if rest != "" || lineStart == 0 || strings.TrimSpace(string(e.source[lineStart:start])) != "" {
		return e.splice(start, lineEnd, rest)
	}
	return e.splice(len(strings.TrimSuffix(string(e.source[:lineStart-1]), "\r")), lineEnd, "")
}

// cutWithComma removes an entry of a list or mapping in flow style, and the comma after or before it.
func (e editor) cutWithComma(start, end int) source {
	const blanks = " \t\r\n"
	if after, hasComma := strings.CutPrefix(strings.TrimLeft(string(e.source[end:]), blanks), ","); hasComma {
		return e.source[:start] + source(strings.TrimLeft(after, blanks))
	}
	before := strings.TrimSuffix(strings.TrimRight(string(e.source[:start]), blanks), ",")
	return source(before) + e.source[end:]
}

// omit puts a comment in the place of a document, so that the file stays valid wherever it is listed.
func (e editor) omit(document *yaml.Node) source {
	lastKey := document.Content[len(document.Content)-2]
	return e.splice(e.start(document), e.endOfEntry(lastKey), "# An object is left out here, for one step of a change.")
}

// endOfEntry returns the end of the last line of an entry in a mapping in block style.
func (e editor) endOfEntry(key *yaml.Node) int {
	end := e.endOfLine(e.start(key))
	next := end
	for line := range strings.Lines(string(e.source[end:])) {
		text, indent := strings.TrimSpace(line), indentOf(line)
		isItem := indent == key.Column-1 && (text == "-" || strings.HasPrefix(text, "- "))
		switch {
		case text == "" || strings.HasPrefix(text, "{{"):
		case indent >= key.Column || isItem:
			end = e.endOfLine(next)
		case !strings.HasPrefix(text, "#"):
			return end
		}
		next += len(line)
	}
	return end
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
