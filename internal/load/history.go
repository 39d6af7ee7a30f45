package load

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// So many commits before base are searched for an edit that still matters, and so many of those are rendered
// for one question.
const recentCommits, maxEdits = 300, 3

// history reads the commits that lead up to base. It reads nothing until it is asked, and nothing twice.
type history struct {
	base *side
	// isCut is set for a shallow clone.
	isCut bool
	// versions returns the versions of files that recent commits replaced or deleted, the newest first.
	versions func() []git.Revised
	blob     func(git.Revised) []byte
	// before renders the revision before a commit, or gives nil if the clone lacks it.
	before func(commit string) *earlier
}

// earlier is the revision just before a commit.
type earlier struct {
	Graph  *repograph.Graph
	Commit repograph.Commit
	side   *side
	// render renders an owner of another graph on its files.
	render func(owner *repograph.Owner, in *repograph.Graph) *repograph.Owner
}

func (l *Loader) history(ctx context.Context, base *side) *history {
	if l.Git == nil || l.BaseCommit == "" {
		return &history{base: base, versions: func() []git.Revised { return nil }}
	}
	rendered := map[string]*earlier{}
	return &history{
		base: base, isCut: l.Git.Shallow,
		versions: sync.OnceValue(func() []git.Revised {
			versions, _ := l.Git.Revisions(l.BaseCommit, "", recentCommits) // a shallow clone tells what it can
			return versions
		}),
		blob: func(version git.Revised) []byte {
			text, _ := l.Git.Blob(version.Blob) // a partial clone tells what it can
			return text
		},
		before: func(commit string) *earlier {
			if _, isTried := rendered[commit]; !isTried {
				rendered[commit] = l.renderBefore(ctx, commit)
			}
			return rendered[commit]
		},
	}
}

func (l *Loader) renderBefore(ctx context.Context, commit string) *earlier {
	files, err := l.Git.Tree(commit + "^")
	if err != nil {
		return nil
	}
	return l.renderEarlier(ctx, files)
}

func (l *Loader) renderEarlier(ctx context.Context, files *tree.Tree) *earlier {
	then := &side{rev: l.revision(files)}
	then.Walker = l.walk(ctx, then.rev)
	return &earlier{Graph: then.Graph(), side: then, render: func(owner *repograph.Owner, in *repograph.Graph) *repograph.Owner {
		return then.RenderStale(ctx, owner, in)
	}}
}

// commits returns the most recent commits that replaced or deleted a matching file, the newest first.
func (h *history) commits(limit int, matches func(git.Revised) bool) []repograph.Commit {
	var commits []repograph.Commit
	for _, version := range h.versions() {
		if len(commits) == limit {
			break
		}
		if commit := (repograph.Commit{ID: version.Commit, Subject: version.Subject}); !slices.Contains(commits, commit) && matches(version) {
			commits = append(commits, commit)
		}
	}
	return commits
}

// earlier renders the revision before each of some commits, as far as the clone has them.
func (h *history) earlier(commits []repograph.Commit) iter.Seq[earlier] {
	return func(yield func(earlier) bool) {
		for _, commit := range commits {
			revision := h.before(commit.ID)
			if revision == nil || !yield(earlier{revision.Graph, commit, revision.side, revision.render}) {
				return
			}
		}
	}
}
