// Package screen collects text for a terminal, escaped and perhaps in colour.
package screen

import (
	"fmt"
	"strings"

	"github.com/fatih/color"

	"github.com/gitopsvet/gitopsvet/internal/output/escape"
)

// Screen is a page of text. The zero value has no colours.
type Screen struct {
	strings.Builder
	Colored bool
}

// Paint escapes text and colours it.
func (s *Screen) Paint(text string, attributes ...color.Attribute) string {
	if text = escape.Line(text); !s.Colored || text == "" || len(attributes) == 0 {
		return text
	}
	style := color.New(attributes...)
	style.EnableColor()
	return style.Sprint(text)
}

// Line writes parts that are escaped already as one line.
func (s *Screen) Line(parts ...string) { fmt.Fprintln(s, strings.Join(parts, "")) }

// Count returns a number with its noun: "1 gap", "2 gaps".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Some names the first few of a list and counts the rest.
func Some(names []string) string {
	const maxNamed = 5
	if len(names) > maxNamed+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNamed], ", "), len(names)-maxNamed)
	}
	return strings.Join(names, ", ")
}

// Clip cuts text to a number of characters, and ends it with an ellipsis if it was longer.
func Clip(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
