package mask

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/secret"
)

// findInFile finds the credentials in the text of a file or a string, which may be a template or be broken.
func (m *Masker) findInFile(text string, patchesSecret bool) []span {
	return append(m.findInText(text, settings), valueSpans(text, source.SecretsIn(text, patchesSecret))...)
}

// valueSpans returns where the values of some Secrets stand in their text.
func valueSpans(text string, secrets []secret.Written) (spans []span) {
	if len(secrets) == 0 {
		return nil
	}
	lines := lineSpans(text)
	for _, written := range secrets {
		for _, value := range written.Values {
			if !isLiteral(value.Text) {
				continue
			}
			first, last := lines[min(value.Line, len(lines))-1], lines[min(value.LastLine, len(lines))-1]
			from := first.start + min(value.Column-1, first.end-first.start) // a column counts runes, so this is never too far
			if i := strings.Index(text[from:max(from, last.end)], value.Text); i >= 0 {
				spans = append(spans, span{from + i, from + i + len(value.Text)})
			} else {
				spans = append(spans, span{from, last.end})
			}
		}
	}
	return spans
}

func lineSpans(text string) (spans []span) {
	offset := 0
	for line := range strings.SplitSeq(text, "\n") {
		spans = append(spans, span{offset, offset + len(line)})
		offset += len(line) + 1
	}
	return spans
}

// File gives the lines of one file without their credentials. It reads a document once, when a line of it is asked for.
type File struct {
	masker *Masker
	lines  []string
	// isSecret is set if the whole file goes into a Secret.
	isSecret bool
	// starts has the index of each document's first line, and then the number of lines.
	starts    []int
	documents map[int]*document
}

// document is the credentials of one YAML document, or of a whole file in another language.
type document struct {
	lines, credentials []span
	secrets            []secret.Written
}

// File prepares to mask a file.
func (m *Masker) File(name string, lines []string) *File {
	isDotenv := path.Ext(name) == ".env" || strings.HasPrefix(path.Base(name), ".env")
	f := &File{masker: m, lines: lines, isSecret: isDotenv || m.secretFiles[name], documents: map[int]*document{}}
	for start := range source.Documents(lines) {
		f.starts = append(f.starts, start)
	}
	f.starts = append(f.starts, len(lines))
	return f
}

// Line returns a line, or "" if it is part of a Secret. The character at the column stays in that column.
// Both count from 1.
func (f *File) Line(number, column int) string {
	if f.isSecret || number < 1 || number > len(f.lines) {
		return ""
	}
	next, _ := slices.BinarySearch(f.starts, number)
	start := f.starts[next-1]
	d := f.document(start, f.starts[next])
	if slices.ContainsFunc(d.secrets, func(written secret.Written) bool { return covers(written, number-start) }) {
		return ""
	}
	line, within := f.lines[number-1], d.lines[number-1-start]
	spans := f.masker.findKnown(line)
	for _, s := range d.credentials {
		if s.end > within.start && s.start < within.end {
			spans = append(spans, span{max(s.start, within.start) - within.start, min(s.end, within.end) - within.start})
		}
	}
	return hideKeepingColumn(line, spans, column)
}

func (f *File) document(start, end int) *document {
	if f.documents[start] == nil {
		text := strings.Join(f.lines[start:end], "\n")
		f.documents[start] = &document{
			lines: lineSpans(text), credentials: f.masker.findInText(text, settings), secrets: source.SecretsIn(text, false),
		}
	}
	return f.documents[start]
}

// covers reports whether a line is part of a Secret, or of an anchor from which it takes a value.
func covers(written secret.Written, line int) bool {
	return written.Line <= line && line <= written.LastLine ||
		slices.ContainsFunc(written.Values, func(v secret.Value) bool { return v.Line <= line && line <= v.LastLine })
}

func hideKeepingColumn(line string, spans []span, column int) string {
	var out strings.Builder
	done := 0
	for _, s := range merge(spans) {
		out.WriteString(line[done:s.start])
		if utf8.RuneCountInString(line[:s.end]) < column {
			out.WriteString(strings.Repeat("*", utf8.RuneCountInString(line[s.start:s.end])))
		} else {
			out.WriteString(Placeholder)
		}
		done = s.end
	}
	return out.String() + line[done:]
}
