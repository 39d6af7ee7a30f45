package report

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var (
	colourCode = regexp.MustCompile("\x1b\\[[0-9;]*m")
	active     = regexp.MustCompile(`(?m)[\x00-\x09\x0b-\x1f\x7f-\x{9f}\x{202a}-\x{202e}\x{2066}-\x{2069}\x{2028}]|^[\s\p{Z}]*::|##\w*\[|^/`)
	ownCommand = regexp.MustCompile(`(?m)^::(error file=[^:,]*,line=1,col=1,endColumn=1,title=rule|warning title=[\w ]+)::`)
	codeTag    = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)
)

// Each payload holds "evil", which must never be seen outside code in Markdown.
var payloads = []string{
	"\x1b[2Jevil", "\u009bevil", "a\revil\x00", "\u202eevil", "\u2066evil\u2028",
	"::evil::x", "\n::evil::x", "\u00a0::evil::x", "a ##[evil]", "##vso[evil]", "a,line=9::evil%0A",
	"@evil", "(@evil)", "\n/evil", "/evil", "evil#1", ":evil:", "$evil$", "&#64;evil", "www.evil.com", "https://evil.example",
	"<b>evil</b>", "</details><evil>", "<!--evil", "[evil](x)", "![evil](x)", "**evil**", "a|evil",
	"`@evil", "`` @evil `", "`a`@evil`b`", "`a``@evil`", "\\`@evil`", "\n```\n@evil", "`a` `@evil",
}

// hostile puts a payload wherever the repository's text can reach.
func hostile(text string) *check.Result {
	at := atHead(text, 1, 1, 1, text)
	names := []string{text, text, text}
	finding := check.Finding{
		Rule: "rule", Severity: lint.Error, Message: text, Help: text, Clusters: names[:2], Subjects: names,
		Location: deleted(at), Anchor: at, Related: []check.Related{{Message: text, Location: at}, {Message: text}},
	}
	return &check.Result{
		Base: text, Head: text, BaseReason: text, Clusters: names, Findings: []check.Finding{finding},
		Waived:     []check.Waived{{Rule: "rule", Subjects: names, Reason: text}},
		NotChecked: []check.NotChecked{{Obstacle: check.NotRendered, Subject: text, Reason: text, Remedy: text}, {Reason: text}},
		Losses:     []check.Loss{{ID: repograph.ID{Cluster: text, Kind: text, Name: text}, Kind: repograph.LostUnrendered}},
		Silenced:   []check.Silenced{{Finding: finding, By: check.ByTrailer, Reason: text}}, ConfigEdits: names, Notices: names, ChangedFile: text,
		Assumptions: []check.Assumption{{Assumption: repograph.Assumption{Message: text, Evidence: text, Config: text}, Touched: true}},
		Unused:      []check.Waiver{{Gap: text}},
		Gaps:        []affected.Gap{{Owner: text, Reason: text, Clusters: names, Touched: true}},
	}
}

func hostilePlan(text string) *Plan {
	b := newBuilder(text)
	before, after := b.owners(text)
	b.object(before, "ConfigMap", text, map[string]any{text: "a"})
	b.object(after, "ConfigMap", text, map[string]any{text: text})
	return (PlanOptions{}).NewPlan(b.finish())
}

func TestRepositoryTextStaysText(t *testing.T) {
	for _, payload := range payloads {
		plan := hostilePlan(payload)
		for format := range writers {
			page := written(t, format, hostile(payload), Options{Plan: plan})
			incomplete := hostile(payload)
			incomplete.Findings = nil
			page += written(t, format, incomplete, Options{})
			page += written(t, format, &check.Result{}, Options{Plan: plan})
			if format == Markdown {
				page += Failure(errors.New(payload))
			}
			var planned strings.Builder
			_ = plan.Write(&planned, format, Options{}) // it has only some of the formats
			page += planned.String()
			if format == GitHub {
				page = ownCommand.ReplaceAllString(page, "command ")
			}
			// Only a comment has quick actions.
			if found := active.FindString(page); found != "" && (found != "/" || format == Markdown) {
				t.Errorf("%q leaves %q in %s:\n%s", payload, found, format, page)
			}
			if format == Markdown && strings.Contains(outsideCode(t, page), "evil") {
				t.Errorf("%q gets out of its code span:\n%s", payload, page)
			}
		}
	}
}

func outsideCode(t *testing.T, markdown string) string {
	t.Helper()
	var page strings.Builder
	forge := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	if err := forge.Convert([]byte(markdown), &page); err != nil {
		t.Fatal(err)
	}
	return codeTag.ReplaceAllString(page.String(), "")
}

func TestJSONKeepsTheExactText(t *testing.T) {
	for _, payload := range payloads {
		var got jsonReport
		if err := json.Unmarshal([]byte(written(t, JSON, hostile(payload), Options{})), &got); err != nil {
			t.Fatal(err)
		}
		if got.Findings[0].Location.Path != payload {
			t.Errorf("got %q, want %q", got.Findings[0].Location.Path, payload)
		}
	}
}
