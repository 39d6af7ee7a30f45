package draw

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

const fluxNamespace = "flux-system"

var (
	pruneGuard = annotation{"kustomize.toolkit.fluxcd.io/prune", "disabled"}
	keepGuard  = annotation{"helm.sh/resource-policy", "keep"}
	fluxJobs   = [][]annotation{{{"kustomize.toolkit.fluxcd.io/force", "enabled"}}}
	chartJobs  = [][]annotation{{{"helm.sh/hook", "pre-install,pre-upgrade"}}}
)

// fluxRepository is a bootstrapped cluster whose root applies Kustomizations, some of which apply a HelmRelease.
type fluxRepository struct {
	root *kustomization
	// parents holds the Kustomizations of Kustomizations that the root applies, and owners those of the workloads.
	parents, owners []*kustomization
	sharedNamespace string
	// secondSource is set if the workloads use another GitRepository than the root, for the same repository.
	secondSource bool
	// declared holds the Namespaces that the root applies, and unowned the folders that stay in git with no owner.
	declared []*object
	unowned  []*folder
}

type kustomization struct {
	name   string
	parent *kustomization
	// A Kustomization has either a folder of workloads, or a directory of other Kustomizations.
	folder *folder
	dir    string

	keepsStale, suspend, wait, force bool
	deletionPolicy                   string
	dependsOn                        []string
	guard                            annotation
	// variables are those of postBuild.
	variables map[string]string
}

func (k *kustomization) key() string { return k.name }

func drawKustomization(d dice, name string, parent *kustomization) *kustomization {
	return &kustomization{
		name: name, parent: parent,
		keepsStale: d.chance("no-prune", 15), wait: d.chance("wait", 25), force: d.chance("force", 10),
		deletionPolicy: maybe(d, "deletion-policy", 20, "Orphan", "Orphan", "Delete", "WaitForTermination"),
		guard:          maybe(d, "guard", 12, pruneGuard),
	}
}

func newFluxRepository(d dice) *fluxRepository {
	r := &fluxRepository{
		root:            &kustomization{name: fluxNamespace, dir: "clusters/prod"},
		sharedNamespace: maybe(d, "shared-namespace", 55, "store"), secondSource: d.chance("second-source", 20),
	}
	if d.chance("platform", 30) {
		parent := drawKustomization(d.at("platform"), "platform", r.root)
		parent.dir = "platform"
		r.parents = append(r.parents, parent)
	}
	for _, team := range teams {
		if d.chance(team.name, team.percent) {
			r.addTeam(d.at(team.name), team.name)
		}
	}
	return r
}

func (r *fluxRepository) addTeam(d dice, team string) {
	usesChart := d.chance("chart", 50)
	f := newFolder(d, team, choose(usesChart, chartJobs, fluxJobs))
	f.format = maybe(d, "format", 50, kustomize)
	if r.sharedNamespace != "" {
		f.namespace = r.sharedNamespace
	}
	if usesChart {
		c := wrapInRelease(d, f)
		c.protect(d.at("chart"), r.guards(c))
	}
	if len(r.owners) == 0 || r.sharedNamespace == "" {
		if o := (&object{kind: namespace, team: f.namespace}); d.chance("own-namespace", 30) {
			f.objects = append(f.objects, o)
		} else {
			r.declared = append(r.declared, o)
		}
	}
	f.protect(d, r.guards(f))

	k := drawKustomization(d, team, r.root)
	k.folder = f
	if len(r.parents) > 0 && d.chance("nested", 65) {
		k.parent = r.parents[0]
	}
	if len(r.owners) > 0 && d.chance("depends", 35) {
		k.dependsOn = append(k.dependsOn, r.owners[0].name)
	}
	if !k.parent.wait && d.chance("depends-on-parent", 12) {
		k.dependsOn = append(k.dependsOn, k.parent.name)
	}
	if f.hasVariable = f.find(claim) != nil && d.chance("variable", 20); f.hasVariable {
		k.variables = map[string]string{"SIZE": "10Gi", "REGION": maybe(d, "second-variable", 50, "north")}
	}
	r.owners = append(r.owners, k)
}

func (r *fluxRepository) render(d dice) scenario.Tree {
	tree := scenario.Tree{
		r.root.dir + "/flux-system/gotk-sync.yaml": documents(gitRepository(fluxNamespace), r.root.manifest(fluxNamespace)),
	}
	if r.secondSource {
		tree[r.root.dir+"/source.yaml"] = documents(gitRepository("workloads"))
	}
	for _, parent := range r.parents {
		tree[parent.parent.dir+"/"+parent.name+".yaml"] = documents(parent.manifest(fluxNamespace))
		tree[parent.dir+"/README.md"] = "One Kustomization for each team.\n"
	}
	for _, k := range r.owners {
		tree[k.parent.dir+"/"+k.name+".yaml"] = documents(k.manifest(choose(r.secondSource, "workloads", fluxNamespace)))
		k.folder.render(d, tree)
	}
	for _, o := range r.declared {
		tree[r.root.dir+"/namespace-"+o.key()+".yaml"] = documents(o.manifest(&folder{}))
	}
	for _, f := range r.unowned {
		f.render(d, tree)
	}
	return tree
}

func gitRepository(name string) fields {
	return fields{
		"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "GitRepository",
		"metadata": fields{"name": name, "namespace": fluxNamespace},
		"spec":     fields{"interval": "1h", "url": scenario.DefaultRemote, "ref": fields{"branch": "main"}},
	}
}

func (k *kustomization) manifest(source string) fields {
	var dependsOn []fields
	for _, name := range k.dependsOn {
		dependsOn = append(dependsOn, fields{"name": name})
	}
	variables := fields{}
	for name, value := range k.variables {
		variables[name] = value
	}
	spec := fields{
		"interval": "1h", "path": "./" + k.dir, "sourceRef": fields{"kind": "GitRepository", "name": source},
		"prune": always{!k.keepsStale}, "suspend": k.suspend, "wait": k.wait, "force": k.force,
		"deletionPolicy": k.deletionPolicy, "dependsOn": dependsOn, "postBuild": fields{"substitute": variables},
	}
	if f := k.folder; f != nil {
		spec["path"], spec["targetNamespace"] = "./"+f.path(), choose(f.explicit, "", f.namespace)
	}
	return fields{
		"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "spec": spec,
		"metadata": fields{"name": k.name, "namespace": fluxNamespace, "annotations": annotations(k.guard)},
	}
}

func (r *fluxRepository) folders() []*folder {
	var all []*folder
	for _, k := range r.owners {
		all = append(all, k.folder.withCharts()...)
	}
	return all
}

// ownerOf returns the Kustomization that applies a folder, or that applies the HelmRelease of a chart.
func (r *fluxRepository) ownerOf(f *folder) *kustomization {
	applies := func(k *kustomization) bool { return slices.Contains(k.folder.withCharts(), f) }
	return r.owners[slices.IndexFunc(r.owners, applies)]
}

func (r *fluxRepository) adopt(d dice, f, like *folder) {
	sibling := r.ownerOf(like)
	k := &kustomization{name: f.team, parent: sibling.parent, folder: f}
	if d.chance("depends", 30) {
		k.dependsOn = []string{sibling.name}
	} else if d.chance("depended-on", 30) {
		sibling.dependsOn = append(sibling.dependsOn, k.name)
	}
	r.owners = append(r.owners, k)
}

func (r *fluxRepository) retire(f *folder) {
	k := r.ownerOf(f)
	if k.folder != f {
		k.folder.objects = slices.DeleteFunc(k.folder.objects, func(o *object) bool {
			return o.release != nil && o.release.chart == f
		})
		return
	}
	r.owners = remove(r.owners, k)
	r.renameDependency(k.name, "")
}

// renameDependency replaces a name in every dependsOn. An empty new name removes it.
func (r *fluxRepository) renameDependency(old, name string) {
	for _, k := range r.owners {
		if slices.Contains(k.dependsOn, old) {
			k.dependsOn = append(remove(k.dependsOn, old), listOf(name)...)
		}
	}
}

// guards includes the guard of the wrong tool for a chart, since people mix the two up.
func (r *fluxRepository) guards(f *folder) []annotation {
	if f.format == chart {
		return []annotation{keepGuard, keepGuard, keepGuard, pruneGuard}
	}
	return []annotation{pruneGuard}
}

func (r *fluxRepository) pause(d dice) (*folder, func() string) {
	k, found := pick(d, "owner", r.owners, nil)
	if !found {
		return nil, nil
	}
	f, name, suspend := k.folder, "Kustomization "+k.name, &k.suspend
	if o := f.find(helmRelease); o != nil && d.chance("release", 50) {
		f, name, suspend = o.release.chart, o.String(), &o.release.suspend
	}
	*suspend = true
	return f, func() string {
		*suspend = false
		return "Resume " + name
	}
}
