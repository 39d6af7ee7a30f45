package load

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// pairClusters makes the two revisions agree on their clusters. A base cluster that head has under
// another name takes that name, and a directory that is an assumed root on one side is one on both.
func pairClusters(base, head *walker) {
	baseChanged := false
	for _, old := range unpaired(base, head) {
		if name := mostAlike(base, old, head, unpaired(head, base)); name != "" {
			for i := range base.roots {
				if base.roots[i].Cluster == old {
					base.roots[i].Cluster, baseChanged = name, true
				}
			}
		}
	}
	if adoptRoots(head, base) {
		head.settle()
	}
	if adoptRoots(base, head) || baseChanged {
		base.settle()
	}
}

// unpaired gives the clusters of one side's roots that the other has no root in.
func unpaired(w, other *walker) []string {
	paired := map[string]bool{}
	for _, root := range other.roots {
		paired[root.Cluster] = true
	}
	var names []string
	for _, root := range w.roots {
		if !paired[root.Cluster] {
			paired[root.Cluster], names = true, append(names, root.Cluster)
		}
	}
	return names
}

// mostAlike gives the candidate that shares the most objects with a cluster, if that is over a third of them.
func mostAlike(w *walker, cluster string, other *walker, candidates []string) (best string) {
	if len(candidates) == 0 {
		return ""
	}
	ours, most := contents(w.graph, cluster), 0
	for _, candidate := range candidates {
		theirs, shared := contents(other.graph, candidate), 0
		for id := range ours {
			if theirs[id] {
				shared++
			}
		}
		if shared > most && 3*shared > min(len(ours), len(theirs)) {
			best, most = candidate, shared
		}
	}
	return best
}

// contents gives the identities, without their cluster, of all that descends from a cluster's roots.
func contents(g *repograph.Graph, cluster string) map[repograph.ID]bool {
	ids, below := map[repograph.ID]bool{}, map[*repograph.Owner]bool{}
	for _, owner := range g.Owners {
		if below[owner] = below[owner.Parent()] || owner.Parent() == nil && owner.ID.Cluster == cluster; below[owner] {
			for _, object := range owner.Objects {
				ids[object.ID.In("")] = true
			}
		}
	}
	return ids
}

func adoptRoots(w, from *walker) (adopted bool) {
	alone := unpaired(from, w)
	for _, root := range from.roots {
		if root.Assumed && root.Dir != "" && slices.Contains(alone, root.Cluster) && w.rev.Files.IsDir(root.Dir) && !w.applies(root) {
			w.roots, adopted = append(w.roots, root), true
		}
	}
	return adopted
}

// applies reports whether an owner already reads from the directory of the other side's root.
func (w *walker) applies(root controller.Root) bool {
	return slices.ContainsFunc(w.graph.Owners, func(owner *repograph.Owner) bool {
		return slices.ContainsFunc(owner.Inputs, func(file string) bool { return tree.Within(file, root.Dir) })
	})
}
