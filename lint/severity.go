package lint

import (
	"fmt"
	"slices"
)

// Severity says how sure and how bad a finding is.
type Severity int

// The severities. An Error means that something will break or can be lost.
const (
	Off Severity = iota + 1
	Note
	Warning
	Error
)

var severityNames = []string{Off: "off", Note: "note", Warning: "warning", Error: "error"}

func (s Severity) String() string { return severityNames[s] }

// MarshalText returns the severity's name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a severity's name.
func (s *Severity) UnmarshalText(text []byte) error {
	i := slices.Index(severityNames, string(text))
	if i < int(Off) {
		return fmt.Errorf("unknown severity %q: use error, warning, note or off", text)
	}
	*s = Severity(i)
	return nil
}
