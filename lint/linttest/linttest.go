// Package linttest tests a rule on real git repositories, made from txtar cases and from the
// examples in its doc. docs/adding-a-rule.md describes both forms.
package linttest

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/fix"
	"github.com/gitopsvet/gitopsvet/lint"
)

// Run tests a rule on its doc's examples and on every *.txtar file of a directory, as parallel
// subtests. All the rules run, so that a case shows that no other one speaks up. It fails
// unless the rule fires in one case and is silent in another.
func Run(t *testing.T, rule *lint.Analyzer, dir string, all []*lint.Analyzer) {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(dir, "*.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	var ran, fired atomic.Int64
	t.Cleanup(func() {
		if int(ran.Load()) == len(names) && (fired.Load() == 0 || fired.Load() == ran.Load()) {
			t.Errorf("%s fires in %d of the %d cases in %s: it needs a firing and a silent one", rule.Name, fired.Load(), len(names), dir)
		}
	})
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			t.Parallel()
			if len(findingsOf(rule, runCase(t, rule, readCase(t, name), all))) > 0 {
				fired.Add(1)
			}
			ran.Add(1)
		})
	}
	examples, err := parseExamples(rule)
	if err != nil {
		t.Fatalf("the doc of %s: %v", rule.Name, err)
	}
	for name, example := range examples {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runCase(t, rule, example, all)
		})
	}
}

func readCase(t *testing.T, name string) *testCase {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	c, err := parseCase(data)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return c
}

func runCase(t *testing.T, rule *lint.Analyzer, c *testCase, all []*lint.Analyzer) *check.Result {
	t.Helper()
	result := c.check(t, all, asWritten)
	for _, fault := range c.faults(rule, result, all) {
		t.Error(fault)
	}
	if diff := cmp.Diff(describeAll(result), describeAll(c.check(t, all, asOnWindows))); diff != "" {
		t.Errorf("with CRLF and a byte order mark, the findings differ (-plain +windows):\n%s", diff)
	}
	if len(c.fixed) > 0 {
		checkFixes(t, rule, c, result, all)
	}
	return result
}

func checkFixes(t *testing.T, rule *lint.Analyzer, c *testCase, result *check.Result, all []*lint.Analyzer) {
	t.Helper()
	edits := fix.NewSet(func(path string) ([]byte, error) {
		if text, ok := c.head[path]; ok {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	})
	for _, finding := range findingsOf(rule, result) {
		if err := edits.Add(finding.Fix); err != nil {
			t.Fatal(err)
		}
	}
	got := files{}
	for _, file := range edits.Files() {
		got[file.Path] = string(file.After)
	}
	if diff := cmp.Diff(c.fixed, got); diff != "" {
		t.Fatalf("the fixes (-want +got):\n%s", diff)
	}
	fixed := *c
	fixed.head, fixed.args = maps.Clone(c.head), append(slices.Clone(c.args), "--all")
	maps.Copy(fixed.head, got)
	for _, finding := range findingsOf(rule, fixed.check(t, all, asWritten)) {
		if len(finding.Fix) > 0 {
			t.Errorf("after the fixes: %s", describe(finding))
		}
	}
}

func findingsOf(rule *lint.Analyzer, result *check.Result) []check.Finding {
	return slices.DeleteFunc(slices.Clone(result.Findings), func(f check.Finding) bool { return f.Rule != rule.Name })
}
