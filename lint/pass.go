package lint

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// Pass is one run of a rule. The driver fills it in.
type Pass struct {
	// Graph is the revision under check.
	Graph *repograph.Graph
	// Change leads up to Graph. When a state rule runs on base, it is the change from base to itself.
	Change *repograph.Change
	// All is set when what base already had is reported too. Without it, a rule may skip what the change leaves alone.
	All bool
	// Recheck is set when a state rule runs on base. It holds base's copies of the objects that the rule
	// has reported at head. A rule that skips what the change leaves alone must still judge these.
	Recheck []*repograph.Object
	// Options is the JSON of the rule's options in the config, or nil.
	Options json.RawMessage

	// Report records a diagnostic.
	Report func(Diagnostic)
	// Fail says that the rule can't do its job. The run then ends with exit code 2.
	Fail func(error)

	Locator
}

// Locator tells how an object is written. It reads files, so ask it only on the way to a finding.
type Locator interface {
	// File returns the path of the file in which a reference is written.
	File(repograph.Ref) string
	// EditBehind points at the edit that brings a fate about.
	EditBehind(*repograph.Fate) repograph.Ref
	// Written returns the identity that an object has in its file.
	Written(*repograph.Object) repograph.ID
	// IsWritten reports whether the text of a reference is in the repository, and not in a remote chart.
	IsWritten(repograph.Ref) bool
	// Rewrites returns the patches, prefixes and namespace settings that turn the written identity into the final one.
	Rewrites(*repograph.Object) []repograph.Evidence
}

// ReportFates reports what describe says of some fates, if anything. When a waiver takes some of
// them away, with what they cascade to, describe is asked again about the rest.
func (p *Pass) ReportFates(fates repograph.Fates, describe func(repograph.Fates) (Diagnostic, bool)) {
	if d, ok := describe(fates); ok {
		d.Fates, d.Describe = fates, describe
		p.Report(d)
	}
}

// DecodeOptions fills a struct from the rule's options in the config, by its json tags. What is not set keeps
// its value. For an unknown key or a wrong type it calls Fail, and reports false.
func (p *Pass) DecodeOptions(into any) bool {
	if p.Options == nil {
		return true
	}
	decoder := json.NewDecoder(bytes.NewReader(p.Options))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err != nil {
		p.Fail(fmt.Errorf("its options in the config: %w", err))
	}
	return err == nil
}
