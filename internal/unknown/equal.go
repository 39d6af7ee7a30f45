package unknown

import (
	"regexp"
	"slices"
	"strings"
)

// MayEqual reports whether two texts are the same for some values of their tokens.
func MayEqual(a, b string) bool {
	switch {
	case a == b:
		return true
	case !Has(b):
		return fits(a, b)
	case !Has(a):
		return fits(b, a)
	}
	one, other := trimShared(split(a), split(b))
	if len(one) == 0 || len(other) == 0 {
		return Replace(strings.Join(slices.Concat(one, other), ""), "") == ""
	}
	mayStartAlike := Has(one[0]) || Has(other[0])
	mayEndAlike := Has(one[len(one)-1]) || Has(other[len(other)-1])
	return mayStartAlike && mayEndAlike
}

// fits reports whether a pattern can become a text that has no tokens.
func fits(pattern, text string) bool {
	if !Has(pattern) {
		return pattern == text
	}
	known := token.Split(pattern, -1)
	rest, found := strings.CutPrefix(text, known[0])
	for _, part := range known[1 : len(known)-1] {
		if found {
			_, rest, found = strings.Cut(rest, part)
		}
	}
	return found && strings.HasSuffix(rest, known[len(known)-1])
}

var tokenOrCharacter = regexp.MustCompile(`(?s)` + token.String() + `|.`)

func split(text string) []string { return tokenOrCharacter.FindAllString(text, -1) }

// trimShared drops what two lists have in common at their start and at their end.
func trimShared(a, b []string) (restOfA, restOfB []string) {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b
}
