package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/lint"
)

const maxGapLines = 10

var severityColors = map[lint.Severity]color.Attribute{lint.Error: color.FgRed, lint.Warning: color.FgYellow, lint.Note: color.FgCyan}

// screen collects text for a terminal.
type screen struct {
	strings.Builder
	colored bool
}

// paint escapes text and colours it.
func (s *screen) paint(text string, attributes ...color.Attribute) string {
	if text = escape.Line(text); !s.colored || text == "" || len(attributes) == 0 {
		return text
	}
	style := color.New(attributes...)
	style.EnableColor()
	return style.Sprint(text)
}

func (s *screen) line(parts ...string) { fmt.Fprintln(s, strings.Join(parts, "")) }

func writeText(w io.Writer, result *lint.Result, options Options) error {
	s := &screen{colored: options.Color}
	for _, caveat := range result.Caveats {
		s.line(s.paint("warning: ", color.FgYellow, color.Bold), s.paint(caveat), "\n")
	}
	findings, dropped := result.Findings, map[string]int{}
	if !options.EveryNote {
		findings, dropped = foldNotes(findings)
	}
	for _, f := range findings {
		if more := dropped[f.Rule]; more > 0 && f.Severity == lint.Note {
			s.heading(f, fmt.Sprintf(" (and %d more like it; --fail-on note shows them)", more))
		} else {
			s.finding(f, result)
		}
		s.line()
	}
	for _, waiver := range result.Unused {
		s.line(s.paint("unused waiver: ", color.Bold), s.paint(waiverName(waiver)), " matches nothing, so it can go")
	}
	if len(result.Unused) > 0 {
		s.line()
	}
	s.gaps(listedGaps(result))
	s.assumptions(listedAssumptions(result))
	verdict := color.FgGreen
	if len(result.Findings) > 0 {
		verdict = severityColors[result.Findings[0].Severity]
	}
	s.line(s.paint(tally(result)+".", verdict, color.Bold), " ", s.paint(scope(result)))
	return emit(w, s.String())
}

func (s *screen) heading(f lint.Finding, aside string) {
	s.line(s.paint(position(f.Location), color.Bold), side(f.Location), ": ",
		s.paint(f.Severity.String()+":", severityColors[f.Severity], color.Bold), " ",
		s.paint(f.Message, color.Bold), aside, " ", s.paint("["+f.Rule+"]", color.Faint))
}

func (s *screen) finding(f lint.Finding, result *lint.Result) {
	s.heading(f, "")
	s.snippet(f.Location, "^", severityColors[f.Severity])
	shown := f.Location
	for i, related := range f.Related {
		if i == maxEvidence && len(f.Related) > i+1 {
			s.line("  ", s.paint(fmt.Sprintf("and %d more places; --format json lists them", len(f.Related)-i), color.Faint))
			break
		}
		if related.Location.Path == "" || related.Location == shown {
			s.field("why", related.Message)
			continue
		}
		shown = related.Location
		s.line("  ", s.paint(position(shown), color.FgBlue), side(shown), ": ", s.paint(related.Message))
		s.snippet(shown, "-", color.FgBlue)
	}
	s.field("affects", subjectsOf(f))
	s.field("clusters", clustersOf(f, result))
	s.field("help", f.Help)
	s.field("fix", fixHint(f))
}

func (s *screen) field(label, text string) {
	if text != "" {
		s.line("  ", s.paint(label+":", color.Bold), " ", s.paint(text))
	}
}

func (s *screen) snippet(at lint.Span, mark string, markColor color.Attribute) {
	if code, ok := newSnippet(at); ok {
		s.line(s.paint(code.number+" |", color.Faint), " ", code.text)
		s.line(s.paint(strings.Repeat(" ", len(code.number))+" |", color.Faint), " ",
			strings.Repeat(" ", code.indent), s.paint(strings.Repeat(mark, code.width), markColor))
	}
}

func (s *screen) gaps(gaps []lint.Gap) {
	if len(gaps) == 0 {
		return
	}
	s.line(s.paint("Not checked:", color.Bold))
	// Many owners that wait for a download have one remedy, and would bury the other gaps.
	if waiting := slices.Compact(each(fetchableGaps(gaps), func(g lint.Gap) string { return g.Owner })); len(waiting) > maxNotes {
		s.line("  ", s.paint(some(waiting), color.FgBlue), ": their charts or bases are remote; run gitopsvet fetch")
		gaps = filter(gaps, func(g lint.Gap) bool { return !slices.Contains(waiting, g.Owner) })
	}
	for i, gap := range gaps {
		if i == maxGapLines && len(gaps) > i+1 {
			s.line(fmt.Sprintf("  and %d more; --format json lists them", len(gaps)-i))
			break
		}
		s.line("  ", s.paint(gap.Owner, color.FgBlue), ": ", s.paint(gap.Reason))
	}
	s.field("help", fetchHint(gaps))
	s.line()
}
