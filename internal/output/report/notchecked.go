package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxNotChecked is how many lines of what was not checked a report for people shows.
const maxNotChecked = 10

// obstacleRemedies has the one command that helps with each obstacle. The reason of a doubtful base holds its own.
var obstacleRemedies = map[check.Obstacle]string{
	check.NotDownloaded:  "Run `gitopsvet --fetch`",
	check.DownloadFailed: "Run `gitopsvet fetch --changed`, which waits longer and gives each server's answer",
	check.MissingRef:     "Run `git fetch`",
	check.OutsideGit:     "Run `gitopsvet init` for the lines of config that are missing",
	check.OpenQuestion:   "Run `gitopsvet init` for the line of config that settles it",
	check.NotRendered:    "Review that by hand",
}

// commandFor returns the one command that helps with a part.
func commandFor(part check.NotChecked) string {
	if part.Obstacle == check.OpenQuestion && part.Remedy == "" {
		return obstacleRemedies[check.NotRendered] // no line of config settles it
	}
	return obstacleRemedies[part.Obstacle]
}

// describeObstacle words some parts that have one obstacle, and says for how many of them it speaks.
func describeObstacle(parts []check.NotChecked) (text string, covered int) {
	switch first := parts[0]; first.Obstacle {
	case check.DoubtfulBase:
		return first.Reason, 1
	case check.NotDownloaded:
		sources, n := countSources(parts)
		if n == 1 {
			return sources + " is not downloaded", len(parts)
		}
		return sources + " are not downloaded", len(parts)
	case check.DownloadFailed:
		sources, _ := countSources(parts)
		return sources + " could not be downloaded", len(parts)
	case check.OpenQuestion:
		return firstClause(first.Reason), 1
	default:
		return firstClause(partText(first)), 1
	}
}

// countSources returns "2 charts", or "3 remote sources" if one of them is no chart. Two versions of one chart count once.
func countSources(parts []check.NotChecked) (text string, n int) {
	noun, sources := "chart", map[[2]string]bool{}
	for _, part := range parts {
		if part.Remote == nil {
			continue
		}
		if part.Remote.Kind != repograph.RemoteChart {
			noun = "remote source"
		}
		sources[[2]string{part.Remote.URL, part.Remote.Name}] = true
	}
	n = max(len(sources), 1)
	return screen.Count(n, noun), n
}

// reasonOf leaves out the advice that a report gives once for all downloads.
func reasonOf(part check.NotChecked) string {
	return strings.Replace(part.Reason, tree.ErrNotFetched.Error(), "not downloaded", 1)
}

func partText(part check.NotChecked) string {
	if part.Subject == "" {
		return part.Reason
	}
	return part.Subject + ": " + reasonOf(part)
}

// partsInGaps is for a plan or a diff, which has gaps and no verdict.
func partsInGaps(gaps []affected.Gap) []check.NotChecked {
	parts := each(filter(gaps, func(gap affected.Gap) bool { return gap.Touched }), check.PartInGap)
	slices.SortStableFunc(parts, func(a, b check.NotChecked) int { return int(a.Obstacle - b.Obstacle) })
	return parts
}

// unseenRow is one line of the list of what was not checked.
type unseenRow struct {
	subjects       []string
	reason, remedy string
}

// unseenRows joins the parts that have one reason, and leaves out those that a finding reports.
func unseenRows(parts []check.NotChecked) []unseenRow {
	parts = filter(parts, func(part check.NotChecked) bool { return !part.HasFinding || part.Remote != nil })
	groups := groupBy(parts, func(part check.NotChecked) [2]string { return [2]string{part.Reason, part.Remedy} })
	// Many downloads have one remedy, and would bury the rest.
	isWaiting := func(group []check.NotChecked) bool { return group[0].Obstacle == check.NotDownloaded }
	var rows []unseenRow
	if waiting := filter(groups, isWaiting); len(waiting) > maxNotChecked/2 {
		rows = append(rows, unseenRow{subjects: subjectsOfParts(slices.Concat(waiting...)), reason: "their charts or bases are not downloaded"})
		groups = slices.DeleteFunc(groups, isWaiting)
	}
	for _, group := range groups {
		rows = append(rows, unseenRow{subjectsOfParts(group), reasonOf(group[0]), group[0].Remedy})
	}
	return rows
}

func subjectsOfParts(parts []check.NotChecked) []string {
	subjects := slices.Compact(each(parts, func(part check.NotChecked) string { return part.Subject }))
	return filter(subjects, func(subject string) bool { return subject != "" })
}

// commandsFor returns each command that would help with some parts, once.
func commandsFor(parts []check.NotChecked) []string {
	parts = filter(parts, func(part check.NotChecked) bool {
		return part.Remedy == "" && part.Obstacle != check.DoubtfulBase && part.Obstacle < check.OpenQuestion
	})
	return slices.Compact(each(parts, commandFor))
}

// notChecked lists some parts. It gives the commands that help, unless they are in the headline.
func (s *terminal) notChecked(parts []check.NotChecked, headline string) {
	rows := unseenRows(parts)
	if len(rows) == 0 {
		return
	}
	s.Line(s.Paint("Not checked:", color.Bold))
	for i, row := range rows {
		if i == maxNotChecked && len(rows) > i+1 {
			s.Line(fmt.Sprintf("  and %d more; --format json lists them", len(rows)-i))
			break
		}
		if len(row.subjects) == 0 {
			s.Line("  ", s.Paint(row.reason))
		} else {
			s.Line("  ", s.Paint(screen.Some(row.subjects), color.FgBlue), ": ", s.Paint(row.reason))
		}
		if row.remedy != "" {
			s.Line("    ", s.Paint(row.remedy, color.Faint))
		}
	}
	for _, command := range commandsFor(parts) {
		if !strings.Contains(headline, command) {
			s.field("help", strings.ToLower(command[:1])+command[1:])
		}
	}
	s.Line()
}

// notCheckedSection is the same in Markdown.
func notCheckedSection(parts []check.NotChecked, headline string) string {
	rows := unseenRows(parts)
	if len(rows) == 0 {
		return ""
	}
	items := each(rows, func(row unseenRow) string {
		text := sentence(row.reason)
		if len(row.subjects) > 0 {
			text = screen.Some(each(row.subjects, escape.Code)) + ": " + strings.TrimSuffix(prose(row.reason), ".") + "."
		}
		return strings.TrimSpace("- "+text+" "+sentence(row.remedy)) + "\n"
	})
	var section strings.Builder
	section.WriteString("\n### Not checked\n\n" + fit(items, maxFolded, "- and %d more\n"))
	for _, command := range commandsFor(parts) {
		if !strings.Contains(headline, command) {
			section.WriteString("\n" + command + ".\n")
		}
	}
	return section.String()
}
