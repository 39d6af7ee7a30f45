package conformance

import (
	"fmt"
	"os"
	"strings"
)

const knownHeader = `# The recorded seeds on which gitopsvet is known to be wrong, with the kinds of difference.
# After a fix, rewrite this file with: go -C conformance test -count=1 -run TestRecorded . -update
`

// Known holds the kinds of difference, separated by spaces, for the name of each result that is known to differ.
type Known map[string]string

// KindsText returns the result's kinds of difference, as Known holds them.
func (r Result) KindsText() string { return strings.Trim(fmt.Sprint(r.Kinds()), "[]") }

// ReadKnown reads a list of known differences.
func ReadKnown(file string) (Known, error) {
	text, err := os.ReadFile(file)
	known := Known{}
	for line := range strings.Lines(string(text)) {
		if name, kinds, found := strings.Cut(line, ":"); found && !strings.HasPrefix(line, "#") {
			known[name] = strings.TrimSpace(kinds)
		}
	}
	return known, err
}

// WriteKnown writes the list of those results that differ.
func WriteKnown(file string, results []Result) error {
	text := []byte(knownHeader)
	for _, r := range results {
		if len(r.Differences) > 0 {
			text = fmt.Appendf(text, "%s: %s\n", r.Name(), r.KindsText())
		}
	}
	return os.WriteFile(file, text, 0o600)
}
