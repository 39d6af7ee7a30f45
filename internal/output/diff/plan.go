package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
)

// maxValue is the number of characters of a value that a plan shows. A diff shows all.
const maxValue = 60

// ClusterPlan is the steps of one cluster, or of several that have the same.
type ClusterPlan struct {
	Clusters []string
	// Text is escaped for a terminal and a log.
	Text string
}

// Plan draws each step below the one that causes it, with one line for each edit.
func (d *Diff) Plan(colored bool) []ClusterPlan {
	byCluster := map[string][]*step{}
	for _, s := range d.steps {
		byCluster[s.id.Cluster] = append(byCluster[s.id.Cluster], s)
	}
	var plans []ClusterPlan
	position := map[string]int{}
	for _, cluster := range slices.Sorted(maps.Keys(byCluster)) {
		text := d.drawPlan(byCluster[cluster], colored)
		if _, known := position[text]; !known {
			position[text], plans = len(plans), append(plans, ClusterPlan{Text: text})
		}
		plans[position[text]].Clusters = append(plans[position[text]].Clusters, cluster)
	}
	return plans
}

// stepTree draws the steps of one cluster below their causes.
type stepTree struct {
	screen.Screen
	diff    *Diff
	effects map[*step][]*step
}

func (d *Diff) drawPlan(steps []*step, colored bool) string {
	t := &stepTree{Screen: screen.Screen{Colored: colored}, diff: d, effects: map[*step][]*step{}}
	hidden := map[string]int{}
	isSelected := map[*step]bool{}
	for _, s := range steps {
		isSelected[s] = s.action != unknown
	}
	for _, s := range steps {
		switch {
		case s.action == unknown:
			hidden[d.ownerName(s.object())]++
		case isSelected[s.cause]:
			t.effects[s.cause] = append(t.effects[s.cause], s)
		default:
			t.effects[nil] = append(t.effects[nil], s)
		}
	}
	for _, s := range t.effects[nil] {
		t.step(s, "", "")
	}
	for _, owner := range slices.Sorted(maps.Keys(hidden)) {
		t.row(unknown, "", screen.Count(hidden[owner], "object")+" of "+owner, []string{"only one revision could be rendered"})
	}
	return t.String()
}

const labelWidth = len("! replace")

func (t *stepTree) step(s *step, branch, trunk string) {
	remarks := t.diff.remarks(s)
	if s.cause != nil && s.cause.id.Cluster != s.id.Cluster {
		remarks = append(remarks, "with "+t.diff.name(s.cause.id)+" in "+s.cause.id.Cluster)
	}
	t.row(s.action, branch, t.diff.name(s.id), remarks)
	margin := strings.Repeat(" ", labelWidth+1) + trunk + "    "
	var routine []string
	schemaEdits := 0
	for _, e := range s.edits() {
		switch {
		case t.diff.options.Full:
		case e.at.hasKey("openAPIV3Schema"):
			schemaEdits++
			continue
		case t.diff.isRoutine(e) && !s.isImmutable(e):
			routine = append(routine, e.at.key)
			continue
		}
		t.Line(margin, t.Paint(e.field()+":", color.Faint), " ", t.Paint(e.describe()))
	}
	if slices.Sort(routine); len(routine) > 0 {
		t.Line(margin, t.Paint("routine: "+strings.Join(slices.Compact(routine), ", "), color.Faint))
	}
	if schemaEdits > 0 {
		t.Line(margin, t.Paint(screen.Count(schemaEdits, "edit")+" to its schema; --full shows them", color.Faint))
	}
	for i, effect := range t.effects[s] {
		if i < len(t.effects[s])-1 {
			t.step(effect, trunk+"├─ ", trunk+"│  ")
		} else {
			t.step(effect, trunk+"└─ ", trunk+"   ")
		}
	}
}

func (t *stepTree) row(a action, branch, name string, remarks []string) {
	style := actionStyles[a]
	label := fmt.Sprintf("%-*s", labelWidth, style.sign+" "+style.verb)
	t.Line(t.Paint(label, style.color), " ", branch, t.Paint(name, color.Bold), t.Paint(aside(remarks)))
}

// edits returns what changes in an object that both revisions have.
func (s *step) edits() []*edit {
	if s.old() == nil || s.after == nil {
		return nil
	}
	return s.compare().edits
}

func (e *edit) field() string {
	if e.firstLine > 0 {
		return fmt.Sprintf("%s, line %d", mask.Untag(e.at.String(), nil), e.firstLine)
	}
	return mask.Untag(e.at.String(), nil)
}

// values returns both sides of an edit as JSON, fit to print. A side that does not exist is empty.
func (e *edit) values() (before, after string) {
	before = versionText(e.before)
	return mask.Untag(before, nil), mask.Untag(versionText(e.after), mask.Tags(before))
}

func (e *edit) describe() string {
	before, after := e.values()
	switch {
	case e.movedFrom > 0:
		return fmt.Sprintf("moved from position %d", e.movedFrom)
	case before == "":
		return "added " + screen.Clip(after, 2*maxValue)
	case after == "":
		return "removed, was " + screen.Clip(before, 2*maxValue)
	}
	old, updated := []rune(before), []rune(after)
	same := 0
	for same < min(len(old), len(updated)) && old[same] == updated[same] {
		same++
	}
	// A long value is shown from just before its first difference.
	skip, ellipsis := 0, ""
	if max(len(old), len(updated)) > maxValue && same > maxValue/2 {
		skip, ellipsis = same-maxValue/3, "…"
	}
	return ellipsis + screen.Clip(string(old[skip:]), maxValue) + " -> " + ellipsis + screen.Clip(string(updated[skip:]), maxValue)
}
