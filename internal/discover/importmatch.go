package discover

import (
	"maps"
	"path"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// match is an import, and what it has in common with the roots that git shows.
type match struct {
	*repograph.Import
	// alone has, for each revision, the walk of the import's roots by themselves.
	alone []*repograph.Graph
	// home is the cluster of git's roots that it describes, or "". cluster is its name in the graph.
	home, cluster string
}

func importedRoots(imported *repograph.Import, cluster string) []controller.Root {
	roots := make([]controller.Root, len(imported.Roots))
	for i, m := range imported.Roots {
		roots[i] = controller.Root{Cluster: cluster, Manifest: m}
	}
	return roots
}

// matchImports tells which cluster each import describes. A cluster keeps the name that git gives it, unless several
// imports describe it: then the same roots run in several clusters, and each has the name of its import.
func matchImports(all []*repograph.Import, sides []*importSide) []*match {
	var matches []*match
	for _, imported := range all {
		m := &match{Import: imported}
		for _, side := range sides {
			m.alone = append(m.alone, side.render(walk.Layout{
				Roots:   importedRoots(imported, controller.LocalCluster),
				Imports: map[string]*repograph.Import{controller.LocalCluster: imported},
			}))
		}
		m.Import = m.withoutStrangers()
		m.home = m.findHome(sides)
		matches = append(matches, m)
	}
	giveOnlyHome(matches, sides)
	claims := map[string]int{}
	for _, m := range matches {
		claims[m.home]++
	}
	for _, m := range matches {
		if m.cluster = m.home; m.home == "" || claims[m.home] > 1 {
			m.cluster = m.Name
		}
	}
	return matches
}

// withoutStrangers returns the import with only the roots that lead to a repository at hand. No change can reach
// the others, so they only exist. If none is seen to lead here, any may, once it is downloaded.
func (m *match) withoutStrangers() *repograph.Import {
	leadsHere := map[*repograph.Manifest]bool{}
	for _, g := range m.alone {
		for _, owner := range g.Owners {
			if len(owner.Paths)+len(owner.Inputs) > 0 {
				leadsHere[owner.Root().Object.Manifest] = true
			}
		}
	}
	if len(leadsHere) == 0 {
		return m.Import
	}
	narrowed := *m.Import
	narrowed.Roots, narrowed.Objects = nil, slices.Clip(m.Objects)
	for _, root := range m.Roots {
		if leadsHere[root] {
			narrowed.Roots = append(narrowed.Roots, root)
		} else {
			narrowed.Objects = append(narrowed.Objects, root)
		}
	}
	return &narrowed
}

// findHome returns the cluster whose owners are most like the import's, or else the one of its name, or "".
func (m *match) findHome(sides []*importSide) string {
	likeness := map[string]int{}
	var clusters []string
	for i, side := range sides {
		addLikeness(likeness, m.alone[i], side.fromGit)
		clusters = append(clusters, side.fromGit.Clusters()...)
	}
	if len(likeness) == 0 {
		return namedLike(m.Name, clusters)
	}
	most := slices.Max(slices.Collect(maps.Values(likeness)))
	maps.DeleteFunc(likeness, func(_ string, score int) bool { return score < most })
	likest := slices.Collect(maps.Keys(likeness))
	if len(likest) == 1 {
		return likest[0]
	}
	return namedLike(m.Name, likest)
}

// giveOnlyHome is for a repository whose roots are all in one cluster, which no import resembles.
// If just one import can be that cluster, it is.
func giveOnlyHome(matches []*match, sides []*importSide) {
	var homes []string
	for _, side := range sides {
		for _, root := range side.layout.Roots {
			homes = append(homes, root.Cluster)
		}
	}
	if homes = sortedSet(homes); len(homes) != 1 || slices.ContainsFunc(matches, func(m *match) bool { return m.home == homes[0] }) {
		return
	}
	fromGit := sides[len(sides)-1].fromGit
	possible := slices.DeleteFunc(slices.Clone(matches), func(m *match) bool {
		if m.home != "" || m.rivals(homes[0], fromGit) {
			return true
		}
		if len(m.Roots)+len(m.Argo.Clusters) > 0 {
			return false
		}
		mayBeDestination := len(fromGit.Clusters()) > 1 && m.Versions.Flux+m.Versions.Argo == ""
		return mayBeDestination || len(matches) > 1
	})
	if len(possible) == 1 {
		possible[0].home = homes[0]
	}
}

// addLikeness counts, for each cluster, the owners that the import has too, and the roots whose files it reads.
func addLikeness(likeness map[string]int, alone, fromGit *repograph.Graph) {
	read := map[string]bool{}
	for _, owner := range alone.Owners {
		for _, file := range owner.Inputs {
			read[file] = true
		}
	}
	roots := rootsOf(alone)
	for _, written := range fromGit.Owners {
		if written.Parent() == nil && read[written.Object.Manifest.Origin.Path] {
			likeness[written.ID.Cluster]++
		}
		for _, imported := range roots {
			if !isSameOwner(written, imported) {
				continue
			}
			likeness[written.ID.Cluster]++
			if len(written.Objects) > 0 && slices.EqualFunc(written.Objects, imported.Objects, haveSameContent) {
				likeness[written.ID.Cluster]++
			}
		}
	}
}

func haveSameContent(a, b *repograph.Object) bool { return a.Manifest.Equal(b.Manifest) }

// isSameOwner reports whether git describes an owner of an import. Each cluster may have its own flux-system or root,
// so the name alone proves nothing.
func isSameOwner(written, imported *repograph.Owner) bool {
	if written.ID.GroupKind() != imported.ID.GroupKind() || written.ID.Name != imported.ID.Name && !written.Assumed {
		return false
	}
	isBlank := len(written.Paths) == 0 && !written.Assumed // its path may be left for an installer to fill in
	return isBlank || slices.Equal(written.Paths, imported.Paths)
}

// rivals reports whether a cluster has another owner under the name of one of the import's roots.
func (m *match) rivals(cluster string, fromGit *repograph.Graph) bool {
	return slices.ContainsFunc(m.Roots, func(root *repograph.Manifest) bool { return fromGit.Owner(idOf(root, cluster)) != nil })
}

// namedLike returns the one cluster that has a name, perhaps after a folder or a hub, or "".
func namedLike(name string, clusters []string) string {
	if slices.Contains(clusters, name) {
		return name
	}
	like := slices.DeleteFunc(sortedSet(clusters), func(cluster string) bool { return path.Base(cluster) != name })
	if len(like) != 1 {
		return ""
	}
	return like[0]
}

func sortedSet(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

func rootsOf(g *repograph.Graph) []*repograph.Owner {
	return slices.DeleteFunc(slices.Clone(g.Owners), func(owner *repograph.Owner) bool { return owner.Parent() != nil })
}
