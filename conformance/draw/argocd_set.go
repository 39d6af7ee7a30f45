package draw

import (
	"path"

	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

// generator is how an ApplicationSet finds its members.
type generator int

const (
	byList generator = iota
	byDirectories
	byFiles
	byMatrix
	byMerge
	byClusters
)

var otherGenerators = []generator{byDirectories, byDirectories, byFiles, byMatrix, byMerge, byClusters}

func (g generator) String() string {
	return [...]string{"list", "git directories", "git files", "matrix", "merge", "clusters"}[g]
}

// readsDirectories reports whether a member's name is that of its directory.
func (g generator) readsDirectories() bool { return g == byDirectories || g == byMatrix }

type applicationSet struct {
	name   string
	parent *application
	// settings are those of its template.
	settings
	generator  generator
	goTemplate bool
	// nameSuffix ends the name of each Application.
	nameSuffix string
	// namespace is the destination of all members, or "" if each has its own.
	namespace string

	preserve         bool
	applicationsSync string
	ownFinalizer     string
	guard            annotation
}

func (s *applicationSet) key() string { return s.name }

func (r *argoRepository) newSet(d dice) *applicationSet {
	s := &applicationSet{
		name: "fleet", parent: r.anyParent(d), settings: drawSettings(d), namespace: r.sharedNamespace,
		generator: maybe(d, "generator", 75, otherGenerators...), goTemplate: d.chance("go-template", 50),
		preserve:         d.chance("preserve", 30),
		applicationsSync: maybe(d, "policy", 25, "create-only", "create-update", "create-delete"),
		ownFinalizer:     maybe(d, "own-finalizer", 15, finalizer), guard: maybe(d, "guard", 8, argoGuards[0]),
	}
	s.finalizer = maybe(d, "template-finalizer", 20, finalizers...)
	s.inProject = r.project != nil && !d.chance("default-project", 25)
	return s
}

// admit makes an Application a member. One template serves all members, so a chart's values go into the chart.
func (s *applicationSet) admit(app *application) {
	app.set, app.parent = s, nil
	app.folder.inOwnValues = true
	if s.generator.readsDirectories() {
		app.folder.dir, app.folder.forgotten = "fleet/"+app.name, false
	}
}

func (r *argoRepository) members(s *applicationSet) []*application {
	var members []*application
	for _, app := range r.apps {
		if app.set == s {
			members = append(members, app)
		}
	}
	return members
}

// parameter returns how the template refers to a parameter.
func (s *applicationSet) parameter(name string) string {
	if !s.goTemplate {
		return "{{" + name + "}}"
	}
	return "{{ ." + choose(name == "path", "path.path", name) + " }}"
}

func (s *applicationSet) render(tree scenario.Tree, members []*application) {
	name, dir, destination := s.parameter("app"), s.parameter("folder"), s.parameter("namespace")
	switch s.generator {
	case byDirectories, byMatrix:
		name, dir = s.parameter("path.basename"), s.parameter("path")
		destination = choose(s.namespace == "", name, s.namespace)
	case byClusters:
		name, dir = s.parameter("name"), s.parameter("metadata.annotations.folder")
		destination = s.parameter("metadata.labels.namespace")
	}
	metadata := fields{
		"name": name + s.nameSuffix, "finalizers": listOf(s.finalizer),
		"labels": fields{"stage": choose(s.generator == byMatrix, s.parameter("stage"), "")},
	}
	tree[path.Join(s.parent.dir, s.name+"-set.yaml")] = documents(fields{
		"apiVersion": argoAPI, "kind": "ApplicationSet",
		"metadata": fields{
			"name": s.name, "namespace": "argocd",
			"finalizers": listOf(s.ownFinalizer), "annotations": annotations(s.guard),
		},
		"spec": fields{
			"goTemplate": s.goTemplate, "goTemplateOptions": listOf(choose(s.goTemplate, "missingkey=error", "")),
			"generators": []fields{s.renderGenerator(tree, members)},
			"syncPolicy": fields{"preserveResourcesOnDeletion": s.preserve, "applicationsSync": s.applicationsSync},
			"template":   fields{"metadata": metadata, "spec": s.spec(dir, destination, nil)},
		},
	})
}

// renderGenerator returns the generator, and writes the files that it reads.
func (s *applicationSet) renderGenerator(tree scenario.Tree, members []*application) fields {
	list := func(elements []fields) fields {
		return fields{"list": fields{"elements": choose[any](len(elements) == 0, always{[]string{}}, elements)}}
	}
	git := func(what, pattern string) fields {
		return fields{"git": fields{"repoURL": scenario.DefaultRemote, "revision": "main", what: []fields{{"path": pattern}}}}
	}
	var elements, defaults, overrides []fields
	for _, app := range members {
		f := app.folder
		element := fields{"app": app.name, "folder": f.path(), "namespace": f.namespace}
		elements = append(elements, element)
		defaults = append(defaults, fields{"app": app.name, "folder": f.path(), "namespace": "store-sandbox"})
		overrides = append(overrides, fields{"app": app.name, "namespace": f.namespace})
		switch s.generator {
		case byFiles:
			tree["config/"+app.name+".yaml"] = documents(element)
		case byClusters:
			tree[path.Join(s.parent.dir, "cluster-"+app.name+".yaml")] = documents(clusterSecret(app))
		}
	}
	switch s.generator {
	case byDirectories:
		return git("directories", "fleet/*")
	case byFiles:
		return git("files", "config/*.yaml")
	case byMatrix:
		stages := list([]fields{{"stage": "live"}})
		return fields{"matrix": fields{"generators": []fields{stages, git("directories", "fleet/*")}}}
	case byMerge:
		return fields{"merge": fields{"mergeKeys": []string{"app"}, "generators": []fields{list(defaults), list(overrides)}}}
	case byClusters:
		return fields{"clusters": fields{"selector": fields{"matchLabels": fields{"group": "fleet"}}}}
	}
	return list(elements)
}

// clusterSecret registers a cluster, for which the set makes an Application on the hub. Nothing is sent to the cluster itself.
func clusterSecret(app *application) fields {
	return fields{
		"apiVersion": "v1", "kind": "Secret",
		"metadata": fields{
			"name": "cluster-" + app.name, "namespace": "argocd", "annotations": fields{"folder": app.folder.path()},
			"labels": fields{"argocd.argoproj.io/secret-type": "cluster", "group": "fleet", "namespace": app.folder.namespace},
		},
		"stringData": fields{"name": app.name, "server": "https://" + app.name + ".invalid", "config": "{}"},
	}
}
