// Package load turns two revisions into a finished change. It finds the roots, walks each revision, and asks
// the controllers what becomes of every object.
package load

import (
	"cmp"
	"context"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/discover"
	"github.com/gitopsvet/gitopsvet/internal/downloads"
	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/remote"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/mention"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Loader renders the revisions of one repository.
type Loader struct {
	walk.Settings
	Repo     *controller.Repo
	Declared []controller.DeclaredRoot
	// Schemas holds folders of the repository, and URL templates of catalogs.
	Schemas []string
	// All also searches what the change leaves alone for unused values and stale mentions.
	All bool
	// Others are the clones of further repositories. They are the same in base and head.
	Others []*controller.Revision
	// Downloads is what fetch has brought, or nil.
	Downloads *remote.Store
	// Git and BaseCommit give the history that leads up to base. Both may be empty.
	Git        *git.Repo
	BaseCommit string
	// BeforeBase is set where base is a step that is no commit yet. It holds the files of BaseCommit and of each step since.
	BeforeBase []*tree.Tree
	// Mentions lets several changes share what they read of the scripts. It may be nil.
	Mentions *mention.Cache
}

// side is one revision of a change.
type side struct {
	rev    *controller.Revision
	layout walk.Layout
	*walk.Walker
}

// Graph renders one revision, as head.
func (l *Loader) Graph(ctx context.Context, files *tree.Tree) *repograph.Graph {
	rev := l.revision(files)
	g := l.walk(ctx, rev).Graph()
	l.review(g, rev)
	return g
}

func (l *Loader) walk(ctx context.Context, rev *controller.Revision) *walk.Walker {
	return walk.Run(ctx, l.Settings, rev, repograph.Head, discover.Find(ctx, l.discovery(rev), l.Others))
}

// Compare renders both revisions, and works out what the controllers do between them. Nothing alters the result afterwards.
func (l *Loader) Compare(ctx context.Context, baseFiles, headFiles *tree.Tree) *repograph.Change {
	base, head := &side{rev: l.revision(baseFiles)}, &side{rev: l.revision(headFiles)}
	base.layout, head.layout = discover.FindPair(ctx, l.discovery(base.rev), l.discovery(head.rev), l.Others)
	var group sync.WaitGroup
	group.Go(func() { base.Walker = walk.Run(ctx, l.Settings, base.rev, repograph.Base, base.layout) })
	head.Walker = walk.Run(ctx, l.Settings, head.rev, repograph.Head, head.layout)
	group.Wait()
	head.BuildOn(ctx, base.Walker)

	change, past := &repograph.Change{Files: diff(baseFiles, headFiles)}, l.withUncommitted(ctx, l.history(ctx, base))
	l.settle(ctx, change, base, head, past)

	change.Base.Review.RepeatedKeys = repeatedKeys(change.Base, base.rev.Index(), change.Touches)
	change.Head.Review.RepeatedKeys = repeatedKeys(change.Head, head.rev.Index(), change.Touches)

	l.findPlainSecrets(change, base.rev, head.rev)
	downloads.FindMissing(change, baseFiles, headFiles, l.Downloads)
	markLosses(change)
	change.Reverts = l.findReverts(past, change, baseFiles, headFiles)
	change.Endangered = l.findEndangered(ctx, past, change, base, head)
	change.Reinstalls = l.findReinstalls(change)
	change.Lockouts, change.Late = l.findLockouts(change), l.findLate(change)
	change.Unconfirmed = remarksOf(l, controller.Confirmer.Unconfirmed, change)
	unowned := l.judgeUnowned(ctx, change, base.rev, head.rev)
	change.Alone = unowned.Change
	change.Unlisted = findUnlisted(change.InGit(), baseFiles, head.rev)
	change.Coverage = findCoverage(change, base.rev, head.rev, unowned)
	change.Ineffective, change.Waiting = l.findIneffective(change, base.rev, head.rev), remarksOf(l, controller.Sequencer.Stalls, change)
	l.findUnusedValues(change, base, head)
	change.Mentions = mention.Find(mention.Input{
		Change: change.InGit(), Base: baseFiles, Head: headFiles, All: l.All, Excluded: l.Repo.Excluded,
		Git: l.Git, BaseCommit: l.BaseCommit, Cache: cmp.Or(l.Mentions, &mention.Cache{}),
	})
	return change
}

func (l *Loader) revision(files *tree.Tree) *controller.Revision {
	l.Repo.Skips = discover.Skips
	for _, other := range l.Others {
		other.Skips = discover.Skips
	}
	return &controller.Revision{Files: files, Repo: l.Repo}
}

func (l *Loader) discovery(rev *controller.Revision) discover.Input {
	return discover.Input{Revision: rev, Declared: l.Declared, Settings: l.Settings}
}
