// Package unknown stands in for the values that are not in git, such as a variable from a Secret.
//
// A renderer that lacks a value puts a token in its place, and the token travels through patches and templates
// as any text does. Nothing else is unknown: a ${NAME} that no renderer has filled in is plain text.
// Text of the repository that looks like a token goes through Escape, and what is printed goes through Display.
package unknown

import (
	"bytes"
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

// A token is a name between two marks. They need no quotes in YAML, JSON, a URL or a --set argument,
// and the usual template functions, such as lower or replace "." "-", leave them alone.
const (
	opening = "~07~"
	closing = "~70~"
	escaped = "~o7~"
)

// Any is a token with no name, for a part of a text that can be anything.
const Any = opening + closing

// token also matches one whose end a template has cut off.
var token = regexp.MustCompile(opening + `([\w.%+-]*)(?:` + closing + `)?`)

// New returns the token for a value. Tokens of one name stand for the same value. Only a renderer may call it.
func New(name string) string {
	return opening + strings.ReplaceAll(url.QueryEscape(name), "~", "%7E") + closing
}

// Has reports whether a part of a text is unknown.
func Has(text string) bool { return strings.Contains(text, opening) }

// In is Has for an encoded document.
func In(data []byte) bool { return bytes.Contains(data, []byte(opening)) }

// IsWhole reports whether a text is one unknown value and nothing else, which may turn out to be of any type.
func IsWhole(text string) bool { return Has(text) && token.FindString(text) == text }

// Escape changes a text so that no part of it is taken for a token.
func Escape(text string) string { return strings.ReplaceAll(text, opening, escaped) }

// Replace puts a text in the place of each token.
func Replace(text, with string) string {
	if !Has(text) {
		return text
	}
	return token.ReplaceAllLiteralString(text, with)
}

// Names returns the names of the tokens in a text.
func Names(text string) []string {
	var names []string
	for _, found := range token.FindAllStringSubmatch(text, -1) {
		names = append(names, nameOf(found[1]))
	}
	return names
}

// Display writes each token as ${NAME}. A JSON document stays valid.
func Display(text string) string {
	if !Has(text) {
		return text
	}
	return token.ReplaceAllStringFunc(text, func(found string) string { return "${" + Names(found)[0] + "}" })
}

func nameOf(encoded string) string {
	name, err := url.QueryUnescape(encoded)
	if err != nil || strings.ContainsAny(name, `"\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return encoded
	}
	return name
}
