package escape

import (
	"regexp"
	"strings"
)

const (
	opening = `("'`
	closing = `)"'.,;:!?`
)

var (
	// A token is a word, or a code span that stands where a word could.
	token     = regexp.MustCompile("([" + opening + "]*)`([^`]+)`([" + closing + "]*)(?: |$)|[^ ]+")
	plainWord = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN'-]*$`)
	backticks = regexp.MustCompile("`+")
)

// Prose returns Markdown for a sentence that does not start a line. All but its plain words go into
// code spans, the only place where no forge sees a mention, a reference, a link or HTML.
func Prose(text string) string {
	var words []string
	for _, found := range token.FindAllStringSubmatch(Line(strings.Join(strings.Fields(text), " ")), -1) {
		if before, code, after := found[1], found[2], found[3]; code != "" {
			words = append(words, before+Code(code)+after)
		} else {
			words = append(words, word(found[0]))
		}
	}
	return strings.Join(words, " ")
}

func word(text string) string {
	rest := strings.TrimLeft(text, opening)
	core := strings.TrimRight(rest, closing)
	if core == "" || plainWord.MatchString(core) {
		return text
	}
	return text[:len(text)-len(rest)] + Code(core) + rest[len(core):]
}

// Code returns a code span that the text can't end.
func Code(text string) string {
	text = Line(text)
	if text == "" || strings.HasPrefix(text, "`") || strings.HasSuffix(text, "`") {
		text = " " + text + " "
	}
	quote := longerRun(text, 1)
	return quote + text + quote
}

// Fence returns a code block that the text can't end. The text is whole lines that are already safe in a log.
func Fence(language, text string) string {
	fence := longerRun(text, 3)
	return fence + language + "\n" + text + fence + "\n"
}

func longerRun(text string, atLeast int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		atLeast = max(atLeast, len(run)+1)
	}
	return strings.Repeat("`", atLeast)
}
