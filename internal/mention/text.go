package mention

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Two control bytes stand for what a script only learns when it runs.
const (
	// unknown is any text at all.
	anyText = "\x01"
	// top is the absolute path of the repository.
	top = "/\x02"
)

// position is a byte of one of a scan's files, counted from 1. Zero is nowhere.
type position int

// text is a string that remembers where each byte is written, through every
// expansion and substitution. Nothing may change one.
type text struct {
	s  string
	at []position
}

// made returns text that is written nowhere.
func made(s string) text { return text{s, make([]position, len(s))} }

// written returns text whose first byte is at start.
func written(s string, start position) text {
	t := made(s)
	for i := range t.at {
		t.at[i] = start + position(i)
	}
	return t
}

func (t text) slice(from, to int) text { return text{t.s[from:to], t.at[from:to]} }
func (t text) from(i int) text         { return t.slice(i, len(t.s)) }
func (t text) known() bool             { return !strings.Contains(t.s, anyText) }
func (t text) clone() text             { return text{strings.Clone(t.s), slices.Clone(t.at)} }

func concat(parts ...text) text { return join(parts, "") }

func join(parts []text, separator string) text {
	if len(parts) == 1 {
		return parts[0]
	}
	var s strings.Builder
	var at []position
	for i, part := range parts {
		if i > 0 {
			s.WriteString(separator)
			at = append(at, make([]position, len(separator))...)
		}
		s.WriteString(part.s)
		at = append(at, part.at...)
	}
	return text{s.String(), at}
}

func (t text) cut(separator string) (before, after text, found bool) {
	i := strings.Index(t.s, separator)
	if i < 0 {
		return t, text{}, false
	}
	return t.slice(0, i), t.from(i + len(separator)), true
}

func (t text) split(separator string) []text {
	var parts []text
	for more := true; more; {
		var part text
		part, t, more = t.cut(separator)
		parts = append(parts, part)
	}
	return parts
}

// fields returns the runs of bytes that hold none of the ASCII separators.
func (t text) fields(separators string) []text {
	var parts []text
	for t = t.trimLeft(separators); t.s != ""; t = t.trimLeft(separators) {
		end := strings.IndexAny(t.s, separators)
		if end <= 0 {
			end = len(t.s)
		}
		parts, t = append(parts, t.slice(0, end)), t.from(end)
	}
	return parts
}

func (t text) trimLeft(set string) text  { return t.from(len(t.s) - len(strings.TrimLeft(t.s, set))) }
func (t text) trimRight(set string) text { return t.slice(0, len(strings.TrimRight(t.s, set))) }
func (t text) trim(set string) text      { return t.trimLeft(set).trimRight(set) }

// replace rewrites the ranges that a regular expression found.
func (t text) replace(matches [][]int, with func(match text) text) text {
	var parts []text
	done := 0
	for _, match := range matches {
		parts = append(parts, t.slice(done, match[0]), with(t.slice(match[0], match[1])))
		done = match[1]
	}
	return concat(append(parts, t.from(done))...)
}

// run returns the range around byte i that is written in one piece.
func (t text) run(i int) (from, to int) {
	follows := func(j int) bool { return j > 0 && j < len(t.at) && t.at[j-1] != 0 && t.at[j-1]+1 == t.at[j] }
	from, to = i, i+1
	for follows(from) {
		from--
	}
	for follows(to) {
		to++
	}
	return from, to
}

// runs returns the pieces that are written somewhere.
func (t text) runs() []text {
	var runs []text
	for i := 0; i < len(t.s); {
		_, end := t.run(i)
		if t.at[i] != 0 {
			runs = append(runs, t.slice(i, end))
		}
		i = end
	}
	return runs
}

// start returns the first place at which some of the text is written.
func (t text) start() position {
	for _, at := range t.at {
		if at != 0 {
			return at
		}
	}
	return 0
}

// source is a file with LF line ends and no byte order mark.
type source struct {
	path, content string
	start         position
}

func (s source) text() text { return written(s.content, s.start) }

// place returns the line and column of a position, and the line's text on either side of it.
func (s source) place(at position) (line, column int, before, after string) {
	offset := int(at - s.start)
	before = s.content[strings.LastIndexByte(s.content[:offset], '\n')+1 : offset]
	after, _, _ = strings.Cut(s.content[offset:], "\n")
	return strings.Count(s.content[:offset], "\n") + 1, utf8.RuneCountInString(before) + 1, before, after
}

func normalize(data []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n", "\n")
}
