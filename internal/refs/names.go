package refs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/suggest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
)

// objectName matches what the API server accepts as the name of some kind. Roles may hold colons and capitals.
var objectName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:-]*$`)

var templateAction = regexp.MustCompile(`\{\{.*?\}\}`)

// afterTemplating returns what becomes of a text that an operator or a chart runs as a template.
func afterTemplating(text string) string {
	return templateAction.ReplaceAllLiteralString(text, unknown.Any)
}

func words(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-._", r) })
}

// NamedAfter reports whether a name holds all the words of another in a row, as wiki-admin does those of wiki.
func NamedAfter(name, other string) bool {
	padded := func(name string) string { return "-" + strings.Join(words(name), "-") + "-" }
	return other != "" && strings.Contains(padded(name), padded(other))
}

// Misspelt returns the candidate that a name seems to be a misspelling of, or "".
func Misspelt(name string, candidates []string) string {
	return suggest.Nearest(name, slices.DeleteFunc(slices.Clone(candidates), func(candidate string) bool {
		return areSiblings(name, candidate)
	}))
}

// areSiblings reports whether two names differ as those of a series do: shard-1 and shard-2, or login-eu and login-us.
func areSiblings(a, b string) bool {
	const shortWord = 3
	if digits(a) != digits(b) {
		return true
	}
	first, second := words(a), words(b)
	if len(first) != len(second) {
		return strings.Join(first, "") != strings.Join(second, "")
	}
	for i, word := range first {
		other := second[i]
		if max(len(word), len(other)) <= shortWord && len(word) == len(other) && !areAnagrams(word, other) {
			return true
		}
		if max(len(word), len(other)) > shortWord && !isTypo(word, other) {
			return true
		}
	}
	return false
}

// isTypo reports whether two words are the same but for a slip. It tells sonarr from radarr.
func isTypo(word, other string) bool {
	return word == other || suggest.Nearest(word, []string{other}) != "" || suggest.Nearest(other, []string{word}) != ""
}

func areAnagrams(a, b string) bool {
	letters := func(word string) []rune { return slices.Sorted(slices.Values([]rune(strings.ToLower(word)))) }
	return slices.Equal(letters(a), letters(b))
}

func digits(name string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, name)
}
