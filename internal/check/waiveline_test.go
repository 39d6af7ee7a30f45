package check

import (
	"regexp"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/lint"
)

// retired reports each object of base whose name is not "stays".
var retired = &lint.Analyzer{Name: "r", Severity: lint.Error, Compares: true, Run: func(pass *lint.Pass) {
	for object := range pass.Change.Base.Objects() {
		if d := (lint.Diagnostic{At: object.Ref(""), Message: "gone"}); object.ID.Name != "stays" {
			d.Subjects = append(d.Subjects, object.ID)
			d.SayMeant = d.Subjects
			pass.Report(d)
		}
	}
}}

func TestTheOfferedWaiverCoversEveryFindingOnceItHasAReason(t *testing.T) {
	for want, base := range map[string]revision{
		"Job/db/a":           {"dev a", "prod a"},
		"Job/db/{a,b}":       {"dev a", "prod b"},
		"Job/db/*":           {"dev a", "dev b", "dev c", "dev d"},
		"Job/db/{a,b,c,d}":   {"dev a", "dev b", "dev c", "dev d", "prod stays"},
		"Job/db/{??X?,it?s}": {"dev ${X}", "dev it's"},
	} {
		in := input(base, nil, retired)
		findings := run(t, in).Findings
		line := regexp.MustCompile("Gitopsvet-Allow: [^`]*").FindString(findings[len(findings)-1].Help)
		if line != "Gitopsvet-Allow: r "+want+" REASON" {
			t.Errorf("got %q, want the subject %s", line, want)
		}
		in.Waivers = TrailerWaivers([]string{line}, []string{"r"})
		if left := run(t, in).Findings; len(left) != len(findings) {
			t.Errorf("%s: the placeholder waived something", want)
		}
		in.Waivers = TrailerWaivers([]string{strings.Replace(line, "REASON", "it is over", 1)}, []string{"r"})
		expect(t, in)
	}
}

func TestTheOfferFitsTheRun(t *testing.T) {
	hook, distrustful := input(revision{"dev a"}, nil, retired), input(revision{"dev a"}, nil, retired)
	hook.BeforeMessage, distrustful.BaseWaiversOnly = true, true
	for want, in := range map[string]Input{"`allow='r Job/db/a REASON'; GITOPSVET_ALLOW=": hook, "`--allow 'r Job/db/a REASON'`": distrustful} {
		if help := run(t, in).Findings[0].Help; !strings.Contains(help, want) {
			t.Errorf("the help lacks %s: %s", want, help)
		}
	}
}

func TestIsReason(t *testing.T) {
	for text, want := range map[string]bool{"": false, "REASON": false, "<reason>": false, "REASON`": false, "no reason to keep it": true} {
		if got := isReason(text); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}
