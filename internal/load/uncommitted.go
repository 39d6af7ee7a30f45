package load

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// withUncommitted returns the history as it will be once the revisions between BaseCommit and base are commits.
func (l *Loader) withUncommitted(ctx context.Context, committed *history) *history {
	if len(l.BeforeBase) == 0 {
		return committed
	}
	var versions []git.Revised
	replaced, later := map[string]*tree.Tree{}, committed.base.rev.Files
	for i, files := range slices.Backward(l.BeforeBase) {
		commit := fmt.Sprint("step ", i+1)
		for _, file := range diff(files, later) {
			if !file.Added {
				versions = append(versions, git.Revised{Commit: commit, Subject: commit, Path: file.Path, Deleted: file.Deleted})
			}
		}
		replaced[commit], later = files, files
	}
	all := *committed
	all.versions = sync.OnceValue(func() []git.Revised { return slices.Concat(versions, committed.versions()) })
	all.blob = func(version git.Revised) []byte {
		if replaced[version.Commit] == nil {
			return committed.blob(version)
		}
		text, _ := replaced[version.Commit].ReadFile(version.Path) // one that can't be read tells nothing
		return text
	}
	all.before = func(commit string) *earlier {
		if replaced[commit] == nil {
			return committed.before(commit)
		}
		return l.renderEarlier(ctx, replaced[commit])
	}
	return &all
}
