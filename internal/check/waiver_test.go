package check

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var ruleNames = []string{"unsafe-move", "stale-path"}

func TestParseWaiver(t *testing.T) {
	got, err := ParseWaiver(` stale-path "my docs/*" it is  history `, ruleNames)
	if want := (Waiver{Rule: "stale-path", Subject: "my docs/*", Reason: "it is  history"}); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
	for text, want := range map[string]string{
		"stale-path a":      "needs a rule, a subject and a reason",
		"stale-pth a b":     "did you mean stale-path?",
		"everything a b":    "lists the rules",
		"stale-path [a why": "not a valid glob",
	} {
		if _, err := ParseWaiver(text, ruleNames); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestTrailerWaivers(t *testing.T) {
	got := TrailerWaivers([]string{
		"Move\r\n\r\nGitopsvet-Allow: unsafe-move a one\r\n",
		"Squash\n\n    gitopsvet-allow: unsafe-move b two\nGitopsvet-Allow: unsafe-move c\nsee Gitopsvet-Allow: unsafe-move d four",
	}, ruleNames)
	want := []Waiver{{Rule: "unsafe-move", Subject: "a", Reason: "one"}, {Rule: "unsafe-move", Subject: "b", Reason: "two"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWaivers(t *testing.T) {
	in := input(nil, revision{"dev a", "prod a", "dev b", "dev ${C}"}, eachJob("r", nil))
	in.All, in.Waivers = true, []Waiver{
		{Rule: "r", Subject: "Job/*/a", Cluster: "dev", Reason: "why"},
		{Rule: "r", Subject: "Job/db/${C}", Reason: "why"},
		{Rule: "r", Subject: "Job/db/z", Reason: "spent"},
		{Rule: "other", Subject: "*"},
	}
	result := expect(t, in, "warning r [prod] [Job/db/a]", "warning r [dev] [Job/db/b]")
	if diff := cmp.Diff([]Waived{{Rule: "r", Subjects: []string{"Job/db/${C}", "Job/db/a"}, Reason: "why"}}, result.Waived); diff != "" {
		t.Error(diff)
	}
	if !slices.Equal(result.Unused, in.Waivers[2:3]) {
		t.Errorf("unused: %v", result.Unused)
	}
}

// cascade reports all objects in one finding, and the second goes with the first.
var cascade = &lint.Analyzer{Name: "r", Severity: lint.Error, Compares: true, Run: func(pass *lint.Pass) {
	var fates repograph.Fates
	for object := range pass.Graph.Objects() {
		fates = append(fates, &repograph.Fate{Object: object})
	}
	fates[1].Cause = fates[0]
	pass.ReportFates(fates, func(fates repograph.Fates) (lint.Diagnostic, bool) {
		return lint.Diagnostic{At: fates[0].Object.Ref(""), Subjects: fates.IDs()}, true
	})
}}

func TestWaiverTakesOnlyItsCascade(t *testing.T) {
	in := input(nil, revision{"dev a", "dev b", "dev c"}, cascade)
	in.Waivers = []Waiver{{Rule: "r", Subject: "Job/db/b", Reason: "why"}}
	expect(t, in, "error r [dev] [Job/db/a Job/db/c]")
	in.Waivers = []Waiver{{Rule: "r", Subject: "Job/db/a", Reason: "why"}}
	expect(t, in, "error r [dev] [Job/db/c]")
	expect(t, input(nil, revision{"dev a # gitopsvet:ignore r why", "dev b", "dev c"}, cascade), "error r [dev] [Job/db/c]")
}

func TestCommentsThatTheChangeAdds(t *testing.T) {
	const comment = " # gitopsvet:ignore r why"
	in := input(revision{"dev a" + comment, "dev b"}, revision{"dev a" + comment, "dev b" + comment, "dev c # gitopsvet:ignore r"}, eachJob("r", nil))
	in.All = true
	expect(t, in, "warning r [dev] [Job/db/c]")
	in.BaseWaiversOnly = true
	expect(t, in, "warning r [dev] [Job/db/b]", "warning r [dev] [Job/db/c]")
}

func TestCommentFor(t *testing.T) {
	for text, want := range map[string]string{
		"x # gitopsvet:ignore r a b":              "a b",
		"# gitopsvet:ignore q,r why\n# more\nx":   "why",
		"<!-- gitopsvet:ignore r why -->\nx":      "why",
		"{{/* gitopsvet:ignore r why */}}\nx":     "why",
		"<!-- gitopsvet:ignore r -->\nx":          "",
		"y # gitopsvet:ignore r why\nx":           "",
		"# gitopsvet:ignore r why\n\nx":           "",
		"# gitopsvet:ignore r-and-more why\nx":    "",
		"echo gitopsvet:ignore r it is not a one": "",
	} {
		lines := strings.Split(text, "\n")
		if got, _ := commentFor("r", lines, len(lines)); got.reason != want {
			t.Errorf("%q: got %q, want %q", text, got.reason, want)
		}
	}
}

func FuzzWaivers(f *testing.F) {
	f.Add("unsafe-move Job/{a,b}/** why")
	f.Add(`stale-path "a b" why # gitopsvet:ignore r why -->`)
	f.Fuzz(func(t *testing.T, text string) {
		parseComment(text)
		waivers := TrailerWaivers([]string{"Gitopsvet-Allow: " + text}, ruleNames)
		if waiver, err := ParseWaiver(text, ruleNames); err == nil {
			waivers = append(waivers, waiver)
		}
		for _, w := range waivers {
			if !slices.Contains(ruleNames, w.Rule) || w.Subject == "" || w.Reason == "" || !matches(w.Subject, w.Subject) {
				t.Errorf("%q gives %+v", text, w)
			}
		}
	})
}
