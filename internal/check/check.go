// Package check runs the rules on a change, and turns what they report into findings.
package check

import (
	"cmp"
	"log/slog"
	"slices"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/internal/output/locate"
	"github.com/gitopsvet/gitopsvet/lint"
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
	Rules      []*lint.Analyzer
	// Options are keyed by rule name.
	Options map[string]Options
	Waivers []Waiver
	// All also reports what base already had.
	All bool
	// BaseWaiversOnly disregards the ignore comments that the change adds.
	BaseWaiversOnly bool
	// BeforeMessage is set when the change is about to be committed, and has no message yet.
	BeforeMessage bool
	// Excluded reports whether findings in a file are left out. It may be nil.
	Excluded func(path string) bool
	// Caveats say why base may not be what is deployed.
	Caveats []string
	// Log hears the stack of a rule that panics. It may be nil.
	Log *slog.Logger
}

// Run runs the rules. It leaves the names of the revisions in the result to its caller. The error is that of a rule.
func Run(in Input) (*Result, error) {
	if err := Validate(in.Rules); err != nil {
		return nil, err
	}
	c := newChecker(in)
	result := &Result{All: in.All, Caveats: in.Caveats, Clusters: in.Change.Head.Clusters(), Owners: map[string]int{}}
	for _, owner := range in.Change.Head.Owners {
		result.Owners[owner.ID.Kind]++
	}
	result.Rules = slices.DeleteFunc(slices.Clone(in.Rules), func(rule *lint.Analyzer) bool { return in.Options[rule.Name].isOff() })
	findings, shown := c.judge(result.Rules)
	result.Findings = slices.Concat(findings, c.findingsAlone(result.Rules, findings))
	result.Losses = c.losses(shown)
	slices.SortFunc(result.Findings, compareFindings)
	result.Gaps = c.gaps(result.Findings)
	result.NotChecked = c.notChecked(result)
	result.Assumptions, result.Coverage = append(setupFault(in.Change.Coverage), c.assumptions()...), in.Change.Coverage
	result.Waived, result.Unused = c.waivedList(), c.unused(result.Rules)
	if i := slices.IndexFunc(in.Change.Files, func(file repograph.FileChange) bool { return !file.Deleted }); i >= 0 {
		result.ChangedFile = in.Change.Files[i].Path
	}
	c.maskText(result)
	return result, c.err
}

// judge runs some rules. It returns their findings, and the diagnostics from which those were made.
func (c *checker) judge(rules []*lint.Analyzer) (findings []Finding, shown []lint.Diagnostic) {
	reported := map[string][]lint.Diagnostic{}
	for _, rule := range rules {
		reported[rule.Name] = c.introduced(rule)
	}
	kept := map[string][]lint.Diagnostic{}
	for _, rule := range rules {
		for _, d := range mostExact(rule, reported) {
			if left, ok := c.afterWaivers(rule, withoutStandIns(d)); ok {
				kept[rule.Name] = append(kept[rule.Name], c.weaken(withLeftover(left)))
			} else {
				c.accept(d)
			}
		}
	}
	for _, diagnostics := range kept {
		c.learnCredentials(diagnostics)
	}
	for _, rule := range rules {
		diagnostics := c.offerWaiver(rule, c.configured(rule, withoutConsequences(rule, kept)))
		shown, findings = append(shown, diagnostics...), append(findings, c.findings(rule, diagnostics)...)
	}
	return findings, shown
}

// checker is the state of one Check.
type checker struct {
	Input
	locator *locate.Locator
	name    func(repograph.ID) string
	waived  []Waived
	used    map[Waiver]bool
	// accepted has the objects and paths of which a waiver says that they need not be checked.
	accepted map[string]bool
	// err holds the failures of the rules.
	err error
	// isAlone is set while the builds that no owner reads are checked.
	isAlone bool
	// relied has the open questions that a finding rests on.
	relied map[repograph.Assumption]bool
	masker func() *mask.Masker
	// maskedFiles is keyed by revision and path.
	maskedFiles map[locate.Place]*mask.File
	causes      *affected.Causes
}

func newChecker(in Input) *checker {
	c := &checker{
		Input: in, locator: locate.New(in.Change, in.Base, in.Head), name: in.Change.Namer(),
		used: map[Waiver]bool{}, accepted: map[string]bool{}, relied: map[repograph.Assumption]bool{},
		masker:      sync.OnceValue(func() *mask.Masker { return mask.New(in.Change.Base, in.Change.Head) }),
		maskedFiles: map[locate.Place]*mask.File{},
	}
	c.causes = affected.NewCauses(in.Change, func(object *repograph.Object) string { return c.locator.Find(object.Ref("")).Path })
	return c
}

// subject is an object or a path.
type subject struct {
	id   repograph.ID
	path string
}

func subjectsOf(d lint.Diagnostic) []subject {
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
func mostExact(rule *lint.Analyzer, reported map[string][]lint.Diagnostic) []lint.Diagnostic {
	taken := map[subject]bool{}
	for _, name := range rule.YieldsTo {
		for _, d := range reported[name] {
			for _, s := range subjectsOf(d) {
				taken[s] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(reported[rule.Name]), func(d lint.Diagnostic) bool {
		subjects := subjectsOf(d)
		return len(subjects) > 0 && taken[subjects[0]]
	})
}

func compareFindings(a, b Finding) int {
	return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.Stake, a.Stake), cmp.Compare(a.Location.Path, b.Location.Path),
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
