package argocd

import (
	"maps"
	"path"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Roots takes every owner that a person could apply for a candidate, walks them, and keeps those
// that no other one accounts for.
func (argo) Roots(rev *controller.Revision, declared []controller.DeclaredRoot, walk func([]controller.Root) *repograph.Graph) []controller.Root {
	var candidates []*candidate
	for _, root := range declared {
		if root.Engine == repograph.ArgoCD {
			candidates = append(candidates, declaredCandidate(rev.Files, root.Path))
		}
	}
	if written := scan(rev); len(candidates)+len(written.Owners)+len(written.Mentions) == 0 {
		return nil
	}
	f := newFinder(rev)
	candidates = append(candidates, f.candidates()...)
	for i, c := range candidates {
		c.order = i
	}

	// Most candidates are children of a few. Walking those few first spares the walk of the rest.
	t := newTerritory()
	likely, rest := splitLikely(candidates)
	t.survey(likely, walk)
	t.survey(slices.DeleteFunc(rest, func(c *candidate) bool { return t.readers[c.place] != nil }), walk)

	unused := t.unusedReleases(candidates)
	roots := slices.DeleteFunc(candidates, func(c *candidate) bool {
		return !c.declared && (c.reach == nil || unused[c.entry] || t.outranked(c))
	})
	looseContext := slices.DeleteFunc(slices.Clone(scan(rev).Context), func(m *repograph.Manifest) bool {
		return len(t.readers[m.Origin.Path]) > 0 || !f.isLoose(m) || len(t.beside[path.Dir(m.Origin.Path)]) > 0
	})
	return inInstances(roots, looseContext)
}

// splitLikely sets apart the candidates that lie in a source directory of another.
func splitLikely(candidates []*candidate) (likely, rest []*candidate) {
	sources := map[string]candidateSet{}
	for _, c := range candidates {
		for _, use := range gitUses(c.Manifest) {
			note(sources, use.Dir, c)
		}
	}
	for _, c := range candidates {
		inside := false
		for dir := path.Dir(c.place); dir != "." && !inside; dir = path.Dir(dir) {
			inside = len(sources[dir]) > 1 || len(sources[dir]) == 1 && !sources[dir][c]
		}
		if inside && !c.declared {
			rest = append(rest, c)
		} else {
			likely = append(likely, c)
		}
	}
	return likely, rest
}

// unusedReleases picks the ways of installing a chart that nobody seems to use, and forgets what
// they reach. A release that renders itself is in use. Failing that, a chart that no owner reads is
// installed with each of its other values files, or with its own if it has no others.
func (t *territory) unusedReleases(candidates []*candidate) map[*entry]bool {
	unused := map[*entry]bool{}
	for _, c := range candidates {
		if c.chart != "" {
			unused[c.entry] = t.readers[c.chart] != nil || c.hasVariants && c.place == c.chart
		}
	}
	for _, c := range candidates {
		if c.chart != "" && c.reach != nil && c.reach.self != nil && t.readers[c.place][c] {
			unused[c.entry] = false
		}
	}
	for _, index := range []map[string]candidateSet{t.readers, t.beside, t.below, t.around} {
		for _, set := range index {
			maps.DeleteFunc(set, func(c *candidate, _ bool) bool { return unused[c.entry] })
		}
	}
	return unused
}
