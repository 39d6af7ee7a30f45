package diff

import "strings"

// YAML returns a document as a diff prints it, so that the hunks of a full diff apply to it.
// Nothing in it acts on a terminal or a CI runner.
func YAML(document map[string]any) string {
	var p printer
	p.mapping(nil, 0, document, document)
	var out strings.Builder
	for _, l := range p.lines {
		out.WriteString(l.indented(0))
		out.WriteByte('\n')
	}
	return out.String()
}
