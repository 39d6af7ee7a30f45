// Package discover is the only stage that guesses. From the files of a revision and the config it works out the
// roots, their clusters and which sources are this repository, and records each guess with its evidence.
// docs/discovery.md explains the steps.
package discover

import (
	"slices"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Input is one revision, and what is needed to search it.
type Input struct {
	Revision    *controller.Revision
	Controllers []controller.Controller
	Declared    []controller.DeclaredRoot
	// Walk renders all below some roots. It is called from several goroutines.
	Walk func(roots []controller.Root) *repograph.Graph
}

// Layout is where the walk of one revision starts.
type Layout struct {
	Roots []controller.Root
	// Assumptions are the guesses that belong to no root, such as what was skipped.
	Assumptions []repograph.Assumption
	// Inputs are the files of the overlays and charts from which the roots were made.
	Inputs []string
}

// Find returns the layout of one revision. Others are the clones of further repositories.
func Find(in Input, others []*controller.Revision) Layout {
	locateSources(in.Controllers, []*controller.Revision{in.Revision}, others)
	return search(in, others).layout()
}

// FindPair returns the layouts of base and head, which agree on their sources and on the names of their clusters.
func FindPair(base, head Input, others []*controller.Revision) (Layout, Layout) {
	locateSources(head.Controllers, []*controller.Revision{base.Revision, head.Revision}, others)
	var before, after *finder
	var group sync.WaitGroup
	group.Go(func() { before = search(base, others) })
	after = search(head, others)
	group.Wait()
	pair(before, after)
	return before.layout(), after.layout()
}

// finder is the search of one revision.
type finder struct {
	Input
	// kept holds the entries that are roots.
	kept    []*entry
	reached reachIndex
	// clusterByPath has the cluster of each root that conflicts with another one. Its keys are the root's file and the cluster's directory.
	clusterByPath map[string]string
	// context holds the objects that an installer may have applied.
	context     []*repograph.Manifest
	assumptions []repograph.Assumption
	// setAside are the candidates that were not walked: those in a skipped directory, and those that can't be parsed.
	setAside []*entry
}

func search(in Input, others []*controller.Revision) *finder {
	f := &finder{Input: in, reached: newReachIndex()}
	var entries []*entry
	for _, rev := range slices.Concat([]*controller.Revision{in.Revision}, others) {
		entries = append(entries, f.gather(rev)...)
	}
	f.chooseRoots(entries)
	f.notePossibleParents()
	f.nameClusters()
	return f
}

// gather asks each controller for its candidates in one repository.
func (f *finder) gather(rev *controller.Revision) []*entry {
	var entries []*entry
	for _, c := range f.Controllers {
		declared := slices.DeleteFunc(slices.Clone(f.Declared), func(root controller.DeclaredRoot) bool {
			return root.Engine != c.Engine() || rev != f.Revision
		})
		offer := c.Offer(rev, declared)
		for _, candidate := range offer.Candidates {
			entries = append(entries, newEntry(rev, c.Engine(), candidate))
		}
		for _, file := range slices.DeleteFunc(slices.Clone(offer.Unreadable), Skips) {
			f.setAside = append(f.setAside, newEntry(rev, c.Engine(), controller.Candidate{File: file, Path: file, Evidence: "it can't be parsed", Reads: []string{"."}}))
		}
		for _, m := range offer.Context {
			if !Skips(m.Origin.Path) {
				f.context = append(f.context, inRepository(rev, m))
			}
		}
	}
	return entries
}

func (f *finder) layout() Layout {
	layout := Layout{Assumptions: f.assumptions}
	taken := map[repograph.ID]bool{}
	for _, e := range f.kept {
		layout.Inputs = append(layout.Inputs, e.inputs...)
		for _, root := range e.roots {
			root.Cluster = e.cluster
			root.Assumptions = slices.Concat(root.Assumptions, e.assumptions)
			if id := idOf(root.Manifest, root.Cluster); !taken[id] {
				taken[id] = true
				layout.Roots = append(layout.Roots, root)
			}
		}
	}
	f.addContext(&layout)
	return layout
}
