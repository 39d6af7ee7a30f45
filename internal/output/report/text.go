package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
	"github.com/gitopsvet/gitopsvet/lint"
)

const maxGapLines = 10

var severityColors = map[lint.Severity]color.Attribute{lint.Error: color.FgRed, lint.Warning: color.FgYellow, lint.Note: color.FgCyan}

// terminal writes the parts of a report on a screen.
type terminal struct{ screen.Screen }

func newScreen(colored bool) *terminal { return &terminal{screen.Screen{Colored: colored}} }

func writeText(w io.Writer, result *check.Result, options Options) error {
	s := newScreen(options.Color)
	for _, caveat := range result.Caveats {
		s.Line(s.Paint("warning: ", color.FgYellow, color.Bold), s.Paint(caveat), "\n")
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
		s.Line()
	}
	for _, waiver := range result.Unused {
		s.Line(s.Paint("unused waiver: ", color.Bold), s.Paint(waiverName(waiver)), " matches nothing, so it can go")
	}
	if len(result.Unused) > 0 {
		s.Line()
	}
	s.gaps(listedGaps(result))
	s.assumptions(listedAssumptions(result))
	verdict := color.FgGreen
	if len(result.Findings) > 0 {
		verdict = severityColors[result.Findings[0].Severity]
	}
	s.Line(s.Paint(tally(result)+".", verdict, color.Bold), " ", s.Paint(scope(result)))
	return emit(w, s.String())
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
	s.field("help", f.Help)
	s.field("fix", fixHint(f))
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

func (s *terminal) gaps(gaps []affected.Gap) {
	if len(gaps) == 0 {
		return
	}
	s.Line(s.Paint("Not checked:", color.Bold))
	// Many owners that wait for a download have one remedy, and would bury the other gaps.
	if waiting := slices.Compact(each(fetchableGaps(gaps), func(g affected.Gap) string { return g.Owner })); len(waiting) > maxNotes {
		s.Line("  ", s.Paint(screen.Some(waiting), color.FgBlue), ": their charts or bases are remote; run gitopsvet fetch")
		gaps = filter(gaps, func(g affected.Gap) bool { return !slices.Contains(waiting, g.Owner) })
	}
	for i, gap := range gaps {
		if i == maxGapLines && len(gaps) > i+1 {
			s.Line(fmt.Sprintf("  and %d more; --format json lists them", len(gaps)-i))
			break
		}
		s.Line("  ", s.Paint(gap.Owner, color.FgBlue), ": ", s.Paint(gap.Reason))
	}
	s.field("help", fetchHint(gaps))
	s.Line()
}
