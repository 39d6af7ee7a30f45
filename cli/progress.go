package cli

import (
	"fmt"
	"strings"
)

// progress shows a bar on stderr if that is a terminal. Call advance after each item, and finish at the end.
func (a *app) progress(label string, total int) (advance, finish func()) {
	if !isTerminal(a.stderr) || total == 0 {
		return func() {}, func() {}
	}
	const width, clearLine = 30, "\r\x1b[K"
	done := -1
	advance = func() {
		done++
		fmt.Fprintf(a.stderr, "%s%s [%-*s] %d/%d", clearLine, label, width, strings.Repeat("=", done*width/total), done, total)
	}
	advance()
	return advance, func() { fmt.Fprint(a.stderr, clearLine) }
}
