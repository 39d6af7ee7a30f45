package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const maxEdits = 8

// The first character of a label also colours its line in a Markdown diff block.
var actionStyles = [...]struct {
	label, tally string
	color        color.Attribute
}{
	remove:  {"- delete ", "to delete", color.FgRed},
	replace: {"! replace", "to replace", color.FgRed},
	orphan:  {"! orphan ", "left behind", color.FgMagenta},
	move:    {"> move   ", "to move", color.FgCyan},
	update:  {"~ update ", "to update", color.FgYellow},
	create:  {"+ create ", "to create", color.FgGreen},
	unknown: {"? unknown", "unknown", color.Faint},
}

var outcomeRemarks = map[repograph.Outcome]string{
	repograph.Unknown:   "a gap hides whether it is deleted on the way",
	repograph.Orphaned:  "stays in the cluster, unmanaged",
	repograph.Stuck:     "its deletion will hang",
	repograph.Raced:     "can be deleted, then made again",
	repograph.Recreated: "deleted, then made again",
}

// section is the steps of one cluster, or of several that have the same.
type section struct {
	clusters []string
	body     string
}

func (p *Plan) sections(colored bool) []section {
	byCluster := map[string][]*step{}
	for _, s := range p.steps {
		byCluster[s.id.Cluster] = append(byCluster[s.id.Cluster], s)
	}
	var sections []section
	for _, cluster := range slices.Sorted(maps.Keys(byCluster)) {
		body := p.draw(byCluster[cluster], colored)
		if i := slices.IndexFunc(sections, func(s section) bool { return s.body == body }); i >= 0 {
			sections[i].clusters = append(sections[i].clusters, cluster)
		} else {
			sections = append(sections, section{[]string{cluster}, body})
		}
	}
	return sections
}

func (s section) title() string {
	if len(s.clusters) == 1 {
		return "In cluster " + s.clusters[0] + ":"
	}
	return "In each of " + strings.Join(s.clusters, ", ") + ":"
}

// stepTree draws the steps of one cluster below their causes.
type stepTree struct {
	screen
	plan    *Plan
	effects map[*step][]*step
}

func (p *Plan) draw(steps []*step, colored bool) string {
	t := &stepTree{screen: screen{colored: colored}, plan: p, effects: map[*step][]*step{}}
	hidden := map[string]int{}
	for _, s := range steps {
		switch {
		case s.action == unknown:
			hidden[p.ownerName(cmp.Or(s.before, s.after))]++
		case s.nested():
			t.effects[s.cause] = append(t.effects[s.cause], s)
		default:
			t.effects[nil] = append(t.effects[nil], s)
		}
	}
	for _, s := range t.effects[nil] {
		t.step(s, "", "")
	}
	for _, owner := range slices.Sorted(maps.Keys(hidden)) {
		t.row(unknown, "", count(hidden[owner], "object")+" of "+owner, []string{"only one revision could be rendered"})
	}
	return t.String()
}

func (s *step) nested() bool {
	return s.cause != nil && s.cause.id.Cluster == s.id.Cluster && s.cause.action != unknown
}

func (t *stepTree) step(s *step, branch, trunk string) {
	t.row(s.action, branch, t.plan.name(s.id), t.plan.remarks(s))
	effects, edits := t.effects[s], s.edits()
	margin := strings.Repeat(" ", len(actionStyles[s.action].label)+1) + trunk + "    "
	for i, edit := range edits {
		if i == maxEdits && len(edits) > i+1 {
			t.line(margin, fmt.Sprintf("and %d more fields", len(edits)-i))
			break
		}
		t.line(margin, t.paint(edit.path+":", color.Faint), " ", t.paint(edit.change))
	}
	for i, effect := range effects {
		if i < len(effects)-1 {
			t.step(effect, trunk+"├─ ", trunk+"│  ")
		} else {
			t.step(effect, trunk+"└─ ", trunk+"   ")
		}
	}
}

func (t *stepTree) row(a action, branch, name string, remarks []string) {
	aside := ""
	if len(remarks) > 0 {
		aside = "  (" + strings.Join(remarks, "; ") + ")"
	}
	t.line(t.paint(actionStyles[a].label, actionStyles[a].color), " ", branch, t.paint(name, color.Bold), t.paint(aside))
}

func (p *Plan) remarks(s *step) []string {
	var remarks []string
	if s.action <= replace && p.change.Base.HoldsData(s.id.GroupKind()) {
		remarks = append(remarks, "holds data")
	}
	if s.fate != nil && outcomeRemarks[s.fate.Outcome] != "" {
		remarks = append(remarks, outcomeRemarks[s.fate.Outcome])
	}
	if s.moves() && s.fate != nil {
		from, to := s.before.Owner.ID, s.after.Owner.ID
		if from.Kind == to.Kind && from.Namespace == to.Namespace && from.Name != to.Name {
			remarks = append(remarks, "from "+from.Name+" to "+to.Name)
		} else {
			remarks = append(remarks, "from "+p.name(from)+" to "+p.name(to))
		}
	}
	if s.cause != nil && !s.nested() {
		remarks = append(remarks, "with "+p.name(s.cause.id)+" in "+s.cause.id.Cluster)
	}
	return remarks
}

// tally gives "1 to create, 2 to delete".
func (p *Plan) tally() string {
	var parts []string
	for _, a := range []action{create, update, move, replace, remove, orphan, unknown} {
		if n := len(filter(p.steps, func(s *step) bool { return s.action == a })); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, actionStyles[a].tally))
		}
	}
	switch {
	case len(parts) > 0:
		return strings.Join(parts, ", ")
	case len(touchedGaps(p.gaps)) > 0:
		return "no changes in what could be rendered"
	}
	return "no changes"
}

func (p *Plan) text(colored bool) string {
	s := &screen{colored: colored}
	for _, section := range p.sections(colored) {
		s.line(s.paint(section.title(), color.Bold))
		for line := range strings.Lines(section.body) {
			s.line("  ", strings.TrimSuffix(line, "\n"))
		}
		s.line()
	}
	s.gaps(touchedGaps(p.gaps))
	s.line(s.paint("Plan:", color.Bold), " ", p.tally(), ".")
	return s.String()
}

func (p *Plan) markdown() string {
	page := "## gitopsvet plan: " + p.tally() + "\n"
	if !p.empty() {
		page += "\n" + p.diff(maxMarkdown-2*maxFolded)
	}
	return page + gapSection(touchedGaps(p.gaps))
}

// diff gives the steps as a Markdown block of about a size at most.
func (p *Plan) diff(room int) string {
	var lines []string
	for _, section := range p.sections(false) {
		lines = append(lines, "# "+escape.Line(section.title())+"\n")
		lines = slices.AppendSeq(lines, strings.Lines(section.body))
	}
	lines = each(lines, func(line string) string { return clip(strings.TrimSuffix(line, "\n"), maxSentence) + "\n" })
	return escape.Fence("diff", fit(lines, room, "# and %d more lines; gitopsvet plan shows them all\n"))
}
