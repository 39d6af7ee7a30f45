package draw

import (
	"fmt"
	"slices"
)

func (r *argoRepository) edits() []edit {
	return []edit{
		{"rename-app", 7, r.renameApp},
		{"remove-app", 3, r.removeApp},
		{"move-app", 8, r.moveApp},
		{"chart", 2, r.convertChart},
		{"setting", 7, r.changeSetting},
		{"into-set", 4, r.moveIntoSet},
		{"out-of-set", 5, r.moveOutOfSet},
		{"rename-set", 4, r.renameSet},
		{"remove-set", 3, r.removeSet},
		{"set-setting", 7, r.changeSet},
		{"generator", 3, r.changeGenerator},
		{"rename-parent", 5, r.renameParent},
		{"remove-parent", 6, r.removeParent},
		{"project", 9, r.changeProject},
		{"move-namespace", 4, r.moveNamespace},
	}
}

func isWritten(app *application) bool { return app.set == nil }

func (r *argoRepository) renameApp(d dice) string {
	app, found := pick(d, "app", r.apps, nil)
	if !found {
		return ""
	}
	old := app.name
	app.name += "-app"
	if app.set != nil {
		app.set.admit(app)
	} else if app.folder.dir == "apps/"+old && d.chance("with-folder", 40) {
		app.folder.dir = "apps/" + app.name
	}
	return fmt.Sprintf("rename Application %s to %s, with the folder %s", old, app.name, app.folder.dir)
}

// removeApp removes an Application and leaves its folder.
func (r *argoRepository) removeApp(d dice) string {
	app, found := pick(d, "app", r.apps, func(app *application) bool {
		return app.set == nil || !app.set.generator.readsDirectories()
	})
	if !found {
		return ""
	}
	r.apps, r.unowned = remove(r.apps, app), append(r.unowned, app.folder)
	return fmt.Sprintf("remove Application %s, and keep its folder", app.name)
}

func (r *argoRepository) moveApp(d dice) string {
	app, found := pick(d, "app", r.apps, isWritten)
	if !found || len(r.parents) == 0 {
		return ""
	}
	app.parent = choose(app.parent == r.root, r.parents[0], r.root)
	return fmt.Sprintf("move Application %s to %s", app.name, app.parent.name)
}

func (r *argoRepository) convertChart(d dice) string {
	f, found := pick(d, "folder", r.folders(), nil)
	if !found {
		return ""
	}
	f.format = choose(f.format == chart, kustomize, chart)
	return fmt.Sprintf("turn %s into %s", f.dir, f.format)
}

// switchable is a setting of something, with two states.
type switchable[T any] struct {
	name string
	flip func(T)
}

func (s switchable[T]) key() string { return s.name }

func flipOption(option string) switchable[*settings] {
	return switchable[*settings]{option, func(s *settings) { s.options = toggle(s.options, option) }}
}

var argoSettings = []switchable[*settings]{
	{"prune", func(s *settings) { s.keepsStale = !s.keepsStale }},
	{"selfHeal", func(s *settings) { s.selfHeal = !s.selfHeal }},
	{"automated", func(s *settings) { s.manual = !s.manual }},
	{"allowEmpty", func(s *settings) { s.allowEmpty = !s.allowEmpty }},
	{"the finalizer", func(s *settings) { s.finalizer = choose(s.finalizer == "", finalizer, "") }},
	flipOption("ServerSideApply=true"), flipOption("Replace=true"), flipOption("FailOnSharedResource=true"),
}

func (r *argoRepository) changeSetting(d dice) string {
	app, found := pick(d, "app", slices.Concat(r.apps, r.parents), nil)
	if !found {
		return ""
	}
	setting, _ := pick(d, "setting", argoSettings, nil)
	if app.set != nil {
		setting.flip(&app.set.settings)
		return fmt.Sprintf("switch %s in the template of %s", setting.name, app.set.name)
	}
	setting.flip(&app.settings)
	return fmt.Sprintf("switch %s for Application %s", setting.name, app.name)
}

func (r *argoRepository) moveIntoSet(d dice) string {
	app, found := pick(d, "app", r.apps, isWritten)
	if !found {
		return ""
	}
	if len(r.sets) == 0 {
		r.sets = append(r.sets, r.newSet(d))
	}
	r.sets[0].admit(app)
	return fmt.Sprintf("have the set %s generate Application %s", app.set.name, app.name)
}

// dismiss turns a member of a set into a written Application.
func (s *applicationSet) dismiss(app *application) {
	app.set, app.parent, app.settings = nil, s.parent, s.settings
	if s.generator.readsDirectories() {
		app.folder.dir = "apps/" + app.name
	}
	app.name += s.nameSuffix
}

func (r *argoRepository) moveOutOfSet(d dice) string {
	app, found := pick(d, "app", r.apps, func(app *application) bool { return app.set != nil })
	if !found {
		return ""
	}
	app.set.dismiss(app)
	return fmt.Sprintf("take Application %s out of its set, and write it by hand", app.name)
}

func (r *argoRepository) renameSet(d dice) string {
	set, found := pick(d, "set", r.sets, nil)
	if !found {
		return ""
	}
	set.name += "-apps"
	return "rename the set to " + set.name
}

func (r *argoRepository) removeSet(d dice) string {
	set, found := pick(d, "set", r.sets, nil)
	if !found {
		return ""
	}
	r.sets = remove(r.sets, set)
	byHand := d.chance("by-hand", 50)
	for _, app := range r.members(set) {
		if byHand {
			set.dismiss(app)
		} else {
			r.apps = remove(r.apps, app)
		}
	}
	return "remove the set " + set.name + choose(byHand, ", and write its Applications by hand", " and its folders")
}

var setSettings = []switchable[*applicationSet]{
	{"preserveResourcesOnDeletion", func(s *applicationSet) { s.preserve = !s.preserve }},
	{"applicationsSync", func(s *applicationSet) {
		s.applicationsSync = choose(s.applicationsSync == "", "create-update", "")
	}},
	{"goTemplate", func(s *applicationSet) { s.goTemplate = !s.goTemplate }},
	{"a suffix on the Applications' names", func(s *applicationSet) {
		s.nameSuffix = choose(s.nameSuffix == "", "-live", "")
	}},
}

func (r *argoRepository) changeSet(d dice) string {
	set, found := pick(d, "set", r.sets, nil)
	if !found {
		return ""
	}
	setting, _ := pick(d, "setting", setSettings, nil)
	setting.flip(set)
	return fmt.Sprintf("switch %s for the set %s", setting.name, set.name)
}

func (r *argoRepository) changeGenerator(d dice) string {
	set, found := pick(d, "set", r.sets, nil)
	if !found {
		return ""
	}
	others := remove(append([]generator{byList}, otherGenerators...), set.generator)
	set.generator = others[int(d.roll("generator")*float64(len(others)))]
	for _, app := range r.members(set) {
		set.admit(app)
	}
	return fmt.Sprintf("give the set %s a %s generator", set.name, set.generator)
}

func (r *argoRepository) renameParent(d dice) string {
	parent, found := pick(d, "parent", r.parents, nil)
	if !found {
		return ""
	}
	parent.name += "-apps"
	return "rename the app of apps to " + parent.name
}

// removeParent removes the app of apps, and gives what it applied to the root.
func (r *argoRepository) removeParent(d dice) string {
	parent, found := pick(d, "parent", r.parents, nil)
	if !found {
		return ""
	}
	r.parents = remove(r.parents, parent)
	for _, app := range r.apps {
		app.parent = choose(app.parent == parent, r.root, app.parent)
	}
	for _, set := range r.sets {
		set.parent = choose(set.parent == parent, r.root, set.parent)
	}
	return fmt.Sprintf("remove the app of apps %s, and move its children to the root", parent.name)
}

func (r *argoRepository) changeProject(d dice) string {
	p := r.project
	if p == nil || p.removed {
		return ""
	}
	switch roll := d.roll("how"); {
	case roll < 0.35 && len(r.apps) > 0:
		app, _ := pick(d, "app", r.apps, nil)
		p.destinations = []string{app.folder.namespace}
		return "limit the project to the namespace " + app.folder.namespace
	case roll < 0.5:
		p.noNamespaces = true
		return "forbid the project to manage Namespaces"
	}
	p.removed = true
	if d.chance("still-named", 30) {
		return "remove the project, which Applications still name"
	}
	for _, app := range r.apps {
		app.inProject = false
	}
	for _, set := range r.sets {
		set.inProject = false
	}
	return "remove the project, and use default"
}

// moveNamespace moves a Namespace from a team's folder to the root, or takes one out of the root.
func (r *argoRepository) moveNamespace(d dice) string {
	if f, found := pick(d, "folder", r.folders(), func(f *folder) bool { return f.find(namespace) != nil }); found {
		o := f.find(namespace)
		f.objects, r.declared = remove(f.objects, o), append(r.declared, o)
		return fmt.Sprintf("move %s to the root", o)
	}
	o, found := pick(d, "namespace", r.declared, nil)
	if !found {
		return ""
	}
	r.declared = remove(r.declared, o)
	return fmt.Sprintf("remove %s from the root, and rely on CreateNamespace", o)
}
