package locate

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// placeInText finds a field that goes on into a string which holds YAML, as Helm values often do.
// For a generated ConfigMap, the string is a file.
func (r *revision) placeInText(doc *document, field []string, rendered any) (Place, bool) {
	outer := slices.IndexFunc(field, func(key string) bool {
		rendered = repograph.Step{Key: key}.ValueIn(rendered)
		_, isText := rendered.(string)
		return isText
	}) + 1
	if outer == 0 || outer == len(field) {
		return Place{}, false
	}
	search := func(f *file, roots []*yaml.Node) (Place, bool) {
		for _, root := range roots {
			if found := follow(root, field[outer:], nil); found.complete && found.key != nil {
				return f.placeOfNode(found.key), true
			}
		}
		return Place{}, false
	}
	if doc.generated && doc.kind == "ConfigMap" {
		for _, name := range generatorFiles(doc.file, doc.node) {
			if place, ok := search(r.file(name), r.file(name).nodes()); ok {
				return place, true
			}
		}
	}
	if text := follow(doc.node, field[:outer], nil); text.complete && text.value.Kind == yaml.ScalarNode {
		return search(doc.file, doc.file.embedded(text.value))
	}
	return Place{}, false
}
