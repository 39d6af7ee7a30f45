package diagram

import (
	"fmt"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/output/escape"
)

var dotLiteral = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// DOT draws a Graphviz graph. A solid arrow applies an owner, and a dashed one depends on it.
func (d *Diagram) DOT() string {
	var out strings.Builder
	out.WriteString("digraph owners {\n  rankdir=LR\n  node [shape=box]\n")
	for i, nodes := range d.clusters() {
		fmt.Fprintf(&out, "  subgraph cluster_%d {\n    label=\"%s\"\n", i+1, dotText(nodes[0].cluster()))
		for _, n := range nodes {
			style := ""
			if n.status != "" {
				style = fmt.Sprintf(", style=filled, fillcolor=%q", fills[n.status])
			}
			fmt.Fprintf(&out, "    n%d [label=\"%s\\n%s\"%s]\n", n.number, dotText(n.owner.ID.Kind), dotText(n.caption()), style)
		}
		out.WriteString("  }\n")
	}
	for _, n := range d.nodes {
		for _, child := range n.children {
			fmt.Fprintf(&out, "  n%d -> n%d\n", n.number, child.number)
		}
		for _, target := range n.dependsOn {
			fmt.Fprintf(&out, "  n%d -> n%d [style=dashed, label=\"depends on\"]\n", n.number, target.number)
		}
	}
	return out.String() + "}\n"
}

func dotText(text string) string { return dotLiteral.Replace(escape.Line(text)) }
