package mention

import (
	"net/url"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	goldtext "github.com/yuin/goldmark/text"
)

var shellLanguages = set("sh bash shell zsh console shell-session shellsession terminal text txt plaintext")

// document is a Markdown file that is being scanned.
type document struct {
	*scanner
	all text
	// prose is the file with its links blanked, since they follow stricter rules than a path in a sentence.
	prose []byte
	// shell serves the whole file, because one code block often sets a variable for the next.
	shell *shell
}

func (s *scanner) markdown() {
	data := withoutLongLines(s.file.content)
	d := document{scanner: s, all: s.file.text(), prose: []byte(s.file.content), shell: s.exampleShell()}
	root := goldmark.DefaultParser().Parse(goldtext.NewReader(data))
	// The walk's only errors are those that the visitor returns.
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			if language := strings.ToLower(string(node.Language(data))); language == "" || shellLanguages[language] {
				d.codeBlock(node)
			}
		case *ast.CodeBlock:
			d.codeBlock(node)
		case *ast.CodeSpan:
			d.codeSpan(node)
		case *ast.Link:
			d.link(node, string(node.Destination), node.Reference == nil)
		case *ast.Image:
			d.link(node, string(node.Destination), node.Reference == nil)
		case *ast.LinkReferenceDefinition:
			d.link(node, string(node.Destination), true)
		}
		return ast.WalkContinue, nil
	})
	s.prose(text{string(d.prose), d.all.at})
}

// withoutLongLines blanks the lines that could keep the parser busy, since its time grows with the square of their length.
func withoutLongLines(content string) []byte {
	const maxLine = 4096
	data := make([]byte, 0, len(content))
	for line := range strings.Lines(content) {
		if len(line) > maxLine {
			line = strings.Repeat(" ", len(line)-1) + "\n"
		}
		data = append(data, line...)
	}
	return data
}

func (d document) codeBlock(block ast.Node) {
	var lines []text
	for i := range block.Lines().Len() {
		line := block.Lines().At(i)
		lines = append(lines, d.all.slice(line.Start, line.Stop))
	}
	d.example(d.shell, concat(lines...))
}

func (d document) codeSpan(span *ast.CodeSpan) {
	var pieces []text
	for child := span.FirstChild(); child != nil; child = child.NextSibling() {
		if piece, ok := child.(*ast.Text); ok {
			pieces = append(pieces, d.all.slice(piece.Segment.Start, piece.Segment.Stop).trimRight("\n"))
		}
	}
	if code := join(pieces, " "); strings.Contains(code.s, " ") {
		d.example(d.shell, code)
	}
}

// link records a destination that is written in the node itself.
func (d document) link(node ast.Node, destination string, inline bool) {
	const maxLabel = 2000
	start := node.Pos()
	if !inline || destination == "" || start < 0 || start >= len(d.all.s) {
		return
	}
	window := d.all.s[start:min(len(d.all.s), start+maxLabel+len(destination))]
	label := max(strings.Index(window, "]"), 0)
	offset := strings.Index(window[label:], destination)
	if offset < 0 {
		return
	}
	from := start + label + offset
	target, _, _ := d.all.slice(from, from+len(destination)).cut("#")
	target, _, _ = target.cut("?")
	if strings.Contains(target.s, ":") {
		from = start // the label of a link to another site names nothing here
	}
	for i := from; i < start+label+offset+len(destination); i++ {
		d.prose[i] = ' '
	}
	dir := dirOf(d.file.path)
	if strings.HasPrefix(target.s, "/") {
		dir, target = made(top), target.from(1)
	}
	if unescaped, err := url.PathUnescape(target.s); err == nil && unescaped != target.s {
		// Its bytes no longer match the file's, so they all point at its start.
		at := target.at[0]
		target = made(unescaped)
		for i := range target.at {
			target.at[i] = at
		}
	}
	d.addPath(pathUse{path: within(dir, target)})
}
