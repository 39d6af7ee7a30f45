// Package lint is what a rule is written against: the rule itself, one run of it, and what it reports.
package lint

// Analyzer is a rule.
type Analyzer struct {
	// Name is kebab-case and permanent.
	Name string
	// Doc is Markdown whose first line is a one-sentence summary.
	Doc string
	// Severity is used for a diagnostic that sets none.
	Severity Severity
	// Compares is set for a rule about a change. Any other rule is about the state of one revision:
	// the driver also runs it on base, and leaves out what base already had.
	Compares bool
	// SameInEveryCluster is set for a state rule whose faults do not depend on the cluster. If base has
	// a fault in one cluster, a change that sends the same object to another is then not blamed.
	SameInEveryCluster bool
	// NeedsNoOwner is set for a rule whose faults hold under any owner. The driver also runs it on Change.Alone,
	// the builds that no known owner reads, and reports what it finds there as a warning at most.
	NeedsNoOwner bool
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
