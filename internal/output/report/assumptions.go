package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fatih/color"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// listedAssumptions returns the guesses that the change rests on, the open ones first. Of those that are made
// in several clusters for one reason, the first stands for all.
func listedAssumptions(result *check.Result) []check.Assumption {
	listed := filter(result.Assumptions, func(a check.Assumption) bool { return a.Touched })
	slices.SortStableFunc(listed, func(a, b check.Assumption) int { return cmp.Compare(a.Answer, b.Answer) })
	alike := groupBy(listed, func(a check.Assumption) repograph.Assumption {
		return repograph.Assumption{Kind: a.Kind, Evidence: a.Evidence, Answer: a.Answer}
	})
	return each(alike, func(group []check.Assumption) check.Assumption {
		first := group[0]
		if len(group) > 1 {
			first.Message += fmt.Sprintf(", and %d more like it", len(group)-1)
		}
		return first
	})
}

func assumptionText(a check.Assumption) string {
	if a.Answer == repograph.Open {
		return fmt.Sprintf("%s (%s; git leaves this open, so nothing that rests on it blocks)", a.Message, a.Evidence)
	}
	return fmt.Sprintf("%s (%s)", a.Message, a.Evidence)
}

func (s *terminal) assumptions(assumptions []check.Assumption) {
	if len(assumptions) == 0 {
		return
	}
	s.Line(s.Paint("Assumed:", color.Bold))
	for i, a := range assumptions {
		if i == maxNotes && len(assumptions) > i+1 {
			s.Line(fmt.Sprintf("  and %d more; gitopsvet init lists them", len(assumptions)-i))
			break
		}
		s.Line("  ", s.Paint(assumptionText(a)))
		if a.Config != "" {
			s.Line("    ", s.Paint("to settle it: "+a.Config, color.Faint))
		}
	}
	s.Line()
}

func assumptionSection(assumptions []check.Assumption) string {
	if len(assumptions) == 0 {
		return ""
	}
	return folded("Assumed: "+screen.Count(len(assumptions), "thing"), fit(each(assumptions, func(a check.Assumption) string {
		if a.Config == "" {
			return "- " + sentence(assumptionText(a)) + "\n"
		}
		return "- " + sentence(assumptionText(a)) + " To settle it: " + escape.Code(a.Config) + "\n"
	}), maxFolded, "- and %d more\n"))
}
