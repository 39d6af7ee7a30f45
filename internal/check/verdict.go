package check

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/lint"
)

// Verdict is the answer to whether a change may merge.
type Verdict string

// The verdicts, spelt as in the JSON report.
const (
	// Blocked means that there is an error.
	Blocked Verdict = "blocked"
	// Incomplete means that there is no error in what was checked, and that a part of the change was not.
	Incomplete Verdict = "incomplete"
	// Passed means that the whole change was checked, and has no error.
	Passed Verdict = "passed"
)

// Verdict does not depend on which severity fails the run.
func (r *Result) Verdict() Verdict {
	switch {
	case r.Has(lint.Error):
		return Blocked
	case !r.IsComplete():
		return Incomplete
	}
	return Passed
}

// IsComplete reports whether the whole change was checked. A strict run fails if it was not.
func (r *Result) IsComplete() bool { return len(r.NotChecked) == 0 }

// Has reports whether there is a finding of a severity or a higher one.
func (r *Result) Has(severity lint.Severity) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity >= severity })
}

// AltersItsCheck reports whether the change edits the config, or waives a finding of its own.
func (r *Result) AltersItsCheck() bool { return len(r.Silenced)+len(r.ConfigEdits) > 0 }

// NeedsReviewer reports whether a person should hear of the result, even if it passes.
func (r *Result) NeedsReviewer() bool {
	return r.Has(lint.Warning) || !r.IsComplete() || len(r.Losses) > 0 || r.AltersItsCheck()
}
