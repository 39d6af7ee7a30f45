package locate

import (
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// revision remembers what has been read and found in one revision.
type revision struct {
	name  repograph.Revision
	graph *repograph.Graph
	files Files

	read      map[string]*file
	documents map[*repograph.Object]*document
	shelves   map[shelfKey]*shelf
	patches   map[*repograph.Owner][]patch
	layers    map[*repograph.Owner][]*file
}

func newRevision(name repograph.Revision, graph *repograph.Graph, files Files) *revision {
	return &revision{
		name: name, graph: graph, files: files,
		read: map[string]*file{}, documents: map[*repograph.Object]*document{}, shelves: map[shelfKey]*shelf{},
		layers: map[*repograph.Owner][]*file{}, patches: map[*repograph.Owner][]patch{},
	}
}

func (r *revision) file(name string) *file {
	return remember(r.read, name, func() *file { return readFile(r.files, r.name, name) })
}

// kustomizations returns the kustomization files that an owner reads.
func (r *revision) kustomizations(owner *repograph.Owner) []*file {
	return remember(r.layers, owner, func() (files []*file) {
		for _, name := range owner.Inputs {
			if source.IsKustomization(name) && len(r.file(name).nodes()) > 0 {
				files = append(files, r.file(name))
			}
		}
		return files
	})
}

func remember[Key comparable, Value any](known map[Key]Value, key Key, compute func() Value) Value {
	value, ok := known[key]
	if !ok {
		value = compute()
		known[key] = value
	}
	return value
}

// document is where an object is written.
type document struct {
	file                  *file
	node                  *yaml.Node
	kind, namespace, name string
	// generated is set for an entry of configMapGenerator or secretGenerator, patch for a
	// document of a patch file, and guessed where another document fits as well.
	generated, patch, guessed bool
}

// documentsOf returns the objects that some nodes declare, with the items of Lists.
func documentsOf(f *file, nodes []*yaml.Node) []document {
	var docs []document
	for _, node := range nodes {
		kind := scalar(node, "kind")
		if list := child(node, "items"); strings.HasSuffix(kind, "List") && list != nil {
			docs = append(docs, documentsOf(f, list.Content)...)
		} else if kind != "" {
			docs = append(docs, document{
				file: f, node: node, kind: kind,
				namespace: scalar(node, "metadata", "namespace"), name: scalar(node, "metadata", "name"),
			})
		}
	}
	return docs
}

// importedDocuments returns the manifests in an import. No fix may edit one, as that would not reach the cluster.
func importedDocuments(f *file) []document {
	var docs []document
	for _, top := range f.nodes() {
		for _, list := range []string{"roots", "sources", "projects"} {
			docs = append(docs, documentsOf(f, items(child(top, list)))...)
		}
	}
	for i := range docs {
		docs[i].guessed = true
	}
	return docs
}

func generatedBy(f *file, kind string) []document {
	var docs []document
	generator := map[string]string{"ConfigMap": "configMapGenerator", "Secret": "secretGenerator"}[kind]
	if generator == "" || !strings.Contains(f.text, generator) || len(f.nodes()) == 0 {
		return nil
	}
	for _, node := range items(child(f.nodes()[0], generator)) {
		docs = append(docs, document{
			file: f, node: node, kind: kind, namespace: scalar(node, "namespace"), name: scalar(node, "name"), generated: true,
		})
	}
	return docs
}

// document finds where an object is written, or gives nil.
func (r *revision) document(object *repograph.Object) *document {
	return remember(r.documents, object, func() *document { return r.findDocument(object) })
}

func (r *revision) findDocument(object *repograph.Object) *document {
	switch origin := object.Manifest.Origin; {
	case origin.Imported != "":
		return r.shelf(shelfKey{path: origin.Path, kind: object.ID.Kind}, func() []document {
			return importedDocuments(r.file(origin.Path))
		}).pick(object)
	case origin.Path != "":
		f := r.file(origin.Path)
		return r.shelf(shelfKey{path: origin.Path, kind: object.ID.Kind}, func() []document {
			return append(documentsOf(f, f.nodes()), generatedBy(f, object.ID.Kind)...)
		}).pick(object)
	case object.Owner == nil || origin.Template != "":
		return nil
	case origin.Field != "":
		return r.documentInOwner(object)
	}
	return r.shelf(shelfKey{owner: object.Owner, kind: object.ID.Kind}, func() []document {
		return r.inputDocuments(object.Owner, object.ID.Kind)
	}).pick(object)
}

func (r *revision) inputDocuments(owner *repograph.Owner, kind string) []document {
	var docs []document
	for _, name := range owner.Inputs {
		switch {
		case source.IsKustomization(name):
			docs = append(docs, generatedBy(r.file(name), kind)...)
		case slices.Contains([]string{".yaml", ".yml", ".json", ""}, path.Ext(name)) && strings.Contains(r.file(name).text, kind):
			for _, doc := range documentsOf(r.file(name), r.file(name).nodes()) {
				doc.patch = slices.Contains(owner.PatchFiles, name)
				docs = append(docs, doc)
			}
		}
	}
	return docs
}

// documentInOwner finds an object whose template is part of its owner's manifest.
func (r *revision) documentInOwner(object *repograph.Object) *document {
	outer := r.document(object.Owner.Object)
	if outer == nil {
		return nil
	}
	found := follow(outer.node, repograph.ParsePath(object.Manifest.Origin.Field).Keys(), nil)
	if !found.complete {
		return nil
	}
	node := resolve(found.value)
	nodes := items(node)
	switch node.Kind {
	case yaml.MappingNode:
		return &document{file: outer.file, node: node, kind: object.ID.Kind, name: scalar(node, "metadata", "name"), guessed: outer.guessed}
	case yaml.ScalarNode:
		nodes = outer.file.embedded(node)
	}
	doc := newShelf(documentsOf(outer.file, nodes), object.ID.Kind).pick(object)
	if doc != nil && node.Kind == yaml.ScalarNode {
		doc.guessed = true // an edit inside a string would not be an edit of YAML
	}
	return doc
}

// placeOfField prefers the patch that sets a field to a document that lacks it or says otherwise.
func (r *revision) placeOfField(doc *document, ref repograph.Ref) Place {
	f, field, rendered := doc.file, ref.Field.Keys(), manifest.FieldsOf(ref.Object.Manifest)
	if place, ok := r.placeInText(doc, field, rendered); ok {
		return place
	}
	found := follow(doc.node, field, rendered)
	if len(field) > 0 && !found.agrees && ref.Field != "metadata.name" {
		if override, ok := r.findImageOverride(ref.Object, field, rendered); ok {
			return override
		}
		if p, patched, ok := r.findPatch(ref.Object, doc, field, rendered); ok {
			f, found = p.file, patched
		}
	}
	place, ok := f.searchNode(ref.Text, found.value)
	place.Exact = ok && found.complete && !doc.guessed && !ref.Object.Manifest.Encrypted
	if !ok && (len(field) == 0 || doc.generated && doc.kind == "ConfigMap" && field[0] == "data") {
		if input, found := r.searchGeneratorFiles(doc, ref.Text); found {
			return input
		}
		place, ok = r.searchPatches(ref.Object, doc, ref.Text)
	}
	if !ok {
		if found.value == doc.node {
			found = doc.title()
		}
		place = f.placeOfNode(found.focus())
	}
	return place
}

func (r *revision) searchGeneratorFiles(doc *document, text string) (Place, bool) {
	if doc.generated && text != "" {
		for _, name := range generatorFiles(doc.file, doc.node) {
			if place, ok := r.file(name).search(text, 1, 1, len(r.file(name).lines())); ok {
				return place, true
			}
		}
	}
	return Place{}, false
}

// generatorFiles returns the paths of the files that a generator of a kustomization file reads.
func generatorFiles(f *file, generator *yaml.Node) []string {
	var names []string
	for _, source := range slices.Concat(items(child(generator, "files")), items(child(generator, "envs")), []*yaml.Node{child(generator, "env")}) {
		if written := scalar(source); written != "" {
			names = append(names, path.Join(path.Dir(f.path), written[strings.IndexByte(written, '=')+1:]))
		}
	}
	return names
}

// title is the line that best names a document.
func (d *document) title() reach {
	for _, field := range []repograph.Path{"metadata.name", "metadata.generateName", "name", "kind"} {
		if found := follow(d.node, field.Keys(), nil); found.complete {
			return found
		}
	}
	return reach{value: d.node}
}

// placeOfStandIn finds a field in a file that declares a root in other words, as a FluxInstance does.
func (f *file) placeOfStandIn(ref repograph.Ref) Place {
	section, field := repograph.ParsePath(ref.Object.Manifest.Origin.Field).Keys(), ref.Field.Keys()
	for _, root := range f.nodes() {
		if len(section) > 0 && follow(root, section, nil).complete {
			return f.placeOfNode(follow(root, append(section, field[max(0, len(field)-1):]...), nil).focus())
		}
	}
	if place, ok := f.search(ref.Text, 1, 1, len(f.lines())); ok {
		return place
	}
	return f.place(1, 0, 0)
}
