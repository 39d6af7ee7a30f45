package split

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/output/fix"
	"github.com/gitopsvet/gitopsvet/internal/output/locate"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// place is a document in a file.
type place struct {
	path string
	at   fix.Document
}

// way is an edit of a file that may bring about an edit of a rendered object.
type way struct {
	place
	edit manifest.FieldEdit
}

// wayFinder lists the ways to edit the objects of one revision.
type wayFinder struct {
	controllers controller.All
	graph       *repograph.Graph
	files       *tree.Tree
	locator     *locate.Locator
}

func newWayFinder(controllers controller.All, graph *repograph.Graph, files *tree.Tree) *wayFinder {
	return &wayFinder{controllers, graph, files, locate.New(&repograph.Change{Base: graph, Head: graph}, files, files)}
}

// ways returns the ways to make an edit, the plainest first: in the object's own manifest, as a patch in
// the kustomization file of its owner, and as a patch in the manifest of its owner.
func (f *wayFinder) ways(object *repograph.Object, edit manifest.FieldEdit) []way {
	ways := f.directWays(object, edit)
	adviser, hasAdviser := f.adviserOf(object.Owner)
	if !hasAdviser {
		return ways
	}
	for _, patch := range f.patches(object, edit) {
		if ownerEdit, canPatch := adviser.AddPatch(object.Owner, patch); canPatch && object.Owner.Parent() != nil {
			ways = append(ways, f.directWays(object.Owner.Object, ownerEdit)...)
		}
	}
	return ways
}

func (f *wayFinder) adviserOf(owner *repograph.Owner) (controller.Adviser, bool) {
	if owner == nil {
		return nil, false
	}
	adviser, found := f.controllers.For(owner.ID.GroupKind()).(controller.Adviser)
	return adviser, found
}

// directWays returns the ways that leave the manifest of the object's owner alone, unless that is the object's template.
func (f *wayFinder) directWays(object *repograph.Object, edit manifest.FieldEdit) []way {
	var ways []way
	if own, found := f.ownPlace(object); found {
		text, isText := edit.Value.(string)
		if adviser, hasAdviser := f.adviserOf(object.Owner); hasAdviser && isText && edit.Operation == manifest.Set {
			for _, spelling := range adviser.Spellings(object, text) {
				ways = append(ways, way{own, manifest.FieldEdit{Field: edit.Field, Value: spelling}})
			}
		}
		ways = append(ways, way{own, edit})
	}
	if object.Owner == nil || len(object.Owner.Paths) != 1 {
		return ways
	}
	if file, _ := kustomize.File(tree.NewView(f.files, nil), object.Owner.Paths[0]); slices.Contains(object.Owner.Inputs, file) {
		for _, patch := range f.patches(object, edit) {
			ways = append(ways, way{place{path: file}, manifest.FieldEdit{Operation: manifest.Append, Field: "patches", Value: patch}})
		}
	}
	return ways
}

// ownPlace returns the document that an object is made from, if an edit there would reach the cluster.
func (f *wayFinder) ownPlace(object *repograph.Object) (place, bool) {
	start, inTemplate, found := f.locator.Document(object)
	file, isInTree := f.files.File(start.Path)
	if !found || !isInTree || file.Symlink || object.Owner != nil && object.Owner.WaitsForVersion {
		return place{}, false
	}
	return place{start.Path, fix.Document{Line: start.Line, Column: start.Column, InTemplate: inTemplate}}, true
}

// patches returns entries for a list of kustomize patches that make an edit. The second has no name in its target,
// for an object whose name is still a variable when the patches run.
func (f *wayFinder) patches(object *repograph.Object, edit manifest.FieldEdit) []manifest.Fields {
	name := f.locator.Written(object).Name
	body := patchBody(object.Manifest, name, edit)
	pattern := strings.ReplaceAll(regexp.QuoteMeta(name), `\.`, ".")
	return []manifest.Fields{
		{"target": manifest.Fields{"kind": object.ID.Kind, "name": pattern}, "patch": body},
		{"target": manifest.Fields{"kind": object.ID.Kind}, "patch": body},
	}
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// patchBody returns a merge patch, or a JSON patch where the edit is in a list, since a merge would replace that whole.
func patchBody(m *repograph.Manifest, name string, edit manifest.FieldEdit) string {
	fields := manifest.FieldsOf(m)
	merge := manifest.Fields{"apiVersion": m.APIVersion, "kind": m.Kind, "metadata": manifest.Fields{"name": name}}
	steps := edit.Field.Steps()
	items, isList := edit.Field.ValueIn(fields).([]any)
	pointer := func(steps []repograph.Step) (pointer string) {
		for _, step := range steps {
			pointer += "/" + pointerEscapes.Replace(step.Key)
		}
		return pointer
	}
	var body any = merge
	switch {
	case edit.Operation == manifest.Omit:
		merge["$patch"] = "delete"
	case isList && edit.Operation == manifest.Append:
		body = []manifest.Fields{{"op": "add", "path": pointer(steps) + "/-", "value": edit.Value}}
	case isList && edit.Operation == manifest.Drop:
		field := edit.Field
		if len(items) > 1 {
			field = field.Index(slices.Index(items, edit.Value))
		}
		body = []manifest.Fields{{"op": "remove", "path": pointer(field.Steps())}}
	case slices.ContainsFunc(steps, func(step repograph.Step) bool { return step.IsItem }):
		// It adds the first field on the way that the object lacks.
		depth := 1
		for depth < len(steps) && repograph.Path("").Append(steps[:depth]...).ValueIn(fields) != nil {
			depth++
		}
		edit.Apply(fields)
		body = []manifest.Fields{{"op": "add", "path": pointer(steps[:depth]), "value": repograph.Path("").Append(steps[:depth]...).ValueIn(fields)}}
	default:
		manifest.FieldEdit{Field: edit.Field, Value: edit.Result(fields)}.Apply(merge)
	}
	asJSON, _ := json.Marshal(body) // all of it came from JSON
	text, _ := yaml.JSONToYAML(asJSON)
	return strings.TrimSuffix(string(text), "\n")
}
