package discover

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// pair makes two revisions agree on their clusters and roots.
func pair(base, head *finder) {
	renameClusters(base, head)
	dropFormerChildren(base, head)
	keepFluxRoots(base, head)
	for _, cluster := range base.clustersMissingFrom(head) {
		head.assumptions = append(head.assumptions, repograph.Assumption{
			Kind: repograph.AssumedCluster, Subject: cluster, Answer: repograph.Yes,
			Message:  "the cluster " + cluster + " is retired, so nothing is deleted in it",
			Evidence: "the change removes every root that it has",
		})
	}
}

func (f *finder) clustersMissingFrom(other *finder) []string {
	seen := map[string]bool{}
	for _, e := range other.kept {
		seen[e.cluster] = true
	}
	var names []string
	for _, e := range f.kept {
		if !seen[e.cluster] {
			seen[e.cluster], names = true, append(names, e.cluster)
		}
	}
	return names
}

// renameClusters gives a base cluster the name of the new cluster at head that shares the most objects with it,
// if that is over a third of them.
func renameClusters(base, head *finder) {
	added := head.clustersMissingFrom(base)
	for _, old := range base.clustersMissingFrom(head) {
		if len(added) == 0 {
			return
		}
		ours, best, most := base.contents(old), "", 0
		for _, name := range added {
			theirs, shared := head.contents(name), 0
			for id := range ours {
				if theirs[id] {
					shared++
				}
			}
			if shared > most && 3*shared > min(len(ours), len(theirs)) {
				best, most = name, shared
			}
		}
		for _, e := range base.kept {
			if e.cluster == old && best != "" {
				e.cluster = best
			}
		}
		added = slices.DeleteFunc(added, func(name string) bool { return name == best })
	}
}

// contents returns the identities, without their cluster, of all that descends from a cluster's roots.
func (f *finder) contents(cluster string) map[repograph.ID]bool {
	ids := map[repograph.ID]bool{}
	for _, e := range f.kept {
		if e.cluster == cluster {
			for object := range e.graph.Objects() {
				ids[object.ID.In("")] = true
			}
		}
	}
	return ids
}

// dropFormerChildren takes out a new root that a surviving root applied at base: its parent is gone and its file
// stays behind, or its file has moved to where the parent does not look.
func dropFormerChildren(base, head *finder) {
	atBase, atHead := map[string]bool{}, map[string]bool{}
	for _, e := range base.kept {
		atBase[e.file] = true
	}
	for _, e := range head.kept {
		atHead[e.file] = true
	}
	head.kept = slices.DeleteFunc(head.kept, func(e *entry) bool {
		if atBase[e.file] || e.Basis <= controller.Bootstrapped {
			return false
		}
		wasChild := slices.ContainsFunc(base.kept, func(parent *entry) bool {
			return atHead[parent.file] && (base.reached.readers[e.file][parent] || !e.isProven() && parent.appliesRootsOf(e))
		})
		if wasChild {
			head.skip(e, "it was applied from git at base, and no longer is")
		}
		return wasChild
	})
}

// appliesRootsOf reports whether each root of another entry, of the same cluster, is below this one.
func (e *entry) appliesRootsOf(other *entry) bool {
	return e.cluster == other.cluster && !slices.ContainsFunc(other.roots, func(root controller.Root) bool {
		owner := e.graph.Owner(idOf(root.Manifest, e.walkedCluster()))
		return owner == nil || owner.Parent() == nil
	})
}

// keepFluxRoots lets Flux go on applying a directory whose root only one revision shows.
func keepFluxRoots(base, head *finder) {
	atHead := map[string]*entry{}
	for _, e := range head.kept {
		if e.Basis != controller.BesideRoot {
			atHead[e.cluster] = e
		}
	}
	added := head.clustersMissingFrom(base)
	for _, e := range base.kept {
		after := atHead[e.cluster]
		switch dir := e.roots[0].Dir; {
		case dir == "":
		case after == nil && head.hasUnappliedDirectory(e):
			head.kept = append(head.kept, e.assumedToStay())
		case after != nil && after.Basis > controller.Unreferenced && after.roots[0].Assumed && after.roots[0].Dir == dir && !e.roots[0].Assumed:
			after.roots = e.assumedToStay().roots
		}
	}
	for _, cluster := range added {
		if e := atHead[cluster]; e != nil && e.roots[0].Assumed && e.roots[0].Dir != "" && base.hasUnappliedDirectory(e) {
			base.kept = append(base.kept, e)
		}
	}
}

// assumedToStay returns a base entry as it lives on in the cluster when its manifest has left git.
func (e *entry) assumedToStay() *entry {
	stays := *e
	stays.roots = slices.Clone(e.roots)
	stays.roots[0].Assumed, stays.roots[0].Context = true, nil
	return &stays
}

// hasUnappliedDirectory reports whether this revision has the directory of the other's root, and no owner reads from it.
func (f *finder) hasUnappliedDirectory(e *entry) bool {
	dir := e.roots[0].Dir
	return f.Revision.Files.IsDir(dir) && !slices.ContainsFunc(f.Revision.Files.Under(dir), func(file tree.File) bool {
		return slices.ContainsFunc(f.kept, func(kept *entry) bool { return f.reached.readers[file.Path][kept] })
	})
}
