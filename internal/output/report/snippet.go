package report

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
)

// A long line is cut to this many characters before and from the marked place.
const (
	maxBefore = 70
	maxFrom   = 90
)

// snippet is a source line behind its number, and where the underline goes.
type snippet struct {
	number, text  string
	indent, width int
}

func newSnippet(at check.Span) (snippet, bool) {
	at = whole(at)
	line := []rune(strings.TrimRightFunc(at.Source, unicode.IsSpace))
	if len(line) == 0 {
		return snippet{}, false
	}
	start := min(at.Column-1, len(line))
	before, rest := string(line[:start]), []rune(screen.Clip(string(line[start:]), maxFrom))
	if start > maxBefore {
		before = "…" + string(line[start-maxBefore+1:start])
	}
	marked := string(rest[:min(at.Width, len(rest))])
	indent := columns(escape.Line(before))
	return snippet{
		number: fmt.Sprintf("%5d", at.Line),
		text:   escape.Line(before + string(rest)),
		indent: indent,
		width:  max(columns(escape.Line(before+marked))-indent, 1),
	}, true
}

// columns returns how wide text is in a terminal.
func columns(text string) int {
	n := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
