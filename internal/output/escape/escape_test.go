package escape_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/output/escape"
)

func expect(t *testing.T, escaped func(string) string, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if got := escaped(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestLine(t *testing.T) {
	expect(t, escape.Line, map[string]string{
		"apps/größe.yaml":      "apps/größe.yaml",
		"red\x1b[31m":          `red\x1b[31m`,
		"one\n::error::two":    `one\n::error::two`,
		"right\u202eleft":      `right\u202eleft`,
		"  ::add-mask::x":      `  \::add-mask::x`,
		"a ##vso[task.logs] b": `a ##vso\[task.logs] b`,
	})
}

func TestLines(t *testing.T) {
	expect(t, escape.Lines, map[string]string{
		"a\tb\r\nc\n":       "a\tb\r\nc\n",
		"shown\rhidden":     `shown\rhidden`,
		"one\n::error::two": "one\n\\::error::two",
	})
}

func TestProse(t *testing.T) {
	expect(t, escape.Prose, map[string]string{
		"it won't be kept.":       "it won't be kept.",
		"ask @team (see #12).":    "ask `@team` (see `#12`).",
		"<img>\n[a](b) and `c d`": "`<img>` `[a](b`) and `c d`",
	})
}

func TestTextCannotEndItsCode(t *testing.T) {
	expect(t, escape.Code, map[string]string{"a": "`a`", "a`b": "``a`b``", "`a": "`` `a ``"})
	expect(t, func(text string) string { return escape.Fence("yaml", text) }, map[string]string{
		"a\n":   "```yaml\na\n```\n",
		"```\n": "````yaml\n```\n````\n",
	})
}

func TestJSONIsSafeAndExact(t *testing.T) {
	const text = "##[error] \u202e \u009b <b>"
	document, err := escape.JSON(text)
	if err != nil {
		t.Fatal(err)
	}
	if printed := string(document); strings.Contains(printed, "##[") || strings.ContainsAny(printed, "\u202e\u009b") {
		t.Errorf("%q is not safe to print", printed)
	}
	var decoded string
	if err := json.Unmarshal(document, &decoded); err != nil || decoded != text {
		t.Errorf("it decodes to %q, %v", decoded, err)
	}
}
