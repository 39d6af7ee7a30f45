package locate

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// IsTemplate reports whether a place gets its content from elsewhere: it is in a chart, or holds a variable.
func (l *Locator) IsTemplate(place Place) bool {
	f := l.revision(place.Revision).file(place.Path)
	line := f.line(place.Line)
	return place.Template != "" || f.template || strings.Contains(line, "${") || strings.Contains(line, "{{")
}

// ChangedLine returns the line, among those that the change writes in some files, whose value most likely
// ends up in a field at head. If no value is seen there and the change edits only one of the files, it is its first edit.
func (l *Locator) ChangedLine(ref repograph.Ref, files []string) (Place, bool) {
	before := l.change.Base.Object(ref.Object.ID)
	was, is := renderedText(before, ref.Field), renderedText(ref.Object, ref.Field)
	var best Place
	var highest likeness
	for _, name := range files {
		f, old := l.head.file(name), map[string]int{}
		for _, line := range l.base.file(name).lines() {
			old[line]++
		}
		for i, line := range f.lines() {
			if old[line]--; old[line] >= 0 {
				continue
			}
			if own := likenessOf(valueOn(line), was, is); own.compare(highest) > 0 {
				best, highest = f.place(i+1, 0, 0), own
			}
		}
	}
	if best.Path == "" && len(files) == 1 && l.head.file(files[0]).exists {
		return l.firstDifference(files[0]), true
	}
	return best, best.Path != ""
}

// likeness is the evidence that a written value is what a field now holds. The zero value is none.
type likeness struct {
	// arrivals counts how much more often the field holds the value than before, up to one.
	arrivals, length int
}

func likenessOf(value, was, is string) likeness {
	if value == "" || !strings.Contains(is, value) {
		return likeness{}
	}
	if strings.Count(is, value) > strings.Count(was, value) {
		return likeness{1, len(value)}
	}
	return likeness{0, len(value)}
}

func (a likeness) compare(b likeness) int {
	return cmp.Or(cmp.Compare(a.arrivals, b.arrivals), cmp.Compare(a.length, b.length))
}

// renderedText returns a field as JSON, or the whole object if it lacks the field.
func renderedText(object *repograph.Object, field repograph.Path) string {
	if object == nil {
		return ""
	}
	value := field.ValueIn(manifest.FieldsOf(object.Manifest))
	if value == nil {
		return string(object.Manifest.JSON)
	}
	encoded, _ := json.Marshal(value) // it came from JSON
	return string(encoded)
}

// valueOn returns the last scalar of a line of YAML, without its quotes.
func valueOn(line string) string {
	line, _, _ = strings.Cut(line, " #")
	if i := strings.LastIndex(line, ": "); i >= 0 {
		line = line[i+1:]
	}
	return strings.Trim(line, " \t-\"'{}[]")
}
