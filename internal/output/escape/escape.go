// Package escape keeps a repository's text from acting on a terminal, a CI runner or a forge.
package escape

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var (
	// A runner obeys "::" at the start of a line, and "##[" or "##vso[" anywhere in it.
	lineCommand   = regexp.MustCompile(`(?m)^([\t\p{Z}]*)::`)
	inlineCommand = regexp.MustCompile(`(##\w*)\[`)
)

// acts reports whether a character moves the cursor or reorders the text around it.
func acts(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Line makes text safe as part of one line of a terminal or a log.
func Line(text string) string {
	return Commands(spellOut(strings.ReplaceAll(text, "\t", "    "), ""))
}

// Lines is Line for text whose tabs and line ends are meant.
func Lines(text string) string {
	lines := strings.Split(text, "\r\n")
	for i, line := range lines {
		lines[i] = spellOut(line, "\t\n")
	}
	return Commands(strings.Join(lines, "\r\n"))
}

func spellOut(text, keep string) string {
	var out strings.Builder
	for _, r := range text {
		if acts(r) && !strings.ContainsRune(keep, r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Commands breaks up whatever a CI runner would take for a command.
func Commands(text string) string {
	return inlineCommand.ReplaceAllString(lineCommand.ReplaceAllString(text, `$1\::`), `$1\[`)
}

// JSON returns an indented document that is safe to print and decodes to exactly the value.
func JSON(value any) ([]byte, error) {
	var encoded, out bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	for _, r := range inlineCommand.ReplaceAllString(encoded.String(), `$1\u005b`) {
		if r != '\n' && acts(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.Bytes(), nil
}
