package locate

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// patch is one document of a kustomize patch: a partial object, or a list of JSON operations.
type patch struct {
	file         *file
	body, target *yaml.Node
}

// patchesOf returns the patches in an owner's kustomization files and in its own manifest.
func (r *revision) patchesOf(owner *repograph.Owner) []patch {
	if owner == nil {
		return nil
	}
	return remember(r.patches, owner, func() (patches []patch) {
		for _, f := range r.kustomizations(owner) {
			patches = append(patches, r.listedPatches(f, f.nodes()[0])...)
		}
		if doc := r.document(owner.Object); doc != nil {
			walk(doc.node, func(node *yaml.Node) { patches = append(patches, r.listedPatches(doc.file, node)...) })
		}
		return patches
	})
}

func patchEntries(mapping *yaml.Node) []*yaml.Node {
	return slices.Concat(items(child(mapping, "patchesStrategicMerge")), items(child(mapping, "patches")), items(child(mapping, "patchesJson6902")))
}

func (r *revision) listedPatches(f *file, mapping *yaml.Node) []patch {
	var patches []patch
	for _, item := range patchEntries(mapping) {
		source, bodies := f, []*yaml.Node(nil)
		if inline := resolve(child(item, "patch")); inline != nil {
			bodies = f.embedded(inline)
		} else if name := scalar(item, "path") + scalar(item); name != "" {
			source = r.file(path.Join(path.Dir(f.path), name))
			bodies = source.nodes()
		}
		for _, body := range bodies {
			patches = append(patches, patch{source, body, child(item, "target")})
		}
	}
	return patches
}

// selects reports whether the patch may apply to an object, under its written or its final name.
func (p patch) selects(object *repograph.Object, doc *document) bool {
	if p.target == nil {
		name := scalar(p.body, "metadata", "name")
		return scalar(p.body, "kind") == object.ID.Kind && (name == doc.name || name == object.ID.Name)
	}
	matches := func(key string, values ...string) bool {
		written := scalar(p.target, key)
		if written == "" || slices.Contains(values, written) {
			return true
		}
		if regexp.QuoteMeta(written) == written {
			return false
		}
		pattern, err := regexp.Compile("^(?:" + written + ")$")
		return err == nil && slices.ContainsFunc(values, pattern.MatchString)
	}
	return matches("kind", object.ID.Kind) && matches("name", doc.name, object.ID.Name)
}

// sets finds where the patch gives a field its rendered value.
func (p patch) sets(field []string, rendered any) (reach, bool) {
	if p.body.Kind == yaml.MappingNode {
		found := follow(p.body, field, rendered)
		return found, found.agrees
	}
	for _, operation := range items(p.body) {
		key, value := entry(operation, "value")
		pointer := strings.Split(strings.TrimPrefix(scalar(operation, "path"), "/"), "/")
		shared := min(len(pointer), len(field))
		if value == nil || !slices.EqualFunc(pointer[:shared], field[:shared], sameStep) {
			continue
		}
		if len(pointer) > len(field) {
			return reach{key: key, value: value}, true
		}
		if found := follow(value, field[shared:], renderedAt(rendered, field[:shared])); found.agrees {
			return found, true
		}
	}
	return reach{}, false
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func sameStep(pointer, step string) bool {
	return pointer == "-" || pointerEscapes.Replace(pointer) == step
}

// findPatch returns the last patch that sets a field of an object.
func (r *revision) findPatch(object *repograph.Object, doc *document, field []string, rendered any) (patch, reach, bool) {
	for _, p := range slices.Backward(r.patchesOf(object.Owner)) {
		if !p.selects(object, doc) {
			continue
		}
		if found, ok := p.sets(field, rendered); ok {
			return p, found, true
		}
	}
	return patch{}, reach{}, false
}

// searchPatches finds a text that a patch brings into an object.
func (r *revision) searchPatches(object *repograph.Object, doc *document, text string) (Place, bool) {
	if text == "" {
		return Place{}, false
	}
	for _, p := range r.patchesOf(object.Owner) {
		if place, ok := p.file.searchNode(text, p.body); ok && p.selects(object, doc) {
			return place, true
		}
	}
	return Place{}, false
}

// findImageOverride finds the entry of images, in a kustomization file or in the owner, that
// gives a container its tag or digest.
func (r *revision) findImageOverride(object *repograph.Object, field []string, rendered any) (Place, bool) {
	image, _ := renderedAt(rendered, field).(string)
	if field[len(field)-1] != "image" || object.Owner == nil {
		return Place{}, false
	}
	var lists []document
	if owner := r.document(object.Owner.Object); owner != nil {
		lists = append(lists, document{file: owner.file, node: child(owner.node, "spec")})
	}
	for _, f := range r.kustomizations(object.Owner) {
		lists = append(lists, document{file: f, node: f.nodes()[0]})
	}
	for _, list := range lists {
		for _, item := range items(child(list.node, "images")) {
			version := cmp.Or(child(item, "digest"), child(item, "newTag"))
			if version != nil && strings.HasPrefix(image, cmp.Or(scalar(item, "newName"), scalar(item, "name"))) && strings.HasSuffix(image, scalar(version)) {
				return list.file.placeOfNode(version), true
			}
		}
	}
	return Place{}, false
}

// Overrides returns the patches and settings that change an object on the way from its file to the cluster.
func (l *Locator) Overrides(object *repograph.Object) []repograph.Evidence {
	rev := l.revision(object.Revision)
	doc := rev.document(object)
	if object.Owner == nil {
		return nil
	}
	var found []repograph.Evidence
	for _, p := range rev.patchesOf(object.Owner) {
		if p.selects(object, cmp.Or(doc, &document{name: object.ID.Name})) {
			place := p.file.placeOfNode(p.body)
			found = append(found, repograph.Evidence{Message: "a patch", At: repograph.Ref{Revision: rev.name, Path: place.Path, Line: place.Line}})
		}
	}
	if doc != nil {
		found = append(found, l.Rewrites(object)...)
	}
	return found
}
