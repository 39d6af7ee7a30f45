package load

import (
	"context"
	"iter"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// So many commits before base are searched for an edit that still matters, and so many of those are rendered.
const recentCommits, maxEdits = 300, 3

// recall lets each controller correct the fates where the cluster holds something that base no longer shows.
func (l *Loader) recall(ctx context.Context, change *repograph.Change) {
	past := func(matches func(path string, isDeleted bool) bool) []controller.Earlier {
		return slices.Collect(l.earlier(ctx, func(version git.Revised) bool { return matches(version.Path, version.Deleted) }))
	}
	for _, c := range l.Controllers {
		if historian, ok := c.(controller.Historian); ok {
			historian.Recall(change, past)
		}
	}
}

// earlier renders the revisions before the most recent commits that replaced or deleted a matching file, the newest first.
func (l *Loader) earlier(ctx context.Context, matches func(git.Revised) bool) iter.Seq[controller.Earlier] {
	return func(yield func(controller.Earlier) bool) {
		if l.Git == nil || l.BaseCommit == "" {
			return
		}
		versions, _ := l.Git.Revisions(l.BaseCommit, "", recentCommits) // a shallow clone tells what it can
		seen := map[string]bool{}
		for _, version := range versions {
			if len(seen) == maxEdits {
				return
			}
			if seen[version.Commit] || !matches(version) {
				continue
			}
			seen[version.Commit] = true
			files, err := l.Git.Tree(version.Commit + "^")
			commit := repograph.Commit{ID: version.Commit, Subject: version.Subject}
			if err != nil || !yield(controller.Earlier{Graph: l.Graph(ctx, files), Commit: commit}) {
				return
			}
		}
	}
}
