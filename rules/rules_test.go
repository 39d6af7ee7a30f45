package rules

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/lint/linttest"
)

var update = flag.Bool("update", false, "rewrite docs/rules.md")

func folder(rule *lint.Analyzer) string { return strings.ReplaceAll(rule.Name, "-", "") }

func summary(rule *lint.Analyzer) string {
	first, _, _ := strings.Cut(rule.Doc, "\n")
	return strings.TrimSpace(first)
}

func TestRules(t *testing.T) {
	for _, rule := range All() {
		t.Run(rule.Name, func(t *testing.T) {
			t.Parallel()
			linttest.Run(t, rule, filepath.Join(folder(rule), "testdata"), All())
		})
	}
}

func TestRegistry(t *testing.T) {
	var listed, names []string
	for _, rule := range All() {
		listed, names = append(listed, filepath.Join(folder(rule), "rule.go")), append(names, rule.Name)
	}
	present, err := filepath.Glob(filepath.Join("*", "rule.go"))
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(listed)
	if diff := cmp.Diff(present, listed); diff != "" {
		t.Errorf("the folders and the list differ (-folders +list):\n%s", diff)
	}
	kebab := regexp.MustCompile(`^[a-z]+(-[a-z]+)+$`)
	for _, rule := range All() {
		if !kebab.MatchString(rule.Name) || rule.Severity <= lint.Off {
			t.Errorf("%s needs a kebab-case name and a severity", rule.Name)
		}
		if first := summary(rule); !strings.HasSuffix(first, ".") || strings.Contains(first, ". ") {
			t.Errorf("the first line of the doc of %s is not one sentence: %q", rule.Name, first)
		}
		for _, other := range rule.YieldsTo {
			if !slices.Contains(names, other) {
				t.Errorf("%s yields to %s, which is not a rule", rule.Name, other)
			}
		}
	}
}

const pageIntro = `<!-- Generated from rules/*/doc.md by: go test ./rules -run TestRulesPage -update -->

# Rules

A *change* rule compares base with head. A *state* rule reads one revision, and reports only what the change introduces or
worsens, unless you pass ` + "`--all`" + `. An error that a failed build hid at base is a warning. The severity is the usual one; each rule says when it differs. To turn a rule off or
waive a finding, see [config.md](config.md).

The examples run as tests. A file with no name lies in ` + "`clusters/prod`" + `, which a root applies and prunes. Right shows only
the files that differ from Wrong.

| Rule | Kind | Severity | Finds |
|---|---|---|---|
`

func TestREADMENamesEveryRule(t *testing.T) {
	readme, err := os.ReadFile("../README.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range All() {
		if !strings.Contains(string(readme), "`"+rule.Name+"`") {
			t.Errorf("the README's table lacks %s", rule.Name)
		}
	}
}

func TestRulesPage(t *testing.T) {
	var table, sections strings.Builder
	for _, rule := range All() {
		kind := "state"
		if rule.Compares {
			kind = "change"
		}
		fmt.Fprintf(&table, "| [%s](#%[1]s) | %s | %s | %s |\n", rule.Name, kind, rule.Severity, summary(rule))
		fmt.Fprintf(&sections, "\n## %s\n\n%s", rule.Name, strings.ReplaceAll(rule.Doc, "\n## ", "\n### "))
	}
	want, name := pageIntro+table.String()+sections.String(), filepath.Join("..", "docs", "rules.md")
	if *update {
		if err := os.WriteFile(name, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(name)
	if diff := cmp.Diff(want, string(got)); err != nil || diff != "" {
		t.Errorf("docs/rules.md is out of date: run go test ./rules -run TestRulesPage -update\n%v%s", err, diff)
	}
}
