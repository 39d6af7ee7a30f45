// Package lint runs rules over a change and turns what they report into findings.
package lint

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/output/locate"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Analyzer is a rule.
type Analyzer struct {
	// Name is kebab-case and permanent.
	Name string
	// Doc is Markdown whose first line is a one-sentence summary.
	Doc string
	// Severity is that of a diagnostic that sets none.
	Severity Severity
	// Compares is set for a change rule. Any other is a state rule: it also runs on base, and
	// what base already had is left out.
	Compares bool
	// YieldsTo names more exact rules. A diagnostic is dropped when one of them reports its first subject.
	YieldsTo []string
	// FollowsFrom names rules that report the cause of what this one reports. A diagnostic is dropped while
	// one of them has an error about its last subject. Unlike with YieldsTo, waiving that error brings it back.
	FollowsFrom []string
	// FixOnRequest keeps fix from making this rule's edits unless the rule is named.
	FixOnRequest bool
	// TakesOptions lets the config give it options of its own. See Pass.DecodeOptions.
	TakesOptions bool
	Run          func(*Pass)
}

// Validate returns an error if a rule lacks a name or a function, or if two have the same name.
func Validate(rules []*Analyzer) error {
	seen := map[string]bool{}
	for _, rule := range rules {
		switch {
		case rule == nil || rule.Name == "" || rule.Run == nil:
			return errors.New("every rule needs a Name and a Run")
		case seen[rule.Name]:
			return fmt.Errorf("two rules are named %s", rule.Name)
		}
		seen[rule.Name] = true
	}
	return nil
}

// Pass is one run of a rule.
type Pass struct {
	// Graph is the revision under check.
	Graph *repograph.Graph
	// Change leads up to Graph. When a state rule runs on base, it is the change from base to itself.
	Change *repograph.Change
	// Options are the rule's settings from the config.
	Options Options
	// All is set when what base already had is reported too. Without it, a rule may skip what the change leaves alone.
	All bool

	locator     *locate.Locator
	diagnostics []Diagnostic
	err         error
}

// Fail says that the rule can't do its job. The run then ends with exit code 2.
func (p *Pass) Fail(err error) { p.err = errors.Join(p.err, err) }

// File returns the path of the file in which a reference is written.
func (p *Pass) File(ref repograph.Ref) string { return p.locator.Find(ref).Path }

// Written returns the identity that an object has in its file. It reads the owner's files, so ask
// only on the way to a finding.
func (p *Pass) Written(object *repograph.Object) repograph.ID { return p.locator.Written(object) }

// IsWritten reports whether the text of a reference is written in the repository, and not in a remote chart.
func (p *Pass) IsWritten(ref repograph.Ref) bool { return p.locator.IsWritten(ref) }

// Rewrites returns the patches, prefixes and namespace settings that turn the written identity into the final one.
func (p *Pass) Rewrites(object *repograph.Object) []repograph.Evidence {
	return p.locator.Rewrites(object)
}

// Diagnostic is what a rule reports. Those with the same Cause merge into one finding, across clusters.
type Diagnostic struct {
	Severity Severity
	At       repograph.Ref
	// Subjects and Paths are what it is about, the main one first.
	Subjects []repograph.ID
	Paths    []string
	// Cause identifies the root cause, with no cluster and no line. The default is the first subject or path.
	Cause string
	// Key stands in for Cause when head is compared with base. It is for a Cause that can change
	// while the fault stays, such as the name of an owner.
	Key string
	// Message returns the consequence, and Help the remedy.
	Message, Help string
	Related       []repograph.Evidence
	// Worsened has a state rule's diagnostic reported although base had it too.
	Worsened bool
	// Hedged says that the severity is lowered because part of the graph can't be seen. A change that
	// only brings that part to light does not make the fault worse.
	Hedged bool
	// Unchecked says that the diagnostic is about something that could not be checked. A waiver of its
	// subject's gaps covers it, and a strict run fails on it.
	Unchecked bool
	// Fix is offered only when it is the whole remedy.
	Fix []Edit
	// Guards are the edits to base that make the change safe once they are live.
	Guards []Edit

	fates    repograph.Fates
	describe func(repograph.Fates) (Diagnostic, bool)
}

// Edit is one change to a file. It replaces At.Text with NewText or, if Annotation is set,
// sets that annotation in the manifest of At.Object.
type Edit struct {
	At         repograph.Ref
	NewText    string
	Annotation repograph.Annotation
}

// Report records a diagnostic.
func (p *Pass) Report(d Diagnostic) { p.diagnostics = append(p.diagnostics, d) }

// ReportFates records what describe says of some fates, if anything. When a waiver takes some of
// them away, with what they cascade to, describe is asked again about the rest.
func (p *Pass) ReportFates(fates repograph.Fates, describe func(repograph.Fates) (Diagnostic, bool)) {
	if d, ok := describe(fates); ok {
		d.fates, d.describe = fates, describe
		p.Report(d)
	}
}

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
