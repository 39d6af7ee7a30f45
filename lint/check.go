package lint

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/internal/output/locate"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Files is the content of one revision.
type Files interface {
	ReadFile(name string) ([]byte, error)
}

// Input is a change and the policy to check it by.
type Input struct {
	Change     *repograph.Change
	Base, Head Files
	Rules      []*Analyzer
	// Options are keyed by rule name.
	Options map[string]Options
	Waivers []Waiver
	// All also reports what base already had.
	All bool
	// BaseWaiversOnly disregards the ignore comments that the change adds.
	BaseWaiversOnly bool
	// Excluded reports whether findings in a file are left out. It may be nil.
	Excluded func(path string) bool
	// Log hears the stack of a rule that panics. It may be nil.
	Log *slog.Logger
}

// Check runs the rules. It leaves the names of the revisions in the result to its caller.
func Check(in Input) *Result {
	c := newChecker(in)
	result := &Result{All: in.All, Clusters: in.Change.Head.Clusters(), Owners: len(in.Change.Head.Owners)}
	reported := map[string][]Diagnostic{}
	for _, rule := range in.Rules {
		if !in.Options[rule.Name].isOff() {
			result.Rules = append(result.Rules, rule)
			reported[rule.Name] = c.introduced(rule)
		}
	}
	kept := map[string][]Diagnostic{}
	for _, rule := range result.Rules {
		for _, d := range mostExact(rule, reported) {
			if d, ok := c.afterWaivers(rule, d); ok {
				kept[rule.Name] = append(kept[rule.Name], c.weaken(d))
			}
		}
	}
	for _, diagnostics := range kept {
		c.learnCredentials(diagnostics)
	}
	for _, rule := range result.Rules {
		result.Findings = append(result.Findings, c.findings(rule, c.configured(rule, withoutConsequences(rule, kept)))...)
	}
	slices.SortFunc(result.Findings, compareFindings)
	result.Gaps = c.gaps(result.Findings)
	result.Assumptions, result.Coverage = c.assumptions(), in.Change.Coverage
	result.Waived, result.Unused = c.waivedList(), c.unused(result.Rules)
	c.maskText(result)
	result.Err = errors.Join(Validate(in.Rules), c.err)
	return result
}

// checker is the state of one Check.
type checker struct {
	Input
	locator *locate.Locator
	name    func(repograph.ID) string
	waived  []Waived
	used    map[Waiver]bool
	hidden  map[*repograph.Owner]bool
	// err holds the failures of the rules.
	err error
	// relied has the weak guesses that a finding rests on.
	relied map[repograph.Assumption]bool
	masker func() *mask.Masker
	// effects tells how the change touches each owner.
	effects func() map[repograph.ID]affected.Effect
}

func newChecker(in Input) *checker {
	return &checker{
		Input: in, locator: locate.New(in.Change, in.Base, in.Head), name: in.Change.Namer(),
		used: map[Waiver]bool{}, hidden: map[*repograph.Owner]bool{}, relied: map[repograph.Assumption]bool{},
		masker:  sync.OnceValue(func() *mask.Masker { return mask.New(in.Change.Base, in.Change.Head) }),
		effects: sync.OnceValue(func() map[repograph.ID]affected.Effect { return affected.Owners(in.Change) }),
	}
}

func (c *checker) run(rule *Analyzer, change *repograph.Change) []Diagnostic {
	pass := &Pass{Graph: change.Head, Change: change, Options: c.Options[rule.Name], All: c.All, locator: c.locator}
	c.runGuarded(rule, pass)
	if pass.err != nil {
		c.err = errors.Join(c.err, fmt.Errorf("the rule %s failed: %w", rule.Name, pass.err))
		return nil
	}
	for i := range pass.diagnostics {
		pass.diagnostics[i].setDefaults(rule)
	}
	return pass.diagnostics
}

// runGuarded turns a panic into a failure. Only a runtime error is quoted, since another value may hold a credential.
func (c *checker) runGuarded(rule *Analyzer, pass *Pass) {
	defer func() {
		problem := recover()
		if problem == nil {
			return
		}
		cause := fmt.Sprintf("a panic with a %T", problem)
		if err, isBug := problem.(runtime.Error); isBug {
			cause = err.Error()
		}
		if pass.Fail(errors.New("it crashed: " + cause)); c.Log != nil {
			c.Log.Error("a rule crashed", "rule", rule.Name, "stack", string(debug.Stack()))
		}
	}()
	rule.Run(pass)
}

func (d *Diagnostic) setDefaults(rule *Analyzer) {
	d.Severity = cmp.Or(d.Severity, rule.Severity, Warning)
	if len(d.Subjects) > 0 {
		d.Cause = cmp.Or(d.Cause, d.Subjects[0].Qualified())
	} else if len(d.Paths) > 0 {
		d.Cause = cmp.Or(d.Cause, d.Paths[0])
	}
	d.Key = cmp.Or(d.Key, d.Cause)
}

// subject is an object or a path.
type subject struct {
	id   repograph.ID
	path string
}

func (d *Diagnostic) subjects() []subject {
	subjects := make([]subject, 0, len(d.Subjects)+len(d.Paths))
	for _, id := range d.Subjects {
		subjects = append(subjects, subject{id: id})
	}
	for _, path := range d.Paths {
		subjects = append(subjects, subject{path: path})
	}
	return subjects
}

// mostExact drops the diagnostics of a rule whose first subject a more exact rule reports.
// It runs before the waivers, so that waiving one rule does not bring out the other.
func mostExact(rule *Analyzer, reported map[string][]Diagnostic) []Diagnostic {
	taken := map[subject]bool{}
	for _, name := range rule.YieldsTo {
		for _, d := range reported[name] {
			for _, s := range d.subjects() {
				taken[s] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(reported[rule.Name]), func(d Diagnostic) bool {
		subjects := d.subjects()
		return len(subjects) > 0 && taken[subjects[0]]
	})
}

func compareFindings(a, b Finding) int {
	return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.Location.Path, b.Location.Path),
		cmp.Compare(a.Location.Line, b.Location.Line), cmp.Compare(a.Location.Column, b.Location.Column),
		cmp.Compare(a.Rule, b.Rule), slices.Compare(a.Subjects, b.Subjects), cmp.Compare(a.Fingerprint, b.Fingerprint))
}

// distinct drops the repeats from a list, and keeps its order.
func distinct[T comparable](list []T) []T {
	seen := make(map[T]bool, len(list))
	return slices.DeleteFunc(list, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

func sorted(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}
