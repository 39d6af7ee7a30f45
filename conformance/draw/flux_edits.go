package draw

import (
	"fmt"
	"slices"
)

func (r *fluxRepository) edits() []edit {
	return []edit{
		{"rename-owner", 7, r.renameOwner},
		{"remove-owner", 3, r.removeOwner},
		{"move-owner", 7, r.moveOwner},
		{"setting", 8, r.changeSetting},
		{"dependency", 2, r.addDependency},
		{"variable", 4, r.removeVariable},
		{"rename-parent", 4, r.renameParent},
		{"remove-parent", 4, r.removeParent},
		{"move-namespace", 3, r.moveNamespace},
		{"into-chart", 3, r.moveIntoChart},
		{"out-of-chart", 3, r.moveOutOfChart},
		{"rename-release", 5, r.renameRelease},
		{"release-setting", 6, r.changeRelease},
		{"values-map", 5, r.removeValuesMap},
	}
}

func (r *fluxRepository) renameOwner(d dice) string {
	k, found := pick(d, "owner", r.owners, nil)
	if !found {
		return ""
	}
	old := k.name
	k.name += "-app"
	if k.folder.dir == "apps/"+old && d.chance("with-folder", 50) {
		k.folder.dir = "apps/" + k.name
	}
	if !d.chance("stale-dependency", 20) {
		r.renameDependency(old, k.name)
	}
	return fmt.Sprintf("rename Kustomization %s to %s, with the folder %s", old, k.name, k.folder.dir)
}

// removeOwner removes a Kustomization and leaves its folder.
func (r *fluxRepository) removeOwner(d dice) string {
	k, found := pick(d, "owner", r.owners, nil)
	if !found {
		return ""
	}
	r.owners, r.unowned = remove(r.owners, k), append(r.unowned, k.folder)
	if !d.chance("stale-dependency", 30) {
		r.renameDependency(k.name, "")
	}
	return fmt.Sprintf("remove Kustomization %s, and keep its folder", k.name)
}

func (r *fluxRepository) moveOwner(d dice) string {
	k, found := pick(d, "owner", r.owners, nil)
	if !found || len(r.parents) == 0 {
		return ""
	}
	k.dependsOn = remove(k.dependsOn, k.parent.name)
	k.parent = choose(k.parent == r.root, r.parents[0], r.root)
	return fmt.Sprintf("move Kustomization %s to %s", k.name, k.parent.name)
}

var kustomizationSettings = []switchable[*kustomization]{
	{"prune", func(k *kustomization) { k.keepsStale = !k.keepsStale }},
	{"suspend", func(k *kustomization) { k.suspend = !k.suspend }},
	{"wait", func(k *kustomization) { k.wait = !k.wait }},
	{"force", func(k *kustomization) { k.force = !k.force }},
	{"deletionPolicy", func(k *kustomization) { k.deletionPolicy = choose(k.deletionPolicy == "", "Orphan", "") }},
	{"the guard", func(k *kustomization) { k.guard = choose(k.guard == pruneGuard, annotation{}, pruneGuard) }},
}

func (r *fluxRepository) changeSetting(d dice) string {
	k, found := pick(d, "owner", slices.Concat(r.owners, r.parents), nil)
	if !found {
		return ""
	}
	setting, _ := pick(d, "setting", kustomizationSettings, nil)
	setting.flip(k)
	return fmt.Sprintf("switch %s for Kustomization %s", setting.name, k.name)
}

func (r *fluxRepository) addDependency(d dice) string {
	k, _ := pick(d, "owner", r.owners, nil)
	on, found := pick(d, "on", r.owners, func(on *kustomization) bool {
		return on != k && !slices.Contains(k.dependsOn, on.name)
	})
	if !found {
		return ""
	}
	k.dependsOn = append(k.dependsOn, on.name)
	return fmt.Sprintf("make Kustomization %s depend on %s", k.name, on.name)
}

func (r *fluxRepository) removeVariable(d dice) string {
	k, found := pick(d, "owner", r.owners, func(k *kustomization) bool { return k.variables["SIZE"] != "" })
	if !found {
		return ""
	}
	delete(k.variables, "SIZE")
	k.folder.hasVariable = k.folder.hasVariable && d.chance("still-used", 50)
	return "remove the variable SIZE from Kustomization " + k.name +
		choose(k.folder.hasVariable, ", although it is used", "")
}

func (r *fluxRepository) renameParent(d dice) string {
	parent, found := pick(d, "parent", r.parents, nil)
	if !found {
		return ""
	}
	r.renameDependency(parent.name, parent.name+"-apps")
	parent.name += "-apps"
	return "rename the parent Kustomization to " + parent.name
}

// removeParent removes the Kustomization of Kustomizations, and gives what it applied to the root.
func (r *fluxRepository) removeParent(d dice) string {
	parent, found := pick(d, "parent", r.parents, nil)
	if !found {
		return ""
	}
	r.parents = remove(r.parents, parent)
	r.renameDependency(parent.name, "")
	for _, k := range r.owners {
		k.parent = r.root
	}
	return fmt.Sprintf("remove Kustomization %s, and move its children to the root", parent.name)
}

// moveNamespace moves a Namespace between a team's folder and the root.
func (r *fluxRepository) moveNamespace(d dice) string {
	k, found := pick(d, "owner", r.owners, nil)
	if !found {
		return ""
	}
	if o := k.folder.find(namespace); o != nil {
		k.folder.objects, r.declared = remove(k.folder.objects, o), append(r.declared, o)
		return fmt.Sprintf("move %s to the root", o)
	}
	o, found := pick(d, "namespace", r.declared, func(o *object) bool { return o.team == k.folder.namespace })
	if !found {
		return ""
	}
	r.declared, k.folder.objects = remove(r.declared, o), append(k.folder.objects, o)
	return fmt.Sprintf("move %s from the root to %s", o, k.folder.dir)
}

func (r *fluxRepository) moveIntoChart(d dice) string {
	k, found := pick(d, "owner", r.owners, func(k *kustomization) bool {
		isTaken := slices.ContainsFunc(r.folders(), func(f *folder) bool {
			return f.format == chart && f.team == k.folder.team
		})
		return !isTaken && k.folder.find(helmRelease) == nil
	})
	if !found {
		return ""
	}
	wrapInRelease(d, k.folder)
	return fmt.Sprintf("turn the workloads in %s into a chart and a HelmRelease", k.folder.dir)
}

// pickRelease picks a HelmRelease that passes a test.
func (r *fluxRepository) pickRelease(d dice, test func(*release) bool) (placed, bool) {
	return workloads{r, r.folders}.pickObject(d, func(p placed) bool {
		return p.release != nil && (test == nil || test(p.release))
	})
}

func (r *fluxRepository) moveOutOfChart(d dice) string {
	p, found := r.pickRelease(d, nil)
	if !found {
		return ""
	}
	p.in.objects = append(remove(p.in.objects, p.object), p.release.chart.objects...)
	return fmt.Sprintf("replace %s with the manifests of its chart", p.object)
}

func (r *fluxRepository) renameRelease(d dice) string {
	p, found := r.pickRelease(d, nil)
	if !found {
		return ""
	}
	old := p.object.key()
	if p.release.releaseName == "" && d.chance("pinned", 40) {
		p.release.releaseName = old
	}
	p.role = choose(p.role == "", "app", p.role+"-v2")
	return fmt.Sprintf("rename HelmRelease %s to %s", old, p.object.key()) +
		choose(p.release.releaseName == "", "", ", with the same releaseName")
}

var releaseSettings = []switchable[*object]{
	{"suspend", func(o *object) { o.release.suspend = !o.release.suspend }},
	{"reconcileStrategy", func(o *object) { o.release.onEveryCommit = !o.release.onEveryCommit }},
	{"remediation", func(o *object) { o.release.remediation = choose(o.release.remediation == "", "uninstall", "") }},
	{"a releaseName like its own name", func(o *object) {
		o.release.releaseName = choose(o.release.releaseName == "", o.key(), "")
	}},
	{"another releaseName", func(o *object) { o.release.releaseName = o.team + "-main" }},
}

func (r *fluxRepository) changeRelease(d dice) string {
	p, found := r.pickRelease(d, nil)
	if !found {
		return ""
	}
	setting, _ := pick(d, "setting", releaseSettings, nil)
	setting.flip(p.object)
	return fmt.Sprintf("switch %s for %s", setting.name, p.object)
}

func (r *fluxRepository) removeValuesMap(d dice) string {
	p, found := r.pickRelease(d, func(r *release) bool { return r.valuesFrom != "" && !r.noValuesMap })
	if !found {
		return ""
	}
	p.release.noValuesMap = true
	return fmt.Sprintf("remove the ConfigMap with the %s values of %s", p.release.valuesFrom, p.object)
}
