package mention

import (
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// yamlFile is parsed YAML whose scalars can be found again in the file.
type yamlFile struct {
	all   text
	lines []int
	// documents ends before the first one that does not parse.
	documents []*yaml.Node
}

func parseYAML(file source) yamlFile {
	y := yamlFile{all: file.text(), lines: []int{0}}
	for line := range strings.Lines(file.content) {
		y.lines = append(y.lines, y.lines[len(y.lines)-1]+len(line))
	}
	y.documents = documents(file.content)
	return y
}

func documents(content string) []*yaml.Node {
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(content)); ; {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return roots
		}
		roots = append(roots, document.Content...)
	}
}

func (y yamlFile) root() *yaml.Node {
	if len(y.documents) == 0 {
		return nil
	}
	return y.documents[len(y.documents)-1]
}

func (y yamlFile) offset(node *yaml.Node) int {
	offset := y.lines[min(node.Line, len(y.lines))-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(y.all.s[offset:])
		offset += size
	}
	return offset
}

var scalarHeader = regexp.MustCompile(`^([&!]\S*\s+)*([|>].*\n)?`)

// text returns a scalar's value. Quoting and folding only drop bytes or change blanks, so each other
// byte is the next of its kind in the file.
func (y yamlFile) text(node *yaml.Node) text {
	if node = resolve(node); node == nil || node.Kind != yaml.ScalarNode {
		return text{}
	}
	const maxSkipped, maxColumn = 4, 2000
	if node.Column > maxColumn {
		return made(node.Value)
	}
	t, next := made(node.Value), y.offset(node)
	next += len(scalarHeader.FindString(y.all.s[next:]))
	for i := range len(t.s) {
		for at, skipped := next, 0; at < len(y.all.s) && skipped < maxSkipped; at++ {
			if y.all.s[at] == t.s[i] {
				t.at[i], next = y.all.at[at], at+1
				break
			}
			if isBlank(t.s[i]) {
				break
			}
			if !isBlank(y.all.s[at]) {
				skipped++
			}
		}
	}
	return t
}

func isBlank(b byte) bool { return strings.IndexByte(blanks, b) >= 0 }

func resolve(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// entries yields a mapping's keys and values.
func entries(node *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		if node = resolve(node); node == nil || node.Kind != yaml.MappingNode {
			return
		}
		for pair := range slices.Chunk(node.Content, 2) {
			if !yield(pair[0].Value, resolve(pair[1])) {
				return
			}
		}
	}
}

// field follows keys down from a mapping, or gives nil.
func field(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		var found *yaml.Node
		for name, child := range entries(node) {
			if name == key {
				found = child
			}
		}
		node = found
	}
	return node
}

func stringOf(node *yaml.Node) string {
	if node == nil {
		return ""
	}
	return node.Value
}

// items returns a list's items, or anything else as a list of one.
func items(node *yaml.Node) []*yaml.Node {
	switch node = resolve(node); {
	case node == nil:
		return nil
	case node.Kind == yaml.SequenceNode:
		return node.Content
	}
	return []*yaml.Node{node}
}

// walk visits each node where it is written, so it follows no alias. It descends while visit says so.
func walk(node *yaml.Node, visit func(*yaml.Node) bool) {
	if node != nil && visit(node) {
		for _, child := range node.Content {
			walk(child, visit)
		}
	}
}

// declaredOwners returns the Kustomizations, HelmReleases and Applications that some YAML spells out.
func declaredOwners(content string) []repograph.ID {
	if !slices.ContainsFunc(ownerKinds, func(kind repograph.GroupKind) bool { return strings.Contains(content, kind.Group) }) {
		return nil
	}
	var ids []repograph.ID
	for _, document := range documents(content) {
		walk(document, func(node *yaml.Node) bool {
			kind := repograph.GroupKind{Group: path.Dir(stringOf(field(node, "apiVersion"))), Kind: stringOf(field(node, "kind"))}
			if name := stringOf(field(node, "metadata", "name")); name != "" && slices.Contains(ownerKinds, kind) {
				ids = append(ids, kind.Named("", stringOf(field(node, "metadata", "namespace")), name))
			}
			return true
		})
	}
	return ids
}

// disabledEntry matches an item that is commented out of a list.
var disabledEntry = regexp.MustCompile(`^\s*-\s+(path:\s*)?\S+\s*(#.*)?$`)

// yamlComments records the comments of a YAML file, and those of the scripts in its block scalars.
func (s *scanner) yamlComments() {
	var quoted [][2]int
	parsed, isList := false, strings.HasPrefix(path.Base(s.file.path), "kustomization.")
	next := 0
	for line := range strings.Lines(s.file.content) {
		start := next
		next += len(line)
		for i := range len(line) {
			if line[i] != '#' || i > 0 && !isBlank(line[i-1]) {
				continue
			}
			if strings.ContainsAny(line[:i], `"'`) {
				if !parsed {
					quoted, parsed = parseYAML(s.file).quotedRanges(), true
				}
				if _, inside := slices.BinarySearchFunc(quoted, start+i, compareRange); inside {
					continue
				}
			}
			if comment := line[i+1:]; !isList || !disabledEntry.MatchString(comment) {
				s.comment(written(strings.TrimSuffix(comment, "\n"), s.file.start+position(start+i+1)))
			}
			break
		}
	}
}

func compareRange(r [2]int, offset int) int {
	switch {
	case r[1] <= offset:
		return -1
	case r[0] > offset:
		return 1
	}
	return 0
}

// quotedRanges returns, in order, the offsets of the quoted scalars that hold a #.
func (y yamlFile) quotedRanges() [][2]int {
	var ranges [][2]int
	for _, document := range y.documents {
		walk(document, func(node *yaml.Node) bool {
			if node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 && strings.Contains(node.Value, "#") {
				if end := slices.Max(y.text(node).at); end != 0 {
					ranges = append(ranges, [2]int{y.offset(node), int(end-y.all.at[0]) + 1})
				}
			}
			return true
		})
	}
	return ranges
}

// otherScalars records the paths in the values that no shell has read.
func (s *scanner) otherScalars(y yamlFile, read map[*yaml.Node]bool) {
	walk(y.root(), func(node *yaml.Node) bool {
		if node.Kind == yaml.ScalarNode && !read[node] && strings.Contains(node.Value, "/") {
			s.prose(withoutTemplates(y.text(node)))
		}
		return !read[node]
	})
}
