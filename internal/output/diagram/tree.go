package diagram

import (
	"strings"

	"github.com/fatih/color"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
)

var colors = map[affected.Effect]color.Attribute{affected.Added: color.FgGreen, affected.Changed: color.FgYellow, affected.Removed: color.FgRed}

// Tree draws each owner below the one that applies it.
func (d *Diagram) Tree(colored bool) string {
	var out strings.Builder
	var draw func(nodes []*node, trunk string)
	draw = func(nodes []*node, trunk string) {
		for i, n := range nodes {
			branch, below := "├─ ", "│  "
			if i == len(nodes)-1 {
				branch, below = "└─ ", "   "
			}
			out.WriteString(trunk + branch + n.line(colored) + "\n")
			draw(n.children, trunk+below)
		}
	}
	for _, nodes := range d.clusters() {
		var roots []*node
		for _, n := range nodes {
			if n.parent == nil {
				roots = append(roots, n)
			}
		}
		if len(roots) > 0 {
			out.WriteString(escape.Line(nodes[0].cluster()) + "\n")
			draw(roots, "")
		}
	}
	return out.String()
}

func (n *node) line(colored bool) string {
	text := escape.Line(n.owner.ID.String())
	if n.status != "" {
		text += " [" + string(n.status) + "]"
		if style := color.New(colors[n.status], color.Bold); colored {
			style.EnableColor()
			text = style.Sprint(text)
		}
	}
	var remarks, after []string
	if n.parent != nil && n.parent.cluster() != n.cluster() {
		remarks = append(remarks, "in "+n.cluster())
	}
	for _, id := range dependencies(n.owner) {
		if id.Namespace == n.owner.ID.Namespace {
			id.Namespace = ""
		}
		after = append(after, id.Short())
	}
	if len(after) > 0 {
		remarks = append(remarks, "depends on "+strings.Join(after, ", "))
	}
	if n.owner.Failure != nil {
		remarks = append(remarks, "build fails")
	} else if len(n.owner.Gaps) > 0 {
		remarks = append(remarks, "gap")
	}
	if len(remarks) > 0 {
		text += escape.Line("  (" + strings.Join(remarks, "; ") + ")")
	}
	return text
}
