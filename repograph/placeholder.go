package repograph

import (
	"regexp"
	"strings"
)

var angledPlaceholder = regexp.MustCompile(`<[A-Za-z][^<>]*>`)

// HasPlaceholder reports whether a name, path or URL holds a ${variable}, a {{template}} or a
// <placeholder>, which something outside git fills in.
func HasPlaceholder(text string) bool {
	return strings.Contains(text, "${") || strings.Contains(text, "{{") ||
		strings.Contains(text, "<") && angledPlaceholder.MatchString(text)
}
