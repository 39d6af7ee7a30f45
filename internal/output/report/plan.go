package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/fatih/color"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/output/diff"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Plan is what merging a change does to each cluster. It can be written as a list of steps, or as a diff.
type Plan struct {
	diff *diff.Diff
	gaps func() []affected.Gap
}

// PlanOptions choose what a plan shows. The zero value shows everything, with routine edits folded.
type PlanOptions struct {
	// Full folds nothing.
	Full bool
	// Ignore holds more fields whose edits are folded, such as metadata.labels[example.com/build].
	Ignore []string
	// Cluster, if set, keeps only the objects of one cluster.
	Cluster string
	// Owner, if set, keeps only the owners that it accepts and all that is below them.
	Owner func(repograph.ID) bool
	// Between, if set, names two clusters of head, which are compared in place of the two revisions.
	Between [2]string
}

// NewPlan works out the plan of a change, with these options.
func (o PlanOptions) NewPlan(change *repograph.Change) *Plan {
	options := diff.Options{Full: o.Full, Ignore: o.Ignore, Cluster: o.Cluster, Owner: o.Owner}
	p := &Plan{}
	if o.Between[0] != "" {
		p.diff = diff.Between(change.Head, o.Between[0], o.Between[1], options)
	} else {
		p.diff = diff.New(change, options)
	}
	p.gaps = sync.OnceValue(p.diff.Gaps)
	return p
}

type jsonPlan struct {
	Version int `json:"version"`
	diff.Records
	Gaps []jsonGap `json:"gaps"`
}

// Write writes the plan as Text, Markdown or JSON.
func (p *Plan) Write(w io.Writer, format Format, options Options) error {
	switch format {
	case Text:
		return emit(w, p.text(options.Color))
	case Markdown:
		return emit(w, p.markdown())
	case JSON:
		return emitJSON(w, jsonPlan{jsonVersion, p.diff.Records(false), each(p.gaps(), newJSONGap)})
	default:
		return fmt.Errorf("a plan has no format %q: use text, markdown or json", format)
	}
}

// WriteDiff writes the plan as a unified diff of the rendered objects, in Text, Markdown or JSON.
func (p *Plan) WriteDiff(w io.Writer, format Format, options Options) error {
	switch format {
	case Text:
		s := newScreen(options.Color)
		if !p.diff.Empty() {
			s.Line(p.diff.Text(options.Color))
		}
		s.notChecked(partsInGaps(p.gaps()), "")
		s.Line(s.Paint("Diff:", color.Bold), " ", s.Paint(p.tally()), ".")
		return emit(w, s.String())
	case Markdown:
		opening, ending := "## gitopsvet diff: "+prose(p.tally())+"\n", notCheckedSection(partsInGaps(p.gaps()), "")
		return emit(w, opening+p.markdownDiff(options.room()-len(opening)-len(ending))+ending)
	case JSON:
		return emitJSON(w, jsonPlan{jsonVersion, p.diff.Records(true), each(p.gaps(), newJSONGap)})
	default:
		return fmt.Errorf("a diff has no format %q: use text, markdown or json", format)
	}
}

func (p *Plan) tally() string {
	if p.diff.Empty() && len(touchedGaps(p.gaps())) > 0 {
		return "no changes in what could be rendered"
	}
	return p.diff.Tally()
}

func clusterTitle(clusters []string) string {
	if len(clusters) == 1 {
		return "In cluster " + clusters[0] + ":"
	}
	return "In each of " + strings.Join(clusters, ", ") + ":"
}

func (p *Plan) text(colored bool) string {
	s := newScreen(colored)
	for _, plan := range p.diff.Plan(colored) {
		s.Line(s.Paint(clusterTitle(plan.Clusters), color.Bold))
		for line := range strings.Lines(plan.Text) {
			s.Line("  ", strings.TrimSuffix(line, "\n"))
		}
		s.Line()
	}
	s.notChecked(partsInGaps(p.gaps()), "")
	s.Line(s.Paint("Plan:", color.Bold), " ", p.tally(), ".")
	return s.String()
}

func (p *Plan) markdown() string {
	page := "## gitopsvet plan: " + p.tally() + "\n"
	var lines []string
	for _, plan := range p.diff.Plan(false) {
		lines = append(lines, "# "+escape.Line(clusterTitle(plan.Clusters))+"\n")
		lines = slices.AppendSeq(lines, strings.Lines(plan.Text))
	}
	if len(lines) > 0 {
		lines = each(lines, func(line string) string { return screen.Clip(strings.TrimSuffix(line, "\n"), maxSentence) + "\n" })
		page += "\n" + escape.Fence("diff", fit(lines, maxMarkdown-2*maxFolded, "# and %d more lines; gitopsvet plan shows them all\n"))
	}
	return page + notCheckedSection(partsInGaps(p.gaps()), "")
}
