package manifest

import (
	"regexp"
	"strings"
)

// Fits reports whether a template can give a text, with anything in the place of each match of unknown.
func Fits(template string, unknown *regexp.Regexp, text string) bool {
	known := unknown.Split(template, -1)
	if len(known) < 2 {
		return template == text
	}
	rest, fits := strings.CutPrefix(text, known[0])
	for _, part := range known[1 : len(known)-1] {
		if fits {
			_, rest, fits = strings.Cut(rest, part)
		}
	}
	return fits && strings.HasSuffix(rest, known[len(known)-1])
}
