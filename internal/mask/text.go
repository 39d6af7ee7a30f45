package mask

import (
	"regexp"
	"strings"
)

// textKind says how freely a text is read.
type textKind int

const (
	// sentence is a message, which names many a Secret and key. Only NAME=VALUE, "NAME": and --NAME count in it.
	sentence textKind = iota
	// settings is a file or a script in any language.
	settings
)

var (
	word = regexp.MustCompile(`-{0,2}[A-Za-z_][\w.-]*`)
	// valueKey follows a name where the value has a key of its own, as in a container's env or an XML property.
	valueKey = regexp.MustCompile(`^\\?["']?(?:</\w+>)?[\s,]*<?\\?["']?value\\?["']?[ \t]*(?:(>)|[:=][ \t]*)`)
	// joiner stands between a name and its value: the end of a tag, or a sign.
	joiner = regexp.MustCompile(`^(?:(?: [^<>\n]*")?(>)|\\?["']?\]?[ \t]*(?::=|=>|[?+]?=|:)[ \t]*)`)
	// firstArgument and nextArgument enclose a name that a function is called with.
	firstArgument = regexp.MustCompile(`\(\s*["']$`)
	nextArgument  = regexp.MustCompile(`^["'],[ \t]*`)
	// tightJoiner is a joiner that our own sentences don't have.
	tightJoiner = regexp.MustCompile(`^(?:=|\\?["'][ \t]*:[ \t]*)`)
	anchorOrTag = regexp.MustCompile(`^(?:&\w+|!!?\w+)(?:[ \t]+|\r?$)`)
	// enclosed matches a value that has an end of its own. Its first group is the value.
	enclosed = regexp.MustCompile(`^(?:(?s:"""(.*?)""")|\\"(.*?)\\"|"((?:[^"\\\n]|\\.)*)"?|'((?:[^'\n]|'')*)'?|` + "`([^`\\n]*)`" +
		`|(\$?\{\{.*?\}\}|<<.*?>>|\$\([^()]*\))(?:\s|$))`)
	// lookup matches a call that reads a variable, such as getenv("TOKEN").
	lookup      = regexp.MustCompile(`^[A-Za-z_.]+[(\[]["'][A-Z_]+["'][)\]](?:[,;]?$| \?: (?:''|""))`)
	blockStart  = regexp.MustCompile(`^(?:[|>][-+\d]*|\\|\[)?[ \t]*(?:#.*)?$`)
	mappingLine = regexp.MustCompile(`^[\s-]*(?:["']?[\w./-]+["']?:(?:\s|$)|\{|<<|#)`)
	lineOpening = regexp.MustCompile(`^[\s#;/"'-]*(?:(?:export|set|ENV|ARG) +)?$`)
)

// findInText hides what follows a telling word. It knows no language, so where it can't tell how far a value
// reaches, it takes more.
func (m *Masker) findInText(text string, kind textKind) []span {
	spans := findShapes(text)
	offset := 0
	for line := range strings.Lines(text) {
		if hasHint(line) {
			for _, at := range word.FindAllStringIndex(line, -1) {
				name := named{text: text, line: span{offset, offset + len(strings.TrimRight(line, " \t\r\n"))}}
				name.span = span{offset + at[0], offset + at[1]}
				if name.class = classify(line[at[0]:at[1]]); name.class == ordinary {
					continue
				}
				if value, c := name.value(kind); m.isCredential(c, text[value.start:value.end]) {
					spans = append(spans, value)
				}
			}
		}
		offset += len(line)
	}
	return spans
}

// named is a telling word within a text.
type named struct {
	span
	class class
	text  string
	line  span
}

// value returns what follows the word, with the class under which to judge it.
func (n named) value(kind textKind) (span, class) {
	const furthest = 200 // to the start of a value
	after := n.text[n.end:min(n.end+furthest, len(n.text))]
	isFlag := strings.HasPrefix(n.text[n.start:], "-")
	if kind == sentence && !isFlag && !tightJoiner.MatchString(after) {
		return span{}, ordinary
	}
	joined := valueKey.FindStringSubmatch(after)
	if joined == nil {
		joined = joiner.FindStringSubmatch(after)
	}
	switch {
	case joined == nil && strings.HasPrefix(after, "("):
		return n.argument(n.end + 1)
	case joined == nil && nextArgument.MatchString(after) && (isFlag || firstArgument.MatchString(n.before())):
		return n.argument(n.end + len(nextArgument.FindString(after)))
	case joined == nil:
		return n.afterSpace(isFlag)
	case joined[1] == ">":
		return n.inElement(n.end + len(joined[0])), n.class
	}
	return n.afterSign(n.end+len(joined[0]), kind), n.class
}

// argument reads a quoted value in a call or a list.
func (n named) argument(start int) (span, class) {
	value, _ := enclosedAt(n.text, start)
	return value, min(n.class, ambiguous)
}

// afterSign reads the value after a colon or an equals sign.
func (n named) afterSign(start int, kind textKind) span {
	rest := restOfLine(n.text, start)
	start += len(anchorOrTag.FindString(rest))
	rest = restOfLine(n.text, start)
	if value, isEnclosed := enclosedAt(n.text, start); isEnclosed {
		return value
	}
	first, _, _ := strings.Cut(rest, " ")
	lineStart := strings.LastIndexByte(n.text[:start], '\n') + 1
	switch {
	case blockStart.MatchString(rest):
		return n.below(lineStart, start+len(rest), rest != "" && rest[0] != '#')
	case rest[0] == '{' || strings.HasPrefix(rest, "[{") || strings.HasPrefix(rest, "//"):
		return span{} // a mapping has names of its own, and a URL has a shape
	case lookup.MatchString(rest) || !isLiteral(strings.TrimRight(first, `"',;})`)):
		return span{}
	case kind == settings && (lineStart > n.start && !strings.Contains(n.before(), "{") || n.startsLine()):
		value, _, _ := strings.Cut(rest, " #")
		return span{start, start + len(value)}
	}
	return span{start, start + n.lengthWithinLine(n.before()+n.text[n.start:start], rest, kind)}
}

// lengthWithinLine returns the length of a value that has no quotes and that other things may follow.
func (n named) lengthWithinLine(before, rest string, kind textKind) int {
	ends := []string{", ", " }", " #"}
	opensString := strings.HasSuffix(n.before(), `"`) || strings.HasSuffix(n.before(), "'")
	if kind == sentence || n.text[n.end] == '=' && !opensString {
		ends = []string{" "}
	}
	for _, quote := range []string{`"`, "'", "`"} {
		if strings.Count(before, quote)%2 == 1 {
			ends = append(ends, quote)
		}
	}
	for _, end := range ends {
		rest, _, _ = strings.Cut(rest, end)
	}
	for strings.Count(rest, "}") > strings.Count(rest, "{") && strings.ContainsAny(rest[len(rest)-1:], "}],") {
		rest = rest[:len(rest)-1]
	}
	return len(rest)
}

// afterSpace reads the value of a flag or a directive. In prose, it takes a word nearby that is quoted or looks random.
func (n named) afterSpace(isFlag bool) (span, class) {
	const nearby = 3
	start := n.end
	for i := range nearby {
		rest := restOfLine(n.text, start)
		next := strings.TrimLeft(rest, " \t")
		if next == rest || next == "" || next[0] == '-' && isFlag {
			break
		}
		start += len(rest) - len(next)
		value, isEnclosed := enclosedAt(n.text, start)
		if !isEnclosed {
			value = span{start, start + strings.IndexAny(next+" ", " \t")}
		}
		switch text := n.text[value.start:value.end]; {
		case i == 0 && text == `\`:
			return n.below(n.line.start, value.end, true), n.class
		case i == 0 && (isFlag || n.class == credential && (isEnclosed || n.startsLine() && value.end == n.line.end)):
			return value, n.class
		case looksRandom(strings.TrimRight(text, ".")):
			return span{value.start, value.start + len(strings.TrimRight(text, "."))}, related
		case i == 0 && n.class == credential && n.startsLine() && !plainWord.MatchString(text):
			return value, ambiguous
		}
		start = value.end
	}
	return span{}, ordinary
}

// inElement reads the content of an XML element.
func (n named) inElement(start int) span {
	if strings.HasSuffix(n.before(), "</") {
		return span{}
	}
	content, _, isClosed := strings.Cut(n.text[start:], "</")
	trimmed := strings.TrimSpace(content)
	if !isClosed || strings.Contains(trimmed, "<") && !strings.HasPrefix(trimmed, "<![CDATA[") {
		return span{} // it is a placeholder, or has elements with names of their own
	}
	start += strings.Index(content, trimmed)
	return span{start, start + len(trimmed)}
}

// below returns the lines after an offset that are indented further than the key of the line that it is in.
// Unless they are known to be text, a mapping is left to its own names.
func (n named) below(lineStart, offset int, isText bool) span {
	line := n.text[lineStart:offset]
	column := len(line) - len(strings.TrimLeft(line, " \t-"))
	_, rest, _ := strings.Cut(n.text[offset:], "\n")
	offset = len(n.text) - len(rest)
	var block span
	for line := range strings.Lines(rest) {
		content := strings.TrimRight(line, " \t\r\n")
		indent := len(content) - len(strings.TrimLeft(content, " \t"))
		isItem := indent == column && strings.HasPrefix(content[indent:], "- ") && !isText
		if content != "" && (indent <= column && !isItem || !isText && mappingLine.MatchString(content)) {
			break
		}
		if content != "" {
			if block.end == 0 {
				block.start = offset + len(content) - len(strings.TrimPrefix(content[indent:], "- "))
			}
			block.end = offset + len(content)
		}
		offset += len(line)
	}
	return block
}

// before returns the line up to the word, or the end of that where the line is very long.
func (n named) before() string {
	const longest = 500
	return n.text[max(n.line.start, n.start-longest):n.start]
}

// startsLine reports whether the word is the name of a setting that has the line to itself.
func (n named) startsLine() bool {
	before := n.before()
	isInString := strings.ContainsAny(before, `"'`) && !strings.ContainsAny(n.text[n.end:min(n.end+1, len(n.text))], `"'`)
	return lineOpening.MatchString(before) && !isInString
}

func restOfLine(text string, start int) string {
	rest, _, _ := strings.Cut(text[start:], "\n")
	return strings.TrimRight(rest, " \t\r")
}

// enclosedAt returns the quoted value or the template that starts at an offset.
func enclosedAt(text string, start int) (_ span, isEnclosed bool) {
	match := enclosed.FindStringSubmatchIndex(text[start:])
	value := firstGroup(match)
	return span{start + value.start, start + value.end}, match != nil
}
