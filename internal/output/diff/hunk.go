package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/mask"
)

// The number of unchanged lines around an edit.
const (
	foldedContext = 1
	fullContext   = 3
)

// hunks returns some edits of a comparison as the lines of a unified diff. The other edits show only their new side.
// With exact line numbers, the hunks apply to the old document. Otherwise they are headed by a field, and lose their margin.
func (c *comparison) hunks(edits []*edit, numbered bool) []string {
	isShown := make(map[*edit]bool, len(edits))
	for _, e := range edits {
		isShown[e] = true
	}
	var lines []line
	var oldTags []string
	for _, l := range c.lines {
		if l.sign == removed {
			oldTags = append(oldTags, mask.Tags(l.text)...)
		}
		if l.edit != nil && !isShown[l.edit] {
			if l.sign == removed {
				continue
			}
			l.sign, l.edit = kept, nil
		}
		lines = append(lines, l)
	}
	context := foldedContext
	if numbered {
		context = fullContext
	}
	var out []string
	for _, r := range ranges(lines, context) {
		hunk, margin := lines[r.start:r.end], 0
		if numbered {
			out = append(out, numberedHeader(lines[:r.start], hunk))
		} else if c.before != nil && c.after != nil {
			out = append(out, "@@ "+mask.Untag(fieldOf(hunk), nil)+" @@")
			margin = slices.MinFunc(hunk, func(a, b line) int { return a.indent - b.indent }).indent
		}
		for _, l := range hunk {
			var previous []string
			if l.sign == added && l.edit.before.exists {
				previous = oldTags
			}
			out = append(out, string(l.sign)+mask.Untag(l.indented(margin), previous))
		}
	}
	return out
}

type lineRange struct{ start, end int }

func ranges(lines []line, context int) []lineRange {
	var found []lineRange
	for i, l := range lines {
		if l.sign == kept {
			continue
		}
		r := lineRange{max(i-context, 0), min(i+context+1, len(lines))}
		if last := len(found) - 1; last >= 0 && r.start <= found[last].end {
			found[last].end = r.end
		} else {
			found = append(found, r)
		}
	}
	return found
}

func numberedHeader(above, hunk []line) string {
	side := func(without byte) string {
		count := func(lines []line) (n int) {
			for _, l := range lines {
				if l.sign != without {
					n++
				}
			}
			return n
		}
		length := count(hunk)
		return fmt.Sprintf("%d,%d", count(above)+min(length, 1), length)
	}
	return fmt.Sprintf("@@ -%s +%s @@ %s", side(added), side(removed), mask.Untag(fieldOf(hunk), nil))
}

// fieldOf names the field that holds the first edit of a hunk.
func fieldOf(hunk []line) string {
	e := hunk[slices.IndexFunc(hunk, func(l line) bool { return l.edit != nil })].edit
	if e.firstLine > 0 {
		return fmt.Sprintf("%s, line %d", e.at, e.firstLine)
	}
	if e.at.parent == nil {
		return e.at.String()
	}
	return strings.TrimSpace(e.at.parent.String())
}
