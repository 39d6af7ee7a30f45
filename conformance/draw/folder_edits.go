package draw

import (
	"fmt"
	"path"
	"slices"
)

// workloads has the edits that are the same under both controllers.
type workloads struct {
	repo    repository
	folders func() []*folder
}

func folderEdits(repo repository) []edit {
	w := workloads{repo, repo.folders}
	return []edit{
		{"remove-object", 6, w.removeObject},
		{"add-object", 1, w.addObject},
		{"rename-object", 2, w.renameObject},
		{"move-object", 6, w.moveObject},
		{"field", 7, w.changeField},
		{"guard", 4, w.toggleGuard},
		{"values", 3, w.togglePersistence},
		{"move-folder", 4, w.moveFolder},
		{"convert-folder", 2, w.convertFolder},
		{"namespace", 2, w.changeNamespace},
		{"split", 3, w.split},
		{"merge", 3, w.merge},
		{"add-team", 1, w.addTeam},
		{"remove-team", 5, w.removeTeam},
	}
}

// placed is an object with its folder.
type placed struct {
	*object
	in *folder
}

func (p placed) key() string { return p.String() }

// pickObject picks an object that passes a test. It favours those that hold data, as they are what a mistake costs.
func (w workloads) pickObject(d dice, test func(placed) bool) (placed, bool) {
	var all []placed
	for _, f := range w.folders() {
		for _, o := range f.objects {
			if p := (placed{o, f}); test == nil || test(p) {
				all = append(all, p)
			}
		}
	}
	if d.roll("favour") < 0.5 {
		if p, found := pick(d, "object", all, func(p placed) bool { return p.kind == claim || p.kind == helmRelease }); found {
			return p, true
		}
	}
	return pick(d, "object", all, nil)
}

func (w workloads) removeObject(d dice) string {
	p, found := w.pickObject(d, nil)
	if !found {
		return ""
	}
	p.in.objects = remove(p.in.objects, p.object)
	return fmt.Sprintf("remove %s", p.object)
}

func (w workloads) addObject(d dice) string {
	f, found := pick(d, "folder", w.folders(), func(f *folder) bool {
		return !slices.ContainsFunc(f.objects, func(o *object) bool { return o.role == "cache" })
	})
	if !found {
		return ""
	}
	o := &object{kind: claim, team: f.team, role: "cache"}
	f.objects = append(f.objects, o)
	return fmt.Sprintf("add %s", o)
}

func (w workloads) renameObject(d dice) string {
	p, found := w.pickObject(d, func(p placed) bool { return p.kind != namespace && p.kind != helmRelease })
	if !found {
		return ""
	}
	old := p.String()
	p.role += "-v2"
	return fmt.Sprintf("rename %s to %s", old, p.object.key())
}

// fits reports whether an object can be moved into a folder, and keep its namespace.
func fits(p placed, to *folder) bool {
	if to == p.in || slices.ContainsFunc(to.objects, func(o *object) bool { return o.String() == p.String() }) {
		return false
	}
	if p.kind == helmRelease || p.kind == namespace {
		return to.format != chart && to.namespace == p.in.namespace
	}
	return to.namespace == p.in.namespace
}

func (w workloads) moveObject(d dice) string {
	p, found := w.pickObject(d, func(p placed) bool {
		return slices.ContainsFunc(w.folders(), func(f *folder) bool { return fits(p, f) })
	})
	if !found {
		return ""
	}
	to, _ := pick(d, "to", w.folders(), func(f *folder) bool { return fits(p, f) })
	p.in.objects, to.objects = remove(p.in.objects, p.object), append(to.objects, p.object)
	return fmt.Sprintf("move %s from %s to %s", p.object, p.in.dir, to.dir) + w.guardOnTheWay(d, p)
}

// guardOnTheWay sometimes adds a guard in the commit that moves an object.
func (w workloads) guardOnTheWay(d dice, p placed) string {
	if p.guard != (annotation{}) {
		return ""
	}
	if p.guard = maybe(d, "guard", 25, w.repo.guards(p.in)...); p.guard == (annotation{}) {
		return ""
	}
	return ", and guard it with " + p.guard.value
}

// fieldChange is an edit of one field, for the kinds that have it.
type fieldChange struct {
	name  string
	kinds []string
	apply func(*object)
}

func (c fieldChange) key() string { return c.name }

var fieldChanges = []fieldChange{
	{"the image", []string{deployment, statefulSet, job}, func(o *object) { o.revision++ }},
	{"the data", []string{configMap}, func(o *object) { o.revision++ }},
	{"the port", []string{service}, func(o *object) { o.revision++ }},
	{"the replicas", []string{deployment, statefulSet}, func(o *object) { o.extraReplicas++ }},
	{"the selector", []string{deployment, statefulSet}, func(o *object) { o.relabelled = !o.relabelled }},
	{"the size, upwards,", []string{claim, statefulSet}, func(o *object) { o.extraSize += 10 }},
	{"the size, downwards,", []string{claim}, func(o *object) { o.extraSize -= 2 }},
	{"the storage class", []string{claim}, func(o *object) { o.class = "premium" }},
}

func (w workloads) changeField(d dice) string {
	p, found := w.pickObject(d, func(p placed) bool { return p.kind != namespace && p.kind != helmRelease })
	if !found {
		return ""
	}
	change, _ := pick(d, "field", fieldChanges, func(c fieldChange) bool { return slices.Contains(c.kinds, p.kind) })
	change.apply(p.object)
	return fmt.Sprintf("change %s of %s", change.name, p.object)
}

func (w workloads) toggleGuard(d dice) string {
	p, found := w.pickObject(d, func(p placed) bool { return p.isWorthAGuard() })
	if !found {
		return ""
	}
	if p.guard != (annotation{}) {
		p.guard = annotation{}
		return fmt.Sprintf("take the guard off %s", p.object)
	}
	guards := w.repo.guards(p.in)
	p.guard = guards[int(d.roll("which")*float64(len(guards)))]
	return fmt.Sprintf("guard %s with %s", p.object, p.guard.value)
}

func (w workloads) togglePersistence(d dice) string {
	f, found := pick(d, "chart", w.folders(), func(f *folder) bool { return f.format == chart && f.find(claim) != nil })
	if !found {
		return ""
	}
	f.noPersistence = !f.noPersistence
	f.inOwnValues = f.inOwnValues || d.chance("default", 30)
	return fmt.Sprintf("turn persistence %s for the chart %s", choose(f.noPersistence, "off", "on"), f.dir)
}

func (w workloads) moveFolder(d dice) string {
	f, found := pick(d, "folder", w.folders(), func(f *folder) bool {
		return path.Dir(f.dir) == "apps" || path.Dir(f.dir) == "charts"
	})
	if !found {
		return ""
	}
	old := f.dir
	f.dir = "teams/" + old
	sentence := fmt.Sprintf("move %s to %s", old, f.dir)
	switch {
	case d.chance("readme", 30):
		f.oldDir = old
		return sentence + ", and leave a README behind"
	case d.chance("forgotten", 15):
		f.oldDir, f.forgotten = old, true
		return sentence + ", and forget the owner's path"
	}
	return sentence
}

// convertFolder changes between plain manifests and a kustomization. Each controller has its own edit for charts.
func (w workloads) convertFolder(d dice) string {
	f, found := pick(d, "folder", w.folders(), func(f *folder) bool { return f.format != chart })
	if !found {
		return ""
	}
	f.format = choose(f.format == plain, kustomize, plain)
	return fmt.Sprintf("turn %s into %s", f.dir, f.format)
}

func (w workloads) changeNamespace(d dice) string {
	f, found := pick(d, "folder", w.folders(), func(f *folder) bool {
		return f.namespace == f.team && path.Dir(f.dir) == "apps"
	})
	if !found {
		return ""
	}
	for _, moved := range f.withCharts() {
		moved.namespace = f.team + "-prod"
	}
	if o := f.find(namespace); o != nil {
		o.team = f.namespace
	} else if d.roll("declared") < 0.7 {
		f.objects = append(f.objects, &object{kind: namespace, team: f.namespace})
	}
	return fmt.Sprintf("move what is in %s to the namespace %s", f.dir, f.namespace)
}

func (w workloads) hasTeam(team string) bool {
	return slices.ContainsFunc(w.folders(), func(f *folder) bool { return f.team == team })
}

func (w workloads) split(d dice) string {
	p, found := w.pickObject(d, func(p placed) bool {
		return len(p.in.objects) > 1 && !w.hasTeam(p.in.team+"-base")
	})
	if !found {
		return ""
	}
	team := p.in.team + "-base"
	f := &folder{team: team, dir: "apps/" + team, namespace: p.in.namespace, explicit: p.in.explicit}
	p.in.objects, f.objects = remove(p.in.objects, p.object), []*object{p.object}
	w.repo.adopt(d, f, p.in)
	return fmt.Sprintf("move %s from %s to %s, under a new owner", p.object, p.in.dir, f.dir) + w.guardOnTheWay(d, p)
}

func (w workloads) merge(d dice) string {
	takes := func(to, from *folder) bool {
		if to == from || slices.Contains(from.withCharts(), to) || slices.Contains(to.withCharts(), from) {
			return false
		}
		isMisfit := func(o *object) bool { return !fits(placed{o, from}, to) }
		return len(from.objects) > 0 && !slices.ContainsFunc(from.objects, isMisfit)
	}
	from, found := pick(d, "from", w.folders(), func(from *folder) bool {
		return slices.ContainsFunc(w.folders(), func(to *folder) bool { return takes(to, from) })
	})
	if !found {
		return ""
	}
	to, _ := pick(d, "to", w.folders(), func(to *folder) bool { return takes(to, from) })
	to.objects, from.objects = append(to.objects, from.objects...), nil
	w.repo.retire(from)
	return fmt.Sprintf("merge %s into %s, and remove its owner", from.dir, to.dir)
}

func (w workloads) addTeam(d dice) string {
	like, found := pick(d, "like", w.folders(), nil)
	if !found || w.hasTeam("mail") {
		return ""
	}
	f := newFolder(d, "mail", [][]annotation{nil})
	f.objects = append(f.objects, &object{kind: namespace, team: "mail"})
	w.repo.adopt(d, f, like)
	return "add the workloads of mail"
}

func (w workloads) removeTeam(d dice) string {
	f, found := pick(d, "folder", w.folders(), nil)
	if !found {
		return ""
	}
	w.repo.retire(f)
	return fmt.Sprintf("remove %s and its owner", f.dir)
}
