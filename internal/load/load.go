// Package load turns two revisions into a change: it walks the owners from their roots, and asks
// each controller what becomes of every object.
package load

import (
	"context"
	"maps"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/discover"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Loader renders the revisions of one repository.
type Loader struct {
	Controllers []controller.Controller
	Repo        *controller.Repo
	Declared    []controller.DeclaredRoot
	// Stateful adds kinds to those that are known to hold data.
	Stateful []repograph.GroupKind
	// Provided holds globs of the objects that are made outside git.
	Provided []string
	// Schemas holds folders of the repository, and URL templates of catalogs.
	Schemas []string
	// All also searches the releases that the change leaves alone for unused values.
	All bool
	// Others are the clones of further repositories. They are the same in base and head.
	Others []*controller.Revision
}

// Graph renders one revision, as head.
func (l *Loader) Graph(ctx context.Context, files *tree.Tree) *repograph.Graph {
	rev := l.revision(files)
	w := l.newWalker(rev, repograph.Head)
	w.load(ctx, discover.Find(l.discovery(ctx, rev), l.Others))
	w.review()
	return w.graph
}

// Compare renders both revisions, and works out what the controllers do between them.
func (l *Loader) Compare(ctx context.Context, baseFiles, headFiles *tree.Tree) *repograph.Change {
	base, head := l.newWalker(l.revision(baseFiles), repograph.Base), l.newWalker(l.revision(headFiles), repograph.Head)
	baseLayout, headLayout := discover.FindPair(l.discovery(ctx, base.rev), l.discovery(ctx, head.rev), l.Others)
	var group sync.WaitGroup
	group.Go(func() { base.load(ctx, baseLayout) })
	head.load(ctx, headLayout)
	group.Wait()
	files := diff(baseFiles, headFiles)
	head.buildOn(ctx, base)
	// An object must have one identity on both sides, even if only one of them has its CRD.
	scopes := maps.Clone(base.scopes)
	maps.Copy(scopes, head.scopes)
	for _, w := range []*walker{base, head} {
		if w.learn(scopes) {
			w.settle(ctx)
		}
	}
	group.Go(base.review)
	head.review()
	group.Wait()
	change := &repograph.Change{Base: base.graph, Head: head.graph, Files: files}
	decideFates(ctx, change, baseFiles, head)
	change.Unlisted = findUnlisted(change, baseFiles, head.rev)
	change.Reinstalls = l.findReinstalls(change)
	change.Coverage = findCoverage(change, base.rev, head.rev)
	change.Ineffective = l.findIneffective(change, baseFiles, headFiles)
	l.findUnusedValues(change, base, head)
	return change
}

func (l *Loader) revision(files *tree.Tree) *controller.Revision {
	l.Repo.Skips = discover.Skips
	for _, other := range l.Others {
		other.Skips = discover.Skips
	}
	return &controller.Revision{Files: files, Repo: l.Repo}
}

func (l *Loader) discovery(ctx context.Context, rev *controller.Revision) discover.Input {
	walk := func(roots []controller.Root) *repograph.Graph {
		w := l.newWalker(rev, repograph.Head)
		w.load(ctx, discover.Layout{Roots: roots})
		return w.graph
	}
	return discover.Input{Revision: rev, Controllers: l.Controllers, Declared: l.Declared, Walk: walk}
}

func (l *Loader) controllerOf(kind repograph.GroupKind) controller.Controller {
	for _, c := range l.Controllers {
		if c.Owns(kind) {
			return c
		}
	}
	return nil
}
