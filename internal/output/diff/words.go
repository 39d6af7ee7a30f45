package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/gitopsvet/gitopsvet/internal/output/screen"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// actionStyles says how each action is shown. The sign also colours its line in a Markdown diff block.
var actionStyles = [...]struct {
	sign, verb, tally string
	color             color.Attribute
}{
	remove:  {"-", "delete", "to delete", color.FgRed},
	replace: {"!", "replace", "to replace", color.FgRed},
	refuse:  {"x", "refused", "refused", color.FgRed},
	orphan:  {"=", "orphan", "left behind", color.FgMagenta},
	move:    {">", "move", "to move", color.FgCyan},
	update:  {"~", "update", "to update", color.FgYellow},
	rerun:   {"~", "rerun", "to run again", color.FgYellow},
	create:  {"+", "create", "to create", color.FgGreen},
	ignore:  {".", "ignored", "never applied", color.Faint},
	unknown: {"?", "unknown", "unknown", color.Faint},
}

var outcomeRemarks = map[repograph.Outcome]string{
	repograph.Unknown:   "it may be deleted on the way, in a part that could not be rendered",
	repograph.Orphaned:  "stays in the cluster, unmanaged",
	repograph.Stuck:     "its deletion will hang",
	repograph.Raced:     "can be deleted, then created again",
	repograph.Recreated: "deleted, then created again",
}

// remarks returns what a reader should know of a step besides its edits.
func (d *Diff) remarks(s *step) []string {
	var remarks []string
	if s.action <= replace && d.between == nil && d.change.Base.HoldsData(s.id.GroupKind()) {
		remarks = append(remarks, "holds data")
	}
	if s.fate != nil && outcomeRemarks[s.fate.Outcome] != "" {
		remarks = append(remarks, outcomeRemarks[s.fate.Outcome])
	}
	if s.mayStay() {
		remarks = append(remarks, "only if a race goes that way")
	}
	if s.reason != "" {
		remarks = append(remarks, s.reason)
	}
	if s.late != "" {
		remarks = append(remarks, s.late)
	}
	if s.moves() {
		from, to := s.before.Owner.ID, s.after.Owner.ID
		if from.Kind == to.Kind && from.Namespace == to.Namespace && from.Name != to.Name {
			remarks = append(remarks, "from "+from.Name+" to "+to.Name)
		} else {
			remarks = append(remarks, "from "+d.name(from)+" to "+d.name(to))
		}
	}
	if s.predecessor != nil {
		remarks = append(remarks, "takes the place of "+s.predecessor.id.Name)
	}
	return remarks
}

func aside(remarks []string) string {
	if len(remarks) == 0 {
		return ""
	}
	return "  (" + strings.Join(remarks, "; ") + ")"
}

func (d *Diff) ownerName(object *repograph.Object) string {
	if owner := ownerOf(object); owner != nil {
		return d.name(owner.ID)
	}
	return ""
}

// Tally returns "1 to create, 2 to delete".
func (d *Diff) Tally() string {
	counts := map[action]int{}
	for _, s := range d.steps {
		counts[s.action]++
	}
	if d.between != nil {
		return fmt.Sprintf("%d only in %s, %d only in %s, %d different, %d unknown",
			counts[remove], d.between[0], counts[create], d.between[1], counts[update], counts[unknown])
	}
	var parts []string
	for _, a := range []action{create, update, rerun, move, replace, refuse, remove, orphan, ignore, unknown} {
		if counts[a] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[a], actionStyles[a].tally))
		}
	}
	if len(parts) == 0 {
		return "no changes"
	}
	return strings.Join(parts, ", ")
}

// Section is one part of a diff. Its text is escaped for a terminal and a log.
type Section struct {
	// Place names the clusters and the owner. Sections with one place follow each other.
	Place string
	// Title says what happens to which objects.
	Title string
	Lines []string
	// IsGrave is set for a deletion, a re-creation or a refused update.
	IsGrave bool

	action action
}

// IsUnknown reports whether the objects are hidden in one revision, so that they may not change at all.
func (s Section) IsUnknown() bool { return s.action == unknown }

// Sections returns the parts of the diff, what matters most first.
func (d *Diff) Sections() []Section {
	f := d.fold()
	sections := each(f.blocks, d.section)
	if len(f.routine) > 0 {
		var counts []string
		for _, key := range slices.Sorted(maps.Keys(f.routine)) {
			counts = append(counts, fmt.Sprintf("%s on %d", key, f.routine[key]))
		}
		title := "routine edits: " + screen.Some(counts)
		if f.onlyRoutine > 0 {
			title += fmt.Sprintf("; nothing else changes on %s", screen.Count(f.onlyRoutine, "object"))
		}
		sections = append(sections, Section{Place: "Folded; --full shows them", Title: title, action: ignore})
	}
	return sections
}

func (d *Diff) section(b block) Section {
	first := b.items[0]
	section := Section{IsGrave: b.rank() <= refuse && d.between == nil, action: first.action, Lines: first.compare().hunks(b.edits, d.options.Full)}
	verb := actionStyles[first.action].verb
	if d.between != nil {
		verb = map[action]string{remove: "only in " + d.between[0] + ":", create: "only in " + d.between[1] + ":", update: "differs:", unknown: verb}[first.action]
	}
	var clusters, names []string
	for _, it := range b.items {
		clusters, names = append(clusters, it.clusters...), append(names, it.id.Short())
	}
	slices.Sort(clusters)
	if clusters = slices.Compact(clusters); len(clusters) > 1 {
		section.Place = screen.Count(len(clusters), "cluster") + " (" + screen.Some(clusters) + ")"
	} else {
		section.Place = clusters[0]
	}
	remarks := d.remarks(first.step)
	if b.rank() == update && first.action == refuse {
		remarks = nil // another section gives the cause
	}
	if len(b.items) > 1 {
		section.Place += ": several places"
		section.Title = fmt.Sprintf("%s %d × %s, each like the first%s: %s", verb, len(b.items), first.id.Kind, aside(remarks), screen.Some(names))
		return section
	}
	if owner := d.ownerName(first.object()); owner != "" {
		section.Place += ": " + owner
	}
	if first.schemaEdits > 0 && first.old() != nil && first.after != nil {
		remarks = append(remarks, screen.Count(first.schemaEdits, "edit")+" to its schema; --full shows them")
	} else if first.schemaEdits > 0 {
		remarks = append(remarks, "--full shows it")
	}
	section.Title = verb + " " + d.name(first.id) + aside(remarks)
	return section
}

var signColors = map[byte]color.Attribute{added: color.FgGreen, removed: color.FgRed, '@': color.FgCyan}

// Text returns the sections for a terminal.
func (d *Diff) Text(colored bool) string {
	s, place := &screen.Screen{Colored: colored}, ""
	for _, section := range d.Sections() {
		if section.Place != place {
			if place != "" {
				s.Line()
			}
			place = section.Place
			s.Line(s.Paint("== "+place, color.Bold))
		}
		s.Line(s.Paint("# "+section.Title, actionStyles[section.action].color, color.Bold))
		for _, text := range section.Lines {
			if attribute, isColored := signColors[text[0]]; isColored {
				s.Line(s.Paint(text, attribute))
			} else {
				s.Line(s.Paint(text))
			}
		}
	}
	return s.String()
}
