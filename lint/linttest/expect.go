package linttest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/lint"
)

// pattern is a finding to look for. An empty field matches anything, and a|b matches either.
type pattern struct {
	severity, rule, subject, path string
	line                          int
	words                         *regexp.Regexp
}

func (p pattern) matches(f check.Finding) bool {
	oneOf := func(choices, value string) bool {
		return choices == "" || slices.Contains(strings.Split(choices, "|"), value)
	}
	return oneOf(p.rule, f.Rule) && oneOf(p.severity, f.Severity.String()) &&
		(p.subject == "" || slices.ContainsFunc(f.Subjects, glob(p.subject))) &&
		(p.path == "" || p.path == f.Location.Path) && (p.line == 0 || p.line == f.Location.Line) &&
		(p.words == nil || p.words.MatchString(wording(f)))
}

func (p pattern) String() string {
	return fmt.Sprintf("%s %s %s @%s:%d %v", p.severity, p.rule, p.subject, p.path, p.line, p.words)
}

func glob(pattern string) func(string) bool {
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString
}

// wording returns the message, each piece of evidence as PATH:LINE: text, and the help.
func wording(f check.Finding) string {
	parts := []string{f.Message}
	for _, related := range f.Related {
		parts = append(parts, fmt.Sprintf("%s:%d: %s", related.Location.Path, related.Location.Line, related.Message))
	}
	return strings.Join(append(parts, f.Help), " | ")
}

func describe(f check.Finding) string {
	return fmt.Sprintf("%s %s %v @%s:%d:%d %s", f.Severity, f.Rule, f.Subjects, f.Location.Path, f.Location.Line, f.Location.Column, wording(f))
}

var commitID = regexp.MustCompile(`\b[0-9a-f]{10,}\b`)

// describeAll leaves out the names of commits, which depend on every byte of the files.
func describeAll(result *check.Result) []string {
	var lines []string
	for _, finding := range result.Findings {
		lines = append(lines, commitID.ReplaceAllString(describe(finding), "COMMIT"))
	}
	return lines
}

// faults returns every way in which a result is not what the case expects.
func (c *testCase) faults(rule *lint.Analyzer, result *check.Result, all []*lint.Analyzer) []string {
	var faults []string
	for _, p := range slices.Concat(c.wants, c.nevers) {
		if !slices.ContainsFunc(all, func(a *lint.Analyzer) bool { return slices.Contains(strings.Split(p.rule, "|"), a.Name) }) {
			faults = append(faults, "unknown rule: "+p.rule)
		}
	}
	for _, want := range c.wants {
		if !slices.ContainsFunc(result.Findings, want.matches) {
			faults = append(faults, fmt.Sprintf("missing: %s\nfound:\n%s", want, strings.Join(describeAll(result), "\n")))
		}
	}
	for _, f := range result.Findings {
		matchedBy := func(patterns []pattern) bool {
			return slices.ContainsFunc(patterns, func(p pattern) bool { return p.matches(f) })
		}
		isUnasked := c.mustBeWanted(rule, f) && !matchedBy(c.wants)
		if isUnasked || matchedBy(c.nevers) {
			faults = append(faults, "unwanted: "+describe(f))
		}
		if f.Message == "" || f.Help == "" || len(f.Subjects) == 0 {
			faults = append(faults, "no message, help or subject: "+describe(f))
		}
	}
	return append(faults, c.gapFaults(result.Gaps)...)
}

// mustBeWanted reports whether a finding fails the case unless the case asks for it. An error of any rule does.
func (c *testCase) mustBeWanted(tested *lint.Analyzer, f check.Finding) bool {
	switch {
	case f.Severity == lint.Error:
		return true
	case f.Severity == lint.Warning && c.quiet:
		return true
	}
	return f.Rule == tested.Name && c.exact
}

// gapFaults makes sure that a case is not silent only because nothing was rendered.
func (c *testCase) gapFaults(gaps []affected.Gap) []string {
	var faults []string
	for _, owner := range c.gaps {
		if !slices.ContainsFunc(gaps, func(gap affected.Gap) bool { return glob(owner)(gap.Owner) }) {
			faults = append(faults, "no gap for "+owner)
		}
	}
	if len(c.gaps) > 0 || slices.ContainsFunc(c.wants, func(p pattern) bool {
		return strings.Contains(p.rule, "build-failed") || strings.Contains(p.rule, "unchecked-change")
	}) {
		return faults
	}
	for _, gap := range gaps {
		if !strings.HasPrefix(gap.Owner, "HelmRelease/") {
			faults = append(faults, "unwanted gap: "+gap.Owner+": "+gap.Reason)
		}
	}
	return faults
}
