package diagram

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/output/escape"
)

// Mermaid reads a label as HTML and Markdown, so all else is written as an entity.
var mermaidSpecial = regexp.MustCompile(`[^\pL\pN ./()-]`)

// Mermaid draws a flowchart. A solid arrow applies an owner, and a dotted one depends on it.
func (d *Diagram) Mermaid() string {
	var out strings.Builder
	out.WriteString("flowchart LR\n")
	for i, nodes := range d.clusters() {
		fmt.Fprintf(&out, "  subgraph c%d[\"%s\"]\n", i+1, mermaidText(nodes[0].cluster()))
		for _, n := range nodes {
			fmt.Fprintf(&out, "    n%d[\"%s<br>%s\"]\n", n.number, mermaidText(n.owner.ID.Kind), mermaidText(n.caption()))
		}
		out.WriteString("  end\n")
	}
	for _, n := range d.nodes {
		for _, child := range n.children {
			fmt.Fprintf(&out, "  n%d --> n%d\n", n.number, child.number)
		}
		for _, target := range n.dependsOn {
			fmt.Fprintf(&out, "  n%d -. depends on .-> n%d\n", n.number, target.number)
		}
		if n.status != "" {
			fmt.Fprintf(&out, "  style n%d fill:%s,color:#000\n", n.number, fills[n.status])
		}
	}
	return out.String()
}

func mermaidText(text string) string {
	return mermaidSpecial.ReplaceAllStringFunc(escape.Line(text), func(special string) string {
		return fmt.Sprintf("#%d;", []rune(special)[0])
	})
}
