package check

import (
	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Result is everything that a report shows.
type Result struct {
	// Base is a commit, a directory, or empty if there is none. Head is a commit, "index" or "worktree".
	Base, Head string
	// BaseReason says why that base was chosen, such as "the tip of origin/main".
	BaseReason string
	// All is set when what base already had is reported too.
	All bool
	// Findings are sorted by severity, then by what is at stake, then by path and line.
	Findings []Finding
	// Losses are the volumes, databases and unrendered owners that go, the worst first.
	Losses []Loss
	Waived []Waived
	// Silenced is what the change's own config, comments and trailers hide or lower. ConfigEdits says how it edits the config.
	Silenced    []Silenced
	ConfigEdits []string
	// Notices are about the setup, and not about the change.
	Notices []string
	// ChangedFile is one that the change adds or edits, for a format that needs a place for everything. It may be empty.
	ChangedFile string
	// Unused are the waivers of the config that matched nothing, when All is set.
	Unused []Waiver
	Gaps   []affected.Gap
	// NotChecked are the parts of the change that could not be judged, sorted by their obstacle.
	NotChecked []NotChecked
	// Assumptions are the guesses that the result rests on.
	Assumptions []Assumption
	// Coverage says which of the changed manifests were rendered.
	Coverage repograph.Coverage
	// Caveats say why base may not be what is deployed.
	Caveats  []string
	Clusters []string
	// Owners counts those of head by kind.
	Owners map[string]int
	// Rules are those that ran.
	Rules []*lint.Analyzer
}

// Finding is one cause, placed in a file.
type Finding struct {
	Rule          string
	Severity      lint.Severity
	Message, Help string
	// Fingerprint is unique in a result, and does not depend on line numbers.
	Fingerprint        string
	Clusters, Subjects []string
	Location           Span
	Related            []Related
	// Anchor is a place at head that stands for Location. It differs only where Location is at base.
	Anchor Span
	// Fix is that of the diagnostics. It is empty unless all of its edits have an exact place.
	Fix []PlacedEdit
	// FixOnRequest is that of its rule.
	FixOnRequest bool
	// Unchecked is set for a finding about something that could not be checked.
	Unchecked bool
	// Stake orders the findings of one severity.
	Stake Stake
	// Hedged is set when it would be an error but for something that could not be rendered.
	Hedged bool
	// Question is set when it would be an error if this guess were right.
	Question repograph.Assumption
}

// Span is a place in a file. Columns count code points from 1.
type Span struct {
	Revision     repograph.Revision
	Path         string
	Line, Column int
	// Width is the number of code points to underline, at least 1.
	Width int
	// Source is the text of the line, which is untrusted. It is empty where it could show a Secret's value.
	Source string
	// Deleted is set for a file of base that head does not have.
	Deleted bool
	// Repository is set for a file of another repository.
	Repository string
}

// Related is a piece of evidence, placed in a file.
type Related struct {
	Message  string
	Location Span
}

// PlacedEdit is an Edit with its place. It replaces OldText at that place with NewText or, if
// Annotation is set, sets that annotation in the manifest whose mapping starts there.
type PlacedEdit struct {
	At               Span
	OldText, NewText string
	Annotation       repograph.Annotation
}

// Waiver excuses the subjects of a rule, or the gaps of an owner. Its patterns are doublestar globs.
type Waiver struct {
	Rule, Subject string
	// Gap is set instead of Rule and Subject, to an owner.
	Gap string
	// Cluster limits it, unless it is empty.
	Cluster string
	Reason  string
}

// Waived is what a waiver took out of the findings.
type Waived struct {
	Rule     string
	Subjects []string
	Reason   string
}

// Assumption is a guess, in all the clusters where it is made.
type Assumption struct {
	repograph.Assumption
	Clusters []string
	// Touched is set when the change or a finding rests on it.
	Touched bool
}
