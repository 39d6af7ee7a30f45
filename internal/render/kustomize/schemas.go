package kustomize

import (
	"bytes"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// The schemas of CRDs are most of the text that many builds read, and kustomize changes them only where a patch
// asks for it. So each is parsed once, and a short token goes through kustomize in its place.
const (
	schemaKey     = "openAPIV3Schema"
	standInPrefix = "gitopsvet-schema-"
)

var (
	separator   = regexp.MustCompile(`(?m)^---[ \t]*(#.*)?\r?\n`)
	crdKind     = regexp.MustCompile(`(?m)^kind: CustomResourceDefinition\r?$`)
	schemaToken = regexp.MustCompile(`"` + standInPrefix + `\w+"`)
	// slimmed has each file without its schemas, by its digest. setAside has the JSON of each schema, by its token.
	slimmed, setAside sync.Map
)

// setSchemasAside swaps the files that hold CRDs for slim ones, unless something in the build may reach into a schema.
func (p *plan) setSchemasAside() {
	var holders []string
	for _, file := range p.resources {
		if data, _ := p.files.ReadFile(file); bytes.Contains(data, []byte(schemaKey)) { // it has been read
			holders = append(holders, file)
		}
	}
	if len(holders) == 0 || slices.ContainsFunc(p.layers, p.mayEditSchemas) {
		return
	}
	for _, file := range holders {
		data, _ := p.files.ReadFile(file)
		slim, _ := slimmed.LoadOrStore(tree.Digest(data), sync.OnceValue(func() []byte { return withoutSchemas(data) }))
		p.files.written[file] = slim.(func() []byte)()
	}
}

func (p *plan) mayEditSchemas(l *layer) bool {
	texts := []string{string(l.encode())}
	for _, patch := range slices.Concat(l.Patches, l.PatchesJson6902) {
		text, _ := p.files.ReadFile(path.Join(l.dir, patch.Path)) // an inline patch has no file
		texts = append(texts, string(text))
	}
	isOpaque := len(l.Transformers)+len(l.Replacements)+len(l.Configurations)+len(l.Vars)+len(l.PatchesStrategicMerge) > 0
	return isOpaque || slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, schemaKey) })
}

// withoutSchemas keeps the number of lines, for kustomize's errors.
func withoutSchemas(data []byte) []byte {
	var out strings.Builder
	text := string(data)
	for start, ends := 0, append(separator.FindAllStringIndex(text, -1), []int{len(text), len(text)}); len(ends) > 0; ends = ends[1:] {
		document := text[start:ends[0][1]]
		if start = ends[0][1]; !crdKind.MatchString(document) {
			out.WriteString(document)
			continue
		}
		for lines := slices.Collect(strings.Lines(document)); len(lines) > 0; lines = lines[1:] {
			line, length := lines[0], 0
			if strings.TrimSpace(line) == schemaKey+":" && indent(line) <= len("      ") {
				for length+1 < len(lines) && (strings.TrimSpace(lines[length+1]) == "" || indent(lines[length+1]) > indent(line)) {
					length++
				}
			}
			if token := tokenFor(strings.Join(lines[1:1+length], "")); token != "" {
				line, lines = strings.TrimRight(line, " \r\n")+" "+token+strings.Repeat("\n", length+1), lines[length:]
			}
			out.WriteString(line)
		}
	}
	return []byte(out.String())
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// tokenFor sets a schema aside. It returns "" for one that kustomize would not pass through as it is.
func tokenFor(schema string) string {
	if schema == "" {
		return ""
	}
	nodes, syntaxErr := manifest.Nodes([]byte(schema))
	if syntaxErr != nil || len(nodes) != 1 || hasFoldedScalar(nodes[0]) || hasAnchor(nodes[0]) || manifest.RepeatedKey(nodes[0]) != nil {
		return ""
	}
	value, err := manifest.Value(nodes[0])
	encoded, jsonErr := json.Marshal(value)
	if err != nil || jsonErr != nil {
		return ""
	}
	token := standInPrefix + tree.Digest(encoded)
	setAside.Store(`"`+token+`"`, encoded)
	return token
}

func hasAnchor(node *yaml.Node) bool {
	return node.Anchor != "" || slices.ContainsFunc(node.Content, hasAnchor)
}

func restoreSchemas(m *repograph.Manifest) {
	if m.Kind != repograph.CRD.Kind {
		return
	}
	m.JSON = schemaToken.ReplaceAllFunc(m.JSON, func(token []byte) []byte {
		if schema, isKnown := setAside.Load(string(token)); isKnown {
			return schema.([]byte)
		}
		return token
	})
}
