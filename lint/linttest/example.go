package linttest

import (
	"errors"
	"maps"
	"regexp"
	"strings"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const unnamedFile = "clusters/prod/example.yaml"

var (
	sections    = regexp.MustCompile(`(?s)\n## Wrong\n(.*)\n## Right\n(.*)\n## When to ignore\n\s*\S`)
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	fileName    = regexp.MustCompile(`^ ?(?:#|<!--) (\S*[./]\S*\w|\w+file)(?: -->)?\n`)
)

// parseExamples makes a case of each of the sections Wrong and Right.
func parseExamples(rule *lint.Analyzer) (map[string]*testCase, error) {
	found := sections.FindStringSubmatch(strings.ReplaceAll(rule.Doc, "\r\n", "\n"))
	if found == nil {
		return nil, errors.New("it needs the sections Wrong, Right and When to ignore, in that order")
	}
	engine := repograph.Flux
	for _, block := range fencedBlock.FindAllString(found[1]+"\n"+found[2], -1) {
		if strings.Contains(block, "argoproj.io") {
			engine = repograph.ArgoCD
		}
	}
	wrong, right := newCase(), newCase()
	if err := wrong.addRoot(engine); err != nil {
		return nil, err
	}
	wrong.proofs, right.proofs = proofsIn(found[1]), proofsIn(found[1])
	wrongHasFiles := wrong.addBlocks(found[1])
	right.base, right.head = maps.Clone(wrong.base), maps.Clone(wrong.head)
	if !right.addBlocks(found[2]) || !wrongHasFiles {
		return nil, errors.New("both Wrong and Right need a fenced block that is a file")
	}
	wrong.wants, right.nevers = []pattern{{rule: rule.Name}}, []pattern{{rule: rule.Name}}
	return map[string]*testCase{"doc-wrong": wrong, "doc-right": right}, nil
}

// addBlocks writes the files of a section over the case's own, and reports whether there are any.
func (c *testCase) addBlocks(section string) bool {
	written := map[string]bool{}
	for _, block := range fencedBlock.FindAllStringSubmatch(section, -1) {
		language, text, path := block[1], block[2], unnamedFile
		if name := fileName.FindStringSubmatch(text); name != nil {
			path, text = name[1], text[len(name[0]):]
		} else if language != "yaml" && language != "diff" {
			continue
		}
		if !written[path] {
			delete(c.base, path)
			delete(c.head, path)
		}
		written[path] = true
		before, after := text, text
		if language == "diff" {
			before, after = side(text, '+'), side(text, '-')
		}
		appendDocument(c.base, path, before)
		appendDocument(c.head, path, after)
	}
	return len(written) > 0
}

// side returns a diff without the lines that carry one mark.
func side(diff string, without byte) string {
	var text strings.Builder
	for line := range strings.Lines(diff) {
		if line == "\n" {
			text.WriteString(line)
		} else if line[0] != without {
			text.WriteString(line[1:])
		}
	}
	return text.String()
}

func appendDocument(tree files, path, text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	if tree[path] != "" {
		text = tree[path] + "---\n" + text
	}
	tree[path] = text
}
