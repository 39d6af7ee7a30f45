package diff

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// The signs of a line.
const (
	kept    = ' '
	removed = '-'
	added   = '+'
)

// line is one line of two versions of a document, merged.
type line struct {
	sign   byte
	indent int
	text   string
	// edit is nil for a line that is kept.
	edit *edit
}

// indented returns the line's text, less a margin.
func (l line) indented(margin int) string {
	if l.text == "" {
		return ""
	}
	return strings.Repeat(" ", max(l.indent-margin, 0)) + l.text
}

// edit is one field, list item or run of lines that is added, removed or changed.
type edit struct {
	at            *path
	before, after version
	// firstLine is the number of the first line, in an edit within a string. It counts from 1.
	firstLine int
	// movedFrom is the old position of a list item that only moves. It counts from 1.
	movedFrom int
	// indent is that of the field. Start and end are the range of the merged lines that holds the edit.
	indent, start, end int
}

// version is a value on one side of an edit.
type version struct {
	value  any
	exists bool
}

func some(value any) version { return version{value, true} }

func lookUp(mapping fields, key string) version {
	value, exists := mapping[key]
	return version{value, exists}
}

// comparison is two versions of an object. Its text holds tags, and must pass through mask.Untag.
type comparison struct {
	before, after fields
	lines         []line
	edits         []*edit
}

type documentPair struct {
	before, after *repograph.Manifest
	namespace     string
}

// comparer compares each pair of manifests once, since clusters share most of them.
type comparer struct {
	masker *mask.Masker
	exact  bool
	known  map[documentPair]*comparison
}

// lazily returns a function that compares two objects, either of which may be nil.
func (c comparer) lazily(before, after *repograph.Object) func() *comparison {
	var key documentPair
	if before != nil {
		key.before, key.namespace = before.Manifest, before.ID.Namespace
	}
	if after != nil {
		key.after, key.namespace = after.Manifest, after.ID.Namespace
	}
	return sync.OnceValue(func() *comparison {
		if c.known[key] == nil {
			c.known[key] = compare(c.document(before), c.document(after), c.exact)
		}
		return c.known[key]
	})
}

func (c comparer) document(object *repograph.Object) fields {
	if object == nil {
		return nil
	}
	document := c.masker.Tagged(object)
	if object.Manifest.Encrypted {
		delete(document, "sops") // decryption removes it
	}
	return document
}

func compare(before, after fields, exact bool) *comparison {
	p := printer{exact: exact}
	p.mapping(nil, 0, before, after)
	for i, l := range p.lines {
		if l.edit == nil {
			continue
		}
		if l.edit.end == 0 {
			l.edit.start = i
			p.edits = append(p.edits, l.edit)
		}
		l.edit.end = i + 1
	}
	return &comparison{before: before, after: after, lines: p.lines, edits: p.edits}
}

// printer prints two versions of a document as one list of lines.
type printer struct {
	// exact makes the kept and removed lines exactly the old document. Otherwise a list item that
	// moves is compared with its old self, and a mapping that is new is split into its fields.
	exact bool
	lines []line
	edits []*edit
}

func (p *printer) keep(indent int, text string) {
	p.lines = append(p.lines, line{sign: kept, indent: indent, text: text})
}

func (p *printer) mapping(at *path, indent int, before, after fields) {
	for _, key := range sortedKeys(at != nil && at.isItem, before, after) {
		p.value(at.field(key), indent, scalarText(key)+":", lookUp(before, key), lookUp(after, key))
	}
}

// value prints the versions of a value after its label, which is its key or the dash of a list item.
func (p *printer) value(at *path, indent int, label string, before, after version) {
	if !p.exact && at != nil && (at.key == "labels" || at.key == "annotations") {
		before, after = orNoFields(before, after), orNoFields(after, before)
	}
	oldFields, wasMapping := before.value.(fields)
	newFields, isMapping := after.value.(fields)
	oldItems, _ := before.value.([]any)
	newItems, _ := after.value.([]any)
	oldHeader, oldLines := blockOf(before.value)
	newHeader, newLines := blockOf(after.value)
	hasFields := len(oldFields) > 0 && len(newFields) > 0 || !p.exact && len(oldFields)+len(newFields) > 0
	switch {
	case wasMapping && isMapping && hasFields && at.isItem:
		start := len(p.lines)
		p.mapping(at, indent+2, oldFields, newFields)
		p.addDash(start)
	case wasMapping && isMapping && hasFields:
		p.keep(indent, label)
		p.mapping(at, indent+2, oldFields, newFields)
	case len(oldItems) > 0 && len(newItems) > 0:
		p.keep(indent, label)
		if at.isItem {
			indent += 2
		}
		p.list(at, indent, oldItems, newItems)
	case oldHeader != "" && newHeader != "":
		p.header(at, indent, label+" "+oldHeader, label+" "+newHeader)
		p.text(at, indent, oldLines, newLines)
	case before.exists == after.exists && reflect.DeepEqual(before.value, after.value):
		p.keep(indent, label+" "+scalarText(before.value))
	default:
		e := &edit{at: at, before: before, after: after, indent: indent}
		p.whole(e, removed, label, before)
		p.whole(e, added, label, after)
	}
}

// orNoFields takes absent labels or annotations as empty, so that the first one is an edit of its own.
func orNoFields(v, other version) version {
	if mapping, _ := other.value.(fields); v.value == nil && len(mapping) > 0 {
		return some(fields{})
	}
	return v
}

// whole prints all of one version.
func (p *printer) whole(e *edit, sign byte, label string, v version) {
	if !v.exists {
		return
	}
	start := len(p.lines)
	p.value(e.at, e.indent, label, v, v)
	for i := start; i < len(p.lines); i++ {
		p.lines[i].sign, p.lines[i].edit = sign, e
	}
}

// addDash starts both versions of a list item with a dash.
func (p *printer) addDash(start int) {
	first := p.lines[start]
	if first.sign == kept {
		p.lines[start].indent, p.lines[start].text = first.indent-2, "- "+first.text
		return
	}
	for _, sign := range []byte{removed, added} {
		i := slices.IndexFunc(p.lines[start:], func(l line) bool { return l.sign == sign || l.sign == kept })
		if i < 0 || sign != first.sign && !p.exact && p.lines[start+i].sign == kept {
			continue
		}
		i += start
		if l := p.lines[i]; l.sign == kept {
			// The line has the dash in only one version.
			p.lines[i].sign, p.lines[i].edit = removed, first.edit
			p.lines = slices.Insert(p.lines, i+1, line{sign: added, indent: l.indent, text: l.text, edit: first.edit})
			if sign == added {
				i++
			}
		}
		p.lines[i].indent -= 2
		p.lines[i].text = "- " + p.lines[i].text
	}
}

// header prints the first line of a block, which says whether the string ends with a line break.
func (p *printer) header(at *path, indent int, before, after string) {
	if before == after {
		p.keep(indent, before)
		return
	}
	style := func(header string) version { return some(header[strings.LastIndexByte(header, ' ')+1:]) }
	e := &edit{at: at, before: style(before), after: style(after), indent: indent}
	p.lines = append(p.lines, line{removed, indent, before, e}, line{added, indent, after, e})
}

// text compares the lines of a string.
func (p *printer) text(at *path, indent int, before, after []string) {
	indent += 2
	done := 0
	for _, run := range differences(before, after) {
		for _, text := range before[done:run.Start] {
			p.keep(indent, text)
		}
		oldLines, newLines := before[run.Start:run.End], after[run.ReplStart:run.ReplEnd]
		e := &edit{
			at: at, firstLine: run.ReplStart + 1, indent: indent,
			before: version{strings.Join(oldLines, "\n"), len(oldLines) > 0},
			after:  version{strings.Join(newLines, "\n"), len(newLines) > 0},
		}
		for _, text := range oldLines {
			p.lines = append(p.lines, line{removed, indent, text, e})
		}
		for _, text := range newLines {
			p.lines = append(p.lines, line{added, indent, text, e})
		}
		done = run.End
	}
	for _, text := range before[done:] {
		p.keep(indent, text)
	}
}
