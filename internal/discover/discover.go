// Package discover works out, from the files of a revision and the config, the roots, their clusters and which
// sources are this repository. It records each guess with its evidence, and with whether that settles it.
// docs/discovery.md explains the steps.
package discover

import (
	"context"
	"slices"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Input is one revision, and what is needed to search it.
type Input struct {
	Revision *controller.Revision
	Declared []controller.DeclaredRoot
	walk.Settings
}

// Find returns the layout of one revision. Others are the clones of further repositories.
func Find(ctx context.Context, in Input, others []*controller.Revision) walk.Layout {
	locateSources(in.Controllers, []*controller.Revision{in.Revision}, others)
	layout := search(ctx, in, others).layout()
	addImports(ctx, []Input{in}, &layout)
	return layout
}

// FindPair returns the layouts of base and head, which agree on their sources and on the names of their clusters.
func FindPair(ctx context.Context, base, head Input, others []*controller.Revision) (walk.Layout, walk.Layout) {
	locateSources(head.Controllers, []*controller.Revision{base.Revision, head.Revision}, others)
	var before, after *finder
	var group sync.WaitGroup
	group.Go(func() { before = search(ctx, base, others) })
	after = search(ctx, head, others)
	group.Wait()
	pair(before, after)
	baseLayout, headLayout := before.layout(), after.layout()
	addImports(ctx, []Input{base, head}, &baseLayout, &headLayout)
	return baseLayout, headLayout
}

// finder is the search of one revision.
type finder struct {
	Input
	// render renders all below some roots, as if they were alone. It is called from several goroutines.
	render func([]controller.Root) *repograph.Graph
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

func search(ctx context.Context, in Input, others []*controller.Revision) *finder {
	f := &finder{Input: in, reached: newReachIndex()}
	f.render = func(roots []controller.Root) *repograph.Graph {
		return walk.Run(ctx, in.Settings, in.Revision, repograph.Head, walk.Layout{Roots: roots}).Graph()
	}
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

func (f *finder) layout() walk.Layout {
	layout := walk.Layout{Assumptions: f.assumptions}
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
	f.addHelmfiles(&layout)
	return layout
}
