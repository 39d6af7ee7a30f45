package fix

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
)

// AddItem adds an item, in YAML's flow style, to the list at some keys below the mapping that starts at a place.
// It creates what is missing on the way. The place is empty for the file's first document.
func AddItem(content []byte, at check.Span, keys []string, item string) ([]byte, error) {
	documents, syntaxErr := manifest.Nodes(content)
	if syntaxErr != nil || len(documents) == 0 {
		return nil, errNotYAML
	}
	node := documents[0]
	if at.Line > 0 {
		if node, _ = findMapping(&yaml.Node{Kind: yaml.SequenceNode, Content: documents}, at); node == nil {
			return nil, errMoved
		}
	}
	for ; len(keys) > 0 && node.Kind == yaml.MappingNode; keys = keys[1:] {
		i := slices.IndexFunc(node.Content, func(key *yaml.Node) bool { return key.Value == keys[0] })
		if i < 0 || i%2 == 1 {
			break
		}
		node = node.Content[i+1]
	}
	if wantsList := len(keys) == 0; node.Kind != yaml.SequenceNode && wantsList || node.Kind != yaml.MappingNode && !wantsList {
		return nil, errEntangled
	}
	return []byte(editor{source: source(content)}.insertFirst(node, keys, item)), nil
}

// insertFirst puts an item at the start of a list, or a new key with such a list at the start of a mapping.
func (e editor) insertFirst(node *yaml.Node, keys []string, item string) source {
	start := e.start(node)
	if node.Style&yaml.FlowStyle != 0 {
		for i, key := range slices.Backward(keys) {
			if i == len(keys)-1 {
				item = key + ": [" + item + "]"
			} else {
				item = key + ": {" + item + "}"
			}
		}
		if len(node.Content) > 0 {
			item += ", "
		}
		return e.splice(start+1, start+1, item)
	}
	margin, lines := strings.Repeat(" ", node.Column-1), ""
	for depth, key := range keys {
		lines += key + ":" + e.newline(start) + margin + strings.Repeat("  ", depth+1)
	}
	return e.splice(start, start, lines+"- "+item+e.newline(start)+margin)
}

// AnnotationValue returns what an annotation must become so that it also holds a guard.
func AnnotationValue(key, old, added string) string {
	if key == syncOptions {
		return mergeOptions(old, added)
	}
	return added
}
