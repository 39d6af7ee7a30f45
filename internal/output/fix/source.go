package fix

import (
	"errors"
	"strings"
	"unicode/utf8"
)

const byteOrderMark = "\ufeff"

var (
	errCollision = errors.New("another fix edits the same text")
	errMoved     = errors.New("the text is not where it was when it was checked")
	errNotYAML   = errors.New("the file is not plain YAML")
	errEntangled = errors.New("the field can't be set without changing something else, such as what an anchor shares")
)

// source is a file's bytes.
type source string

// offset finds a line and a column of code points, both from 1. Past the end, it gives the end.
func (s source) offset(line, column int) int {
	rest := strings.TrimPrefix(string(s), byteOrderMark)
	for ; line > 1; line-- {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	for ; column > 1; column-- {
		_, size := utf8.DecodeRuneInString(rest)
		rest = rest[size:]
	}
	return len(s) - len(rest)
}

// endOfLine returns the offset at which the line that holds an offset ends, before its CRLF or LF.
func (s source) endOfLine(offset int) int {
	line, _, _ := strings.Cut(string(s[offset:]), "\n")
	return offset + len(strings.TrimSuffix(line, "\r"))
}

// newline returns the line end that is in use at an offset.
func (s source) newline(offset int) string {
	end := s.endOfLine(offset)
	if strings.HasPrefix(string(s[end:]), "\r\n") || end == len(s) && strings.Contains(string(s), "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func (s source) splice(start, end int, text string) source {
	return s[:start] + source(text) + s[end:]
}
