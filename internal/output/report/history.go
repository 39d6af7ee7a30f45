package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/fatih/color"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/lint"
)

// Commit is what a check of one commit against its first parent found.
type Commit struct {
	ID, Subject string
	// Result is nil if the commit could not be checked, and Err then says why.
	Result *check.Result
	Err    error
}

// History writes what would have been caught in some commits, each as it is added.
type History struct {
	w       io.Writer
	format  Format
	options Options

	added    int
	verdicts map[check.Verdict]int
}

// NewHistory takes the format Text or JSON. It writes nothing yet.
func NewHistory(w io.Writer, format Format, options Options) (*History, error) {
	if format != Text && format != JSON {
		return nil, fmt.Errorf("unknown format %q: use text or json", format)
	}
	return &History{w: w, format: format, options: options, verdicts: map[check.Verdict]int{}}, nil
}

// Add writes one commit.
func (h *History) Add(commit Commit) error {
	h.added++
	if commit.Result != nil {
		h.verdicts[commit.Result.Verdict()]++
	}
	if h.format == JSON {
		return h.addJSON(commit)
	}
	return emit(h.w, h.text(commit))
}

// Close ends the report. It needs at least one commit.
func (h *History) Close() error {
	if h.format == JSON {
		return emit(h.w, "\n  ]\n}\n")
	}
	blocked, incomplete, passed := h.verdicts[check.Blocked], h.verdicts[check.Incomplete], h.verdicts[check.Passed]
	checked := blocked + incomplete + passed
	text := fmt.Sprintf("\nCommits checked: %d. Blocked: %d. Not fully checked: %d. Passed: %d.", checked, blocked, incomplete, passed)
	if skipped := h.added - checked; skipped > 0 {
		text += fmt.Sprintf(" Skipped: %d.", skipped)
	}
	return emit(h.w, text+"\n")
}

type jsonCommit struct {
	Commit     string           `json:"commit"`
	Subject    string           `json:"subject"`
	Verdict    check.Verdict    `json:"verdict,omitempty"`
	Headline   string           `json:"headline,omitempty"`
	Findings   []jsonFinding    `json:"findings"`
	Losses     []jsonLoss       `json:"losses"`
	NotChecked []jsonNotChecked `json:"notChecked"`
	Gaps       []jsonGap        `json:"gaps"`
	Skipped    string           `json:"skipped,omitempty"`
}

func newJSONCommit(commit Commit) jsonCommit {
	document, result := jsonCommit{Commit: commit.ID, Subject: commit.Subject}, commit.Result
	if result == nil {
		document.Skipped, result = mask.Message(commit.Err.Error()), &check.Result{}
	} else {
		document.Verdict, document.Headline = result.Verdict(), headline(result, nil)
	}
	document.Findings = each(result.Findings, newJSONFinding)
	document.Losses = each(result.Losses, newJSONLoss)
	document.NotChecked = each(result.NotChecked, newJSONNotChecked)
	document.Gaps = each(touchedGaps(result.Gaps), newJSONGap)
	return document
}

func (h *History) addJSON(commit Commit) error {
	encoded, err := escape.JSON(newJSONCommit(commit))
	if err != nil {
		return err
	}
	before := ","
	if h.added == 1 {
		before = fmt.Sprintf("{\n  \"version\": %d,\n  \"commits\": [", jsonVersion)
	}
	const indent = "\n    "
	_, err = io.WriteString(h.w, before+indent+strings.ReplaceAll(strings.TrimSpace(string(encoded)), "\n", indent))
	return err
}

// text gives a commit one line, and one more for each finding and for what was not checked.
func (h *History) text(commit Commit) string {
	s, result := newScreen(h.options.Color), commit.Result
	start := func(word string, attribute color.Attribute) {
		s.Line(fmt.Sprintf("%.10s ", commit.ID), s.Paint(fmt.Sprintf("%-10s", word), attribute), " ", s.Paint(commit.Subject, color.Bold))
	}
	if result == nil {
		start("skipped", color.Faint)
		s.Line("  ", s.Paint(mask.Message(commit.Err.Error())))
		return s.String()
	}
	start(string(result.Verdict()), verdictColors[result.Verdict()])
	for _, line := range lossLines(result) {
		s.Line("  ", s.Paint(line, color.FgRed))
	}
	for _, f := range result.Findings {
		if h.options.EveryNote || f.Severity > lint.Note {
			_, _ = s.WriteString("  ")
			s.heading(f, "")
		}
	}
	if !result.IsComplete() {
		s.Line("  not checked: ", s.Paint(whatWasNotChecked(result)))
	}
	return s.String()
}
