package locate

import (
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// placeInValues finds the Helm value from which a chart took a field. It asks for one place that has the
// reference's text as a key, or as the value of a key, and prefers a file that the change edits.
func (l *Locator) placeInValues(rev *revision, ref repograph.Ref) (Place, bool) {
	object, field := ref.Object, ref.Field.Keys()
	if ref.Text == "" || len(field) == 0 || object.Owner == nil || object.Owner.Chart == "" {
		return Place{}, false
	}
	rendered, last := renderedAt(manifest.FieldsOf(object.Manifest), field), field[len(field)-1]
	var byKey, byValue []Place
	for _, values := range rev.valuesOf(object.Owner) {
		walk(values.node, func(node *yaml.Node) {
			for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
				switch key, value := node.Content[i], node.Content[i+1]; {
				case key.Value == last && ref.Text == last && (value.Kind != yaml.ScalarNode || rendered == nil || agrees(value, rendered)):
					byKey = append(byKey, values.file.placeOfNode(key))
				case key.Value == last && value.Value == ref.Text:
					byKey = append(byKey, values.file.placeOfNode(value))
				case value.Kind == yaml.ScalarNode && value.Value == ref.Text:
					byValue = append(byValue, values.file.placeOfNode(value))
				}
			}
		})
	}
	for _, places := range [][]Place{byKey, byValue} {
		if edited := slices.DeleteFunc(slices.Clone(places), func(p Place) bool { return !l.change.Touches(p.Path) }); len(edited) > 0 {
			places = edited
		}
		if len(places) == 1 {
			return places[0], true
		}
	}
	return Place{}, false
}

// valuesOf returns the places where a release's values may be written: its owner's spec, and its values files.
func (r *revision) valuesOf(owner *repograph.Owner) []document {
	var found []document
	if doc := r.document(owner.Object); doc != nil && !doc.file.template {
		walk(doc.node, func(node *yaml.Node) {
			if values := resolve(child(node, "values")); values != nil && values.Kind == yaml.ScalarNode {
				for _, root := range doc.file.embedded(values) {
					found = append(found, document{file: doc.file, node: root})
				}
			}
		})
		found = append(found, *doc)
	}
	for _, name := range owner.Inputs {
		if !manifest.HasExtension(name) || path.Base(name) == "Chart.yaml" || strings.Contains(name, "/templates/") || strings.Contains(name, "/crds/") {
			continue
		}
		for _, root := range r.file(name).nodes() {
			if child(root, "apiVersion") == nil {
				found = append(found, document{file: r.file(name), node: root})
			}
		}
	}
	return found
}

// IsWritten reports whether the text of a reference is written in the repository, in the object or in its chart's values.
func (l *Locator) IsWritten(ref repograph.Ref) bool {
	place := l.Find(ref)
	return place.Template == "" && ref.Text != "" && strings.Contains(l.revision(place.Revision).file(place.Path).line(place.Line), ref.Text)
}
