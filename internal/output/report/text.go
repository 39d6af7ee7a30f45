package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/fatih/color"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
	"github.com/gitopsvet/gitopsvet/lint"
)

var severityColors = map[lint.Severity]color.Attribute{lint.Error: color.FgRed, lint.Warning: color.FgYellow, lint.Note: color.FgCyan}

// terminal writes the parts of a report on a screen.
type terminal struct{ screen.Screen }

func newScreen(colored bool) *terminal { return &terminal{screen.Screen{Colored: colored}} }

var verdictColors = map[check.Verdict]color.Attribute{check.Blocked: color.FgRed, check.Incomplete: color.FgYellow, check.Passed: color.FgGreen}

// writeText ends with the headline, where a terminal leaves the reader.
func writeText(w io.Writer, result *check.Result, options Options) error {
	s, title := newScreen(options.Color), headline(result, options.Plan)
	s.losses(result)
	s.findings(result, options.EveryNote)
	s.ownPolicy(result)
	for _, waiver := range result.Unused {
		s.Line(s.Paint("unused waiver: ", color.Bold), s.Paint(waiverName(waiver)), " matches nothing, so it can go")
	}
	if len(result.Unused) > 0 {
		s.Line()
	}
	s.notChecked(result.NotChecked, title)
	s.assumptions(listedAssumptions(result))
	for _, notice := range result.Notices {
		s.Line(s.Paint("warning: ", color.FgYellow, color.Bold), s.Paint(notice), "\n")
	}
	s.Line(s.Paint(summary(result)))
	s.Line(s.Paint(title, verdictColors[result.Verdict()], color.Bold))
	return emit(w, s.String())
}

func (s *terminal) findings(result *check.Result, everyNote bool) {
	findings, dropped := result.Findings, map[string]int{}
	if !everyNote {
		findings, dropped = foldNotes(findings)
	}
	for _, group := range byAdvice(findings) {
		first := group[0]
		if more := dropped[first.Rule]; more > 0 && first.Severity == lint.Note {
			s.heading(first, fmt.Sprintf(" (and %d more like it; --fail-on note shows them)", more))
			s.Line()
			continue
		}
		inFull, brief := splitForBrevity(group)
		for _, f := range inFull {
			s.finding(f, result)
		}
		for _, f := range brief {
			s.heading(f, "")
		}
		label := "help"
		if len(group) > 1 {
			label = fmt.Sprintf("help for these %d", len(group))
		}
		s.field(label, first.Help)
		s.field("fix", fixHint(first))
		s.Line()
	}
}

func (s *terminal) heading(f check.Finding, aside string) {
	s.Line(s.Paint(position(f.Location), color.Bold), side(f.Location), ": ",
		s.Paint(f.Severity.String()+":", severityColors[f.Severity], color.Bold), " ",
		s.Paint(f.Message, color.Bold), aside, " ", s.Paint("["+f.Rule+"]", color.Faint))
}

func (s *terminal) finding(f check.Finding, result *check.Result) {
	s.heading(f, "")
	s.snippet(f.Location, "^", severityColors[f.Severity])
	shown := f.Location
	for i, related := range f.Related {
		if i == maxEvidence && len(f.Related) > i+1 {
			s.Line("  ", s.Paint(fmt.Sprintf("and %d more places; --format json lists them", len(f.Related)-i), color.Faint))
			break
		}
		if related.Location.Path == "" || related.Location == shown {
			s.field("why", related.Message)
			continue
		}
		shown = related.Location
		s.Line("  ", s.Paint(position(shown), color.FgBlue), side(shown), ": ", s.Paint(related.Message))
		s.snippet(shown, "-", color.FgBlue)
	}
	s.field("affects", subjectsOf(f))
	s.field("clusters", clustersOf(f, result))
}

func (s *terminal) field(label, text string) {
	if text != "" {
		s.Line("  ", s.Paint(label+":", color.Bold), " ", s.Paint(text))
	}
}

func (s *terminal) snippet(at check.Span, mark string, markColor color.Attribute) {
	if code, ok := newSnippet(at); ok {
		s.Line(s.Paint(code.number+" |", color.Faint), " ", code.text)
		s.Line(s.Paint(strings.Repeat(" ", len(code.number))+" |", color.Faint), " ",
			strings.Repeat(" ", code.indent), s.Paint(strings.Repeat(mark, code.width), markColor))
	}
}
