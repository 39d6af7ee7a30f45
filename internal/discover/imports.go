package discover

import (
	"context"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// importSide is one revision, while the imports are added to its layout.
type importSide struct {
	declared []controller.DeclaredRoot
	layout   *walk.Layout
	render   func(walk.Layout) *repograph.Graph
	// fromGit is the walk of the layout without the imports, and merged the one with all of their roots and objects.
	fromGit, merged *repograph.Graph
}

// addImports gives the layouts of base and head, in that order, the same imports. So an import deletes nothing by itself.
func addImports(ctx context.Context, inputs []Input, layouts ...*walk.Layout) {
	all := inputs[0].Revision.Imports
	if len(all) == 0 {
		return
	}
	sides := make([]*importSide, len(inputs))
	for i, in := range inputs {
		sides[i] = &importSide{declared: in.Declared, layout: layouts[i], render: func(layout walk.Layout) *repograph.Graph {
			return walk.Run(ctx, in.Settings, in.Revision, repograph.Head, layout).Graph()
		}}
		sides[i].fromGit = sides[i].render(*layouts[i])
		layouts[i].Imports = map[string]*repograph.Import{}
	}
	matches := matchImports(all, sides)
	for _, m := range matches {
		m.addRoots(sides)
	}
	var clusters []string
	for _, side := range sides {
		side.merged = side.render(*side.layout)
		clusters = append(clusters, side.merged.Clusters()...)
	}
	for _, m := range matches {
		m.placeAmong(clusters, sides)
	}
	dropRefutedRoots(sides)
	dropWhatGitMakes(sides)
}

// addRoots puts the import's roots into its cluster. Where git has the manifest of one, that takes its place.
func (m *match) addRoots(sides []*importSide) {
	for _, side := range sides {
		side.layout.Imports[m.cluster] = m.Import
	}
	for _, root := range importedRoots(m.Import, m.cluster) {
		twins := m.twinsOf(root, sides)
		gitWins, hadTwin := speaksFor(twins, sides), false
		for i, side := range sides {
			twin := twins[i]
			if twin != nil {
				hadTwin = true
				side.removeRoot(twin.ID)
			}
			switch {
			case gitWins && twin != nil:
				side.addRoot(confirmed(twin, m.cluster))
			case gitWins && hadTwin: // the change takes it out of git
			default:
				side.addRoot(root)
			}
		}
	}
}

// twinsOf returns, for each revision, the root that git has for an imported one, or nil.
func (m *match) twinsOf(root controller.Root, sides []*importSide) []*repograph.Owner {
	twins := make([]*repograph.Owner, len(sides))
	for i, side := range sides {
		imported := m.alone[i].Owner(idOf(root.Manifest, controller.LocalCluster))
		for _, written := range rootsOf(side.fromGit) {
			wasTwin := i > 0 && twins[i-1] != nil && twins[i-1].ID == written.ID // the change may edit its path
			if written.ID.Cluster == m.home && (wasTwin || twins[i] == nil && isSameOwner(written, imported)) {
				twins[i] = written
			}
		}
	}
	return twins
}

// speaksFor reports whether git says more of a root than an import does: it has the whole manifest, or the config
// declares the root, or the change edits it. A guess, or a template with blanks, says less.
func speaksFor(twins []*repograph.Owner, sides []*importSide) bool {
	i := slices.IndexFunc(twins, func(twin *repograph.Owner) bool { return twin != nil })
	if i < 0 {
		return false
	}
	first, last := twins[i], twins[len(twins)-1]
	if first.Assumed {
		return slices.ContainsFunc(sides[i].declared, func(root controller.DeclaredRoot) bool { return slices.Contains(first.Paths, root.Path) })
	}
	m := first.Object.Manifest
	isEdited := last != nil && !last.Object.Manifest.Equal(m)
	return isEdited || m.Inferred == repograph.NotInferred && !unknown.In(m.JSON)
}

// confirmed returns a root of git without the guesses that made it one.
func confirmed(twin *repograph.Owner, cluster string) controller.Root {
	return controller.Root{Cluster: cluster, Manifest: twin.Object.Manifest, Assumed: twin.Assumed}
}

func (s *importSide) addRoot(root controller.Root) {
	id := idOf(root.Manifest, root.Cluster)
	if !slices.ContainsFunc(s.layout.Roots, func(other controller.Root) bool { return idOf(other.Manifest, other.Cluster) == id }) {
		s.layout.Roots = append(s.layout.Roots, root)
	}
}

// removeRoot keeps the objects that came with the root.
func (s *importSide) removeRoot(id repograph.ID) {
	s.layout.Roots = slices.DeleteFunc(s.layout.Roots, func(root controller.Root) bool {
		if idOf(root.Manifest, root.Cluster) != id {
			return false
		}
		for _, m := range root.Context {
			s.layout.Context = append(s.layout.Context, walk.Placed{Cluster: root.Cluster, Manifest: m})
		}
		return true
	})
}

// placeAmong finds a cluster for an import that has no roots: a destination of that name. It says so if there is none.
func (m *match) placeAmong(clusters []string, sides []*importSide) {
	if slices.Contains(clusters, m.cluster) {
		return
	}
	destination := namedLike(m.Name, clusters)
	for _, side := range sides {
		delete(side.layout.Imports, m.cluster)
		if destination != "" && side.layout.Imports[destination] == nil {
			side.layout.Imports[destination] = m.Import
			continue
		}
		side.layout.Assumptions = append(side.layout.Assumptions, repograph.Assumption{
			Kind: repograph.AssumedImport, Subject: m.File, Message: m.File + " describes no cluster of this repository",
			Evidence: "it has no root, and no cluster has its name; rename the file after its cluster",
		})
	}
}
