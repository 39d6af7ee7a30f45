package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const clearLine = "\r\x1b[K"

// progress shows a bar on stderr if that is a terminal. Call advance after each item, and finish at the end.
func (a *app) progress(label string, total int) (advance, finish func()) {
	if !isTerminal(a.stderr) || total == 0 {
		return func() {}, func() {}
	}
	const width = 30
	done := -1
	advance = func() {
		done++
		fmt.Fprintf(a.stderr, "%s%s [%-*s] %d/%d", clearLine, label, width, strings.Repeat("=", done*width/total), done, total)
	}
	advance()
	return advance, func() { fmt.Fprint(a.stderr, clearLine) }
}

// countBuilds shows how many builds have run, once a render has taken longer than a delay. Their total is not
// known ahead, since each build can bring new owners. Finish clears the line.
func countBuilds(terminal io.Writer, delay time.Duration, builds func() int64) (finish func()) {
	finished := make(chan struct{})
	var group sync.WaitGroup
	group.Go(func() {
		for wait, erase := delay, ""; ; wait, erase = 200*time.Millisecond, clearLine {
			select {
			case <-finished:
				fmt.Fprint(terminal, erase)
				return
			case <-time.After(wait):
				fmt.Fprintf(terminal, "%srendering: %d builds so far", clearLine, builds())
			}
		}
	})
	return func() {
		close(finished)
		group.Wait()
	}
}
