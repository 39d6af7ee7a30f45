package locate

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Written returns the identity that an object has in its file. Where the file is not found, or a
// variable stands in it, that part is the final one.
func (l *Locator) Written(object *repograph.Object) repograph.ID {
	id, doc := object.ID, l.revision(object.Revision).document(object)
	if doc == nil || object.Owner == nil {
		return id
	}
	if doc.name != "" && !hasPlaceholder(doc.name) {
		id.Name = doc.name
	}
	if id.Namespace != "" && !hasPlaceholder(doc.namespace) {
		id.Namespace = doc.namespace
	}
	return id
}

// Rewrites returns the settings that turn an object's written identity into its final one.
func (l *Locator) Rewrites(object *repograph.Object) []repograph.Evidence {
	rev, written := l.revision(object.Revision), l.Written(object)
	var why []repograph.Evidence
	if written.Name != object.ID.Name {
		why = append(why, rev.changer(object, rev.document(object), "name", "this renames it to "+object.ID.Name)...)
	}
	if written.Namespace != object.ID.Namespace {
		why = append(why, rev.changer(object, rev.document(object), "namespace", "this puts it in namespace "+object.ID.Namespace)...)
	}
	return why
}

// changer finds the setting that gives an object its name or its namespace, outermost first.
func (r *revision) changer(object *repograph.Object, doc *document, key, message string) []repograph.Evidence {
	at := func(f *file, node *yaml.Node) []repograph.Evidence {
		place := f.placeOfNode(node)
		return []repograph.Evidence{{Message: message, At: repograph.Ref{Revision: r.name, Path: f.path, Line: place.Line, Column: place.Column}}}
	}
	fields, fits := []string{"targetNamespace", "namespace"}, func(value string) bool { return value == object.ID.Namespace }
	if key == "name" {
		fields, fits = []string{"namePrefix", "nameSuffix"}, func(value string) bool { return value != "" && strings.Contains(object.ID.Name, value) }
	}
	spec := manifest.FieldsOf(object.Owner.Object.Manifest)
	for _, section := range []repograph.Path{"spec", "spec.source.kustomize"} {
		for _, field := range fields {
			if value, _ := section.Key(field).ValueIn(spec).(string); fits(value) {
				return []repograph.Evidence{{Message: message, At: object.Owner.Object.At(section.Key(field))}}
			}
		}
	}
	if p, found, ok := r.findPatch(object, doc, []string{"metadata", key}, manifest.FieldsOf(object.Manifest)); ok {
		return at(p.file, found.value)
	}
	var nearest []repograph.Evidence
	shared := -1
	for _, f := range r.kustomizations(object.Owner) {
		for _, field := range fields {
			if length := commonPrefix(f.path, doc.file.path); fits(scalar(f.nodes()[0], field)) && length > shared {
				nearest, shared = at(f, child(f.nodes()[0], field)), length
			}
		}
	}
	if nearest == nil && doc.generated && key == "name" {
		return at(doc.file, cmp.Or(child(doc.node, "name"), doc.node))
	}
	return nearest
}

func commonPrefix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
