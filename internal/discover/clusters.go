package discover

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// nameClusters gives a cluster to each root that has none. Roots share one unless they can't: rivals are named by the
// shortest path that sets them apart, and the others join the cluster in whose directory they lie.
func (f *finder) nameClusters() {
	var named, unnamed []*entry
	for _, e := range f.kept {
		if e.Cluster == "" {
			unnamed = append(unnamed, e)
		} else {
			named = append(named, e)
		}
	}
	f.clusterByPath = rivalNames(unnamed)
	aliases := map[string]string{}
	for _, e := range unnamed {
		if home := f.homeOf(e.file); e.alias != "" {
			aliases[home] = controller.RemoteCluster(home, e.alias)
		}
	}
	joined := soleFluxCluster(named, unnamed)
	for _, e := range unnamed {
		home := f.homeOf(e.file)
		e.cluster = cmp.Or(aliases[home], home)
		if home != controller.LocalCluster {
			e.assumeCluster("other roots apply the same objects, so they can't share a cluster")
		} else if joined != "" && e.cluster == home {
			e.cluster = joined
			e.assumeCluster("that is the only cluster of Flux in this repository")
		}
	}
}

func (e *entry) assumeCluster(evidence string) {
	e.assumptions = append(e.assumptions, repograph.Assumption{
		Kind: repograph.AssumedCluster, Subject: e.cluster, Evidence: evidence, Answer: repograph.Yes,
		Message: fmt.Sprintf("%s is applied in the cluster %s", e.rev.Path(e.Path), e.cluster),
		Config:  strings.Replace(e.configLine(), "}", ", name: "+e.cluster+"}", 1),
	})
}

// homeOf returns the cluster of the rival that a file is, or in whose directory it lies.
func (f *finder) homeOf(file string) string {
	for name := file; name != "."; name = path.Dir(name) {
		if home := f.clusterByPath[name]; home != "" {
			return home
		}
	}
	return controller.LocalCluster
}

// soleFluxCluster returns the cluster that the unnamed roots join: the only one of Flux, unless one of them is its rival.
func soleFluxCluster(named, unnamed []*entry) string {
	named = slices.DeleteFunc(slices.Clone(named), func(e *entry) bool { return e.Basis == controller.BesideRoot })
	if len(named) != 1 || named[0].engine != repograph.Flux || len(unnamed) == 0 {
		return ""
	}
	if rivalNames(slices.Concat(named, unnamed))[named[0].file] != "" {
		return ""
	}
	return named[0].cluster
}

// rivalNames names the cluster of each entry that can't share one with another: both have an owner of one name, or
// most objects of one are also the other's. It maps the entry's file, and the name itself, to the name.
func rivalNames(entries []*entry) map[string]string {
	names := map[string]string{}
	if len(entries) < 2 {
		return names
	}
	entries = slices.SortedFunc(slices.Values(entries), func(a, b *entry) int { return strings.Compare(a.file, b.file) })
	// In sorted order, the rival with the longest common path is a neighbour, so each identity keeps only its last holder.
	last, size := map[repograph.ID]*entry{}, map[*entry]int{}
	shared := map[[2]*entry]int{}
	const alwaysRivals = 1 << 30
	for _, e := range entries {
		for id, isOwner := range e.identities() {
			size[e]++
			if other := last[id]; other != nil && isOwner {
				shared[[2]*entry{other, e}] = alwaysRivals
			} else if other != nil {
				shared[[2]*entry{other, e}]++
			}
			last[id] = e
		}
	}
	for rivals, count := range shared {
		if count < 2 || 2*count <= min(size[rivals[0]], size[rivals[1]]) {
			continue
		}
		for i, e := range rivals {
			if name := distinguishing(e.file, rivals[1-i].file); len(name) > len(names[e.file]) {
				names[e.file] = name
			}
		}
	}
	for _, e := range entries {
		if name := names[e.file]; name != "" && names[name] == "" {
			names[name] = name
		}
	}
	return names
}

// identities returns what an entry puts into its own cluster, and whether each is an owner of its engine.
// Such an owner has no namespace here, since kubectl apply -n may supply it.
func (e *entry) identities() map[repograph.ID]bool {
	ids := map[repograph.ID]bool{}
	for _, owner := range e.graph.Owners {
		if owner.ID.Cluster == e.walkedCluster() && owner.Engine == e.engine {
			ids[owner.ID.GroupKind().Named("", "", owner.ID.Name)] = true
		}
		for _, object := range owner.Objects {
			if object.Owns == nil && object.ID.Cluster == e.walkedCluster() {
				ids[object.ID.In("")] = false
			}
		}
	}
	return ids
}

// distinguishing returns the shortest part of a path that another does not begin with.
func distinguishing(file, other string) string {
	ours, theirs := strings.Split(file, "/"), strings.Split(other, "/")
	for i := range min(len(ours), len(theirs)) {
		if ours[i] != theirs[i] {
			return path.Join(ours[:i+1]...)
		}
	}
	return file
}

// addContext gives each Argo CD cluster the projects and cluster Secrets that no owner applies or leaves out.
func (f *finder) addContext(layout *walk.Layout) {
	besideRoot, firstRoot := map[string]bool{}, map[string]int{}
	for i, root := range slices.Backward(layout.Roots) {
		if manifest.GroupKind(root.Manifest).Group == repograph.Application.Group {
			besideRoot[path.Dir(root.Manifest.Origin.Path)], firstRoot[root.Cluster] = true, i
		}
	}
	for _, m := range f.context {
		file := m.Origin.Path
		if len(f.reached.readers[file]) > 0 || len(f.reached.sameDir[path.Dir(file)]) > 0 {
			continue
		}
		for i := range layout.Roots {
			root := &layout.Roots[i]
			home := f.homeOf(file)
			if first, isArgo := firstRoot[root.Cluster]; !isArgo || first != i || home != controller.LocalCluster && home != root.Cluster {
				continue
			}
			placed := manifest.InNamespace(m, root.Manifest.Namespace)
			root.Context = append(slices.Clip(root.Context), placed)
			id := idOf(placed, root.Cluster)
			layout.Assumptions = append(layout.Assumptions, repograph.Assumption{
				Kind: repograph.AssumedObject, Subject: file, Object: id, Answer: repograph.YesIf(besideRoot[path.Dir(file)]),
				Message: id.Title() + " is in the cluster as " + file + " has it", Evidence: "nothing in git applies that file",
				Config: fmt.Sprintf("roots: [{engine: argo, path: %s}]", file),
			})
		}
	}
}
