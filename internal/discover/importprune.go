package discover

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/refs"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// dropRefutedRoots takes out the roots that the imports show to be none. One that is none at base is none at head:
// if its parent lets go of it, that is a deletion.
func dropRefutedRoots(sides []*importSide) {
	var refuted []repograph.ID
	for i, side := range sides {
		refuted = append(refuted, side.appliedRoots()...)
		for _, guess := range side.duplicateGuesses() {
			if i > 0 && !slices.Contains(refuted, guess.ID) {
				continue // the change adds it, so no import could have it
			}
			refuted = append(refuted, guess.ID)
			file, imported := guess.Object.Manifest.Origin.Path, side.merged.ImportOf(guess.ID.Cluster)
			side.layout.Assumptions = append(side.layout.Assumptions, repograph.Assumption{
				Kind: repograph.AssumedSkipped, Subject: file, Answer: repograph.Yes,
				Message: "nothing applies " + file, Evidence: imported.Title() + " lacks it, and has a root that applies the same objects",
			})
		}
		for _, id := range refuted {
			side.removeRoot(id)
		}
		side.doubtLackedSets()
	}
}

// doubtLackedSets opens the question whether a guessed ApplicationSet is applied, if it takes its clusters from an import
// that has other sets and lacks this one. Its Applications would otherwise rest on a fact that speaks against them.
func (s *importSide) doubtLackedSets() {
	for i, root := range s.layout.Roots {
		id, imported := idOf(root.Manifest, root.Cluster), s.merged.ImportOf(root.Cluster)
		written := s.fromGit.Owner(id)
		if written == nil || !isGuess(s.merged.Owner(id)) || id.Kind != repograph.ApplicationSet.Kind {
			continue
		}
		needsImport := len(written.GapsBeyond(s.merged.Owner(id))) > 0
		if needsImport && slices.Contains(imported.Listed, id.Kind) {
			s.layout.Roots[i].Assumptions = append(slices.Clip(root.Assumptions), repograph.Assumption{
				Kind: repograph.AssumedRoot, Subject: root.Manifest.Origin.Path,
				Message: id.Title() + " has been applied since " + imported.Title(), Evidence: "git has it, and the import does not",
			})
		}
	}
}

func isGuess(root *repograph.Owner) bool {
	return slices.ContainsFunc(root.Assumptions, func(a repograph.Assumption) bool { return a.Kind == repograph.AssumedRoot })
}

// appliedRoots returns the roots that another root of an imported cluster applies. Of those that apply each other, one stays.
func (s *importSide) appliedRoots() []repograph.ID {
	readers := map[string][]*repograph.Owner{}
	for _, owner := range s.merged.Owners {
		for _, file := range owner.Inputs {
			readers[file] = append(readers[file], owner)
		}
	}
	var applied []repograph.ID
	parents := map[*repograph.Owner]*repograph.Owner{}
	for _, root := range rootsOf(s.merged) {
		var appliers []*repograph.Owner
		for _, object := range s.merged.Copies(root.ID) {
			appliers = append(appliers, object.Owner)
		}
		if isGuess(root) {
			appliers = append(appliers, readers[root.Object.Manifest.Origin.Path]...)
		}
		for _, applier := range appliers {
			top := applier.Root()
			for parents[top] != nil {
				top = parents[top]
			}
			if top != root && s.merged.Imports[top.ID.Cluster] != nil {
				applied, parents[root] = append(applied, root.ID), top
				break
			}
		}
	}
	return applied
}

// duplicateGuesses returns the guessed roots of which a root that is no guess applies most objects too.
// Git often keeps an example of what an installer really applies.
func (s *importSide) duplicateGuesses() []*repograph.Owner {
	isCertain := func(object *repograph.Object) bool { return !isGuess(object.Owner.Root()) }
	surplus := map[*repograph.Owner]int{}
	for object := range s.merged.Objects() {
		if slices.ContainsFunc(s.merged.Copies(object.ID), isCertain) {
			surplus[object.Owner.Root()]++
		} else {
			surplus[object.Owner.Root()]--
		}
	}
	return slices.DeleteFunc(rootsOf(s.merged), func(root *repograph.Owner) bool {
		return !isGuess(root) || surplus[root] <= 0 || len(s.merged.ImportOf(root.ID.Cluster).Roots) == 0
	})
}

// dropWhatGitMakes takes out of the imports each object that git provides. At head that includes what git provided at base,
// since an import must not stand in for what the change removes.
func dropWhatGitMakes(sides []*importSide) {
	makers := make([]gitMaker, len(sides))
	for i, side := range sides {
		makers[i] = gitMaker{side.merged, refs.NewIndex(side.merged)}
	}
	for i, side := range sides {
		for cluster, imported := range side.layout.Imports {
			rest := *imported
			rest.Objects = slices.DeleteFunc(slices.Clone(imported.Objects), func(m *repograph.Manifest) bool {
				witnesses := makers[:i+1]
				if isOutline(m) {
					witnesses = makers // it would pass for an earlier version of what the change adds
				}
				return slices.ContainsFunc(witnesses, func(git gitMaker) bool { return git.makes(idOf(m, cluster)) })
			})
			rest.Argo.Clusters = slices.DeleteFunc(slices.Clone(imported.Argo.Clusters), func(c repograph.ArgoCluster) bool {
				return slices.ContainsFunc(makers[:i+1], func(git gitMaker) bool { return git.shows(c.Secret.In(cluster)) })
			})
			side.layout.Imports[cluster] = &rest
		}
	}
}

// isOutline reports whether an import has only the name and the keys of an object.
func isOutline(m *repograph.Manifest) bool {
	kind := manifest.GroupKind(m)
	return kind.Group == "" || kind == repograph.StorageClass
}

// gitMaker tells what one revision provides without the objects of an import.
type gitMaker struct {
	graph *repograph.Graph
	index *refs.Index
}

func (g gitMaker) makes(id repograph.ID) bool {
	return slices.ContainsFunc(g.index.Providers(id), func(p refs.Provision) bool { return p.By.Manifest.Origin.Imported == "" })
}

// shows reports whether git has an object in plain text.
func (g gitMaker) shows(id repograph.ID) bool {
	object := g.graph.Object(id)
	return object != nil && object.Manifest.Origin.Imported == "" && !object.Manifest.Encrypted
}
