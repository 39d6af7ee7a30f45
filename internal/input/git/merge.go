package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

var (
	// ErrConflict means that two commits don't merge cleanly.
	ErrConflict = errors.New("the merge has conflicts")
	// ErrMergeUnavailable means that this git or this clone can't try the merge.
	ErrMergeUnavailable = errors.New("they can't be merged here")
)

// The exit codes of `git merge-tree`.
const (
	exitConflict = 1
	exitUsage    = 129
)

// Merge returns the files that merging two commits would make, without writing to the repository.
func (r *Repo) Merge(base, head string) (*tree.Tree, error) {
	scratch, err := r.scratchObjectDir()
	defer os.RemoveAll(scratch)
	if err != nil {
		return nil, mergeFailed(err)
	}
	git := r.git.with("GIT_OBJECT_DIRECTORY=" + scratch)
	out, err := git.output("merge-tree", "--write-tree", "--no-messages", base, head)
	switch {
	case err == nil:
	case exitCode(err) == exitConflict && len(out) > 0:
		return nil, ErrConflict
	case exitCode(err) == exitUsage:
		return nil, fmt.Errorf("%w: that needs git 2.38", ErrMergeUnavailable)
	case r.Partial() && r.git.ctx.Err() == nil:
		return nil, fmt.Errorf("%w: this partial clone lacks files", ErrMergeUnavailable)
	default:
		return nil, mergeFailed(err)
	}
	files, err := listTree(git, strings.TrimSpace(string(out)))
	if err != nil {
		return nil, mergeFailed(err)
	}
	// The blobs that the merge made are read now, since their directory is about to go.
	merged := newObjectStore(git)
	defer merged.close()
	for _, file := range files {
		if _, err := os.Stat(filepath.Join(scratch, file.ID[:2], file.ID[2:])); err == nil {
			_, content, err := merged.read(file.ID)
			r.objects.blobs.Store(file.ID, blob{content, err})
		}
	}
	return tree.New(files, r.objects.readFile), r.markAbsent("--no-walk", base, head)
}

// scratchObjectDir makes a temporary object directory that borrows the repository's objects.
func (r *Repo) scratchObjectDir() (string, error) {
	dir, err := os.MkdirTemp("", "gitopsvet-merge-")
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(filepath.Join(dir, "info"), 0o700); err != nil {
		return dir, err
	}
	return dir, os.WriteFile(filepath.Join(dir, "info", "alternates"), []byte(r.objectDir+"\n"), 0o600)
}

func mergeFailed(err error) error {
	return fmt.Errorf("head can't be merged with base in the temporary folder %s: %w; check its free space, or set TMPDIR",
		os.TempDir(), err)
}
