package diff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/gitopsvet/gitopsvet/internal/output/escape"
)

// fields is a decoded mapping.
type fields = map[string]any

// sortedKeys returns the keys of two versions of a mapping. In a list item, the name comes first.
func sortedKeys(isItem bool, before, after fields) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	rank := func(key string) int {
		if isItem && key == "name" {
			return 0
		}
		return 1
	}
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) })
	return slices.Compact(keys)
}

var (
	// plain matches the strings that need no quotes, unless they read as another type.
	plain = regexp.MustCompile(`^(?:[\pL\pN/_($^+.]|--?[\pL\pN])(?:[\pL\pN\pP\pS ]*[\pL\pN\pP\pS])?$`)
	// otherType matches what YAML 1.1 or 1.2 reads as a boolean, a null, a number or a date.
	otherType = regexp.MustCompile(`(?i)^(?:y|n|yes|no|on|off|true|false|null|[-+]?\.(?:inf|nan)|\.\.\..*` +
		`|[-+]?[\d_:]*\.?[\d_]*(?:e[-+_]*[\d_]+)?|[-+]?_*0_*[xob][-+\da-f_]+|\d{4}-\d\d?-\d\d?(?:[t ].*)?)$`)
)

// scalarText returns a value that takes one line.
func scalarText(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case fields:
		return "{}"
	case []any:
		return "[]"
	case string:
		if plain.MatchString(value) && !otherType.MatchString(value) && !strings.HasSuffix(value, ":") &&
			!strings.Contains(value, ": ") && !strings.Contains(value, " #") && isPrintable(value) {
			return value
		}
		if strings.ContainsAny(value, `"\`) && !strings.ContainsAny(value, "'\n\t") && isPrintable(value) {
			return "'" + value + "'"
		}
		return `"` + escaped(value) + `"`
	}
	text, _ := json.Marshal(value) // a number or a boolean
	return string(text)
}

// isPrintable reports whether a text can stand in YAML and in a log without escapes.
func isPrintable(text string) bool {
	if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) }) {
		return false
	}
	return !strings.Contains(text, "::") && !strings.Contains(text, "##") || escape.Commands(text) == text
}

// escaped returns a text as it stands between double quotes.
func escaped(text string) string {
	hasCommand := !isPrintable(text)
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\r':
			out.WriteString(`\r`)
		case r == '\t':
			out.WriteString(`\t`)
		case r > 0xffff && !unicode.IsPrint(r):
			fmt.Fprintf(&out, `\U%08x`, r)
		case !unicode.IsPrint(r), hasCommand && (strings.HasPrefix(text[i:], "::") || strings.HasPrefix(text[i:], "##")):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// blockOf returns the lines of a string that takes several, and what follows its key.
func blockOf(value any) (header string, lines []string) {
	text, _ := value.(string)
	if !strings.Contains(text, "\n") || strings.TrimSpace(text) == "" {
		return "", nil
	}
	if !isPrintable(text) {
		return quotedBlockOf(text)
	}
	header = "|"
	if strings.ContainsAny(text[:1], " \t\n") {
		header += "2"
	}
	if !strings.HasSuffix(text, "\n") {
		header += "-"
	} else if strings.HasSuffix(text, "\n\n") {
		header += "+"
	}
	return header, strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// quotedBlockOf writes a text that needs escapes in double quotes, and still line by line.
func quotedBlockOf(text string) (header string, lines []string) {
	for line := range strings.Lines(text) {
		line = escaped(line)
		if line[0] == ' ' {
			line = `\` + line
		}
		lines = append(lines, line+`\`)
	}
	return `"\`, append(lines, `"`)
}
