// Package mask keeps credentials out of everything that gitopsvet prints.
//
// A value is a credential because of where it stands (in a Secret, under a name such as password,
// in a URL), or because it is a copy of such a value. The model keeps the real values, and each
// output masks its own copy, so masking never changes a finding.
package mask

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
)

// Placeholder is printed in place of a credential.
const Placeholder = "(masked)"

// span is the bytes of a text from start up to end.
type span struct{ start, end int }

// Message masks a sentence, such as an error, by its own text alone.
func Message(text string) string { return new(Masker).Message(text) }

// Message masks a sentence, such as an error or a finding.
func (m *Masker) Message(text string) string {
	text = unknown.Display(text)
	return replace(text, append(m.findInText(text, sentence), m.findKnown(text)...), hide)
}

func hide(string) string { return Placeholder }

// tag returns a placeholder that is equal only for equal values.
func tag(value string) string {
	sum := sha256.Sum256([]byte(value))
	return fmt.Sprintf("(masked:%x)", sum[:12])
}

var tagPattern = regexp.MustCompile(`\(masked:[0-9a-f]{24}\)`)

// Tags returns the tagged placeholders in text from [Masker.Tagged].
func Tags(text string) []string {
	if !strings.Contains(text, "(masked:") {
		return nil
	}
	return tagPattern.FindAllString(text, -1)
}

// Untag makes text from [Masker.Tagged] fit to print. The old tags are those of the text that this
// one replaces. If there are any, a value that is not among them is shown as changed.
func Untag(text string, old []string) string {
	if !strings.Contains(text, "(masked:") {
		return text
	}
	return tagPattern.ReplaceAllStringFunc(text, func(found string) string {
		if len(old) > 0 && !slices.Contains(old, found) {
			return "(masked, changed)"
		}
		return Placeholder
	})
}

// merge sorts spans and joins those that overlap.
func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var merged []span
	for _, s := range spans {
		last := len(merged) - 1
		if last >= 0 && s.start <= merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else if s.end > s.start {
			merged = append(merged, s)
		}
	}
	return merged
}

func replace(text string, spans []span, with func(string) string) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, s := range merge(spans) {
		out.WriteString(text[done:s.start])
		out.WriteString(with(text[s.start:s.end]))
		done = s.end
	}
	return out.String() + text[done:]
}

// Sensitivity says how likely a value of a Secret is to be a credential.
type Sensitivity int

// The sensitivities, in rising order.
const (
	// Harmless is a variable, a switch or an address.
	Harmless Sensitivity = iota
	// Private is any value that nothing tells about.
	Private
	// Credential has a telling name, looks random, or holds such a value.
	Credential
)

// SensitivityOf judges one value of a Secret.
func SensitivityOf(key, value string) Sensitivity {
	m := new(Masker)
	switch {
	case !isLiteral(value):
		return Harmless
	case m.isCredential(classify(key), value) || len(m.findInText(value, settings)) > 0:
		return Credential
	case addressKeys[key]:
		return Harmless
	case looksRandom(value):
		return Credential
	}
	return Private
}
