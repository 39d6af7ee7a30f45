package report

import (
	"fmt"
	"html"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/output/diff"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
)

// minSectionRoom is the size below which a section is left out instead of being cut.
const minSectionRoom = 600

// maxDiffSections is how many sections stand on the page itself. Those that delete or refuse something then start open.
const maxDiffSections = 8

// markdownDiff returns the table of versions and the diff, in about a size at most. What matters least is dropped first.
func (p *Plan) markdownDiff(room int) string {
	const rest = "\n**%s did not fit.** `gitopsvet diff` shows everything.\n"
	page := upgradeTable(p.diff.Upgrades(), room/4)
	groups := groupByPlace(p.diff.Sections())
	// Many sections go behind one title, so that they do not push the rest of the page out of sight.
	isLong, opening, closing := len(groups) > maxDiffSections, "", ""
	if isLong {
		opening, closing = "\n<details>\n<summary>The rendered diff</summary>\n", "\n</details>\n"
	}
	page += opening
	room -= len(page) + len(rest) + len(closing)
	for i, group := range groups {
		// One large object must not push out all that follows it.
		share := max(room/min(len(groups)-i, 4), min(room, 4*minSectionRoom))
		text := foldedDiff(group, share, group[0].IsGrave && !isLong)
		if room -= len(text); room < 0 || share < minSectionRoom {
			left := 0
			for _, dropped := range groups[i:] {
				left += len(dropped)
			}
			return page + fmt.Sprintf(rest, screen.Count(left, "more change")) + closing
		}
		page += text
	}
	return page + closing
}

func groupByPlace(sections []diff.Section) [][]diff.Section {
	var groups [][]diff.Section
	for i, section := range sections {
		if i == 0 || section.Place != sections[i-1].Place || section.IsGrave != sections[i-1].IsGrave {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], section)
	}
	return groups
}

// foldedDiff shows the sections of one place.
func foldedDiff(sections []diff.Section, room int, isOpen bool) string {
	var lines []string
	for _, section := range sections {
		for _, line := range append([]string{"# " + section.Title}, section.Lines...) {
			lines = append(lines, screen.Clip(escape.Line(line), maxSentence)+"\n")
		}
	}
	open := ""
	if isOpen {
		open = " open"
	}
	// No forge looks for mentions or links inside a code element.
	summary := "<code>" + html.EscapeString(screen.Clip(escape.Line(sections[0].Place), maxSentence/4)) + "</code> (" + countChanges(sections) + ")"
	body := fit(lines, room-len(summary)-minSectionRoom/4, "# and %d more lines; gitopsvet diff shows them all\n")
	return "\n<details" + open + ">\n<summary>" + summary + "</summary>\n\n" + escape.Fence("diff", body) + "\n</details>\n"
}

// countChanges returns "2 changes", "3 unknown" or both.
func countChanges(sections []diff.Section) string {
	unknown := len(filter(sections, diff.Section.IsUnknown))
	var parts []string
	if known := len(sections) - unknown; known > 0 {
		parts = append(parts, screen.Count(known, "change"))
	}
	if unknown > 0 {
		parts = append(parts, fmt.Sprintf("%d unknown", unknown))
	}
	return strings.Join(parts, ", ")
}

func upgradeTable(upgrades []diff.Upgrade, room int) string {
	if len(upgrades) == 0 {
		return ""
	}
	cell := func(text string) string {
		return strings.ReplaceAll(escape.Code(screen.Clip(text, maxSentence/4)), "|", `\|`)
	}
	rows := each(upgrades, func(u diff.Upgrade) string {
		users := cell(u.Users[0])
		if len(u.Users) > 1 {
			users += fmt.Sprintf(" and %d more", len(u.Users)-1)
		}
		return fmt.Sprintf("| %s %s | %s | %s | %s |\n", u.Kind, cell(u.Name), cell(u.From), cell(u.To), users)
	})
	return "\n| What | From | To | In |\n|---|---|---|---|\n" + fit(rows, room, "| and %d more | | | |\n")
}
