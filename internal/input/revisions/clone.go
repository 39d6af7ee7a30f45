package revisions

import (
	"context"
	"errors"
	"fmt"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// Clone is a local clone of another repository.
type Clone struct {
	// Top is its top directory.
	Top string
	// URLs are those of its remotes. There is at least one.
	URLs []string
	// Branch is the one that is checked out, or empty if HEAD is detached. DefaultBranch is empty if unknown.
	Branch, DefaultBranch string
	// Files is the working tree, or HEAD where there is no checkout.
	Files *tree.Tree
	// AtRef returns the files at a branch, tag or commit, or nil if the clone lacks them.
	AtRef func(string) *tree.Tree

	repo *git.Repo
}

// OpenClone opens the folder of a --with flag. Its errors name the flag, the cause and the remedy.
func OpenClone(ctx context.Context, dir string) (*Clone, error) {
	if err := checkDirectory(dir); err != nil {
		return nil, fmt.Errorf("--with %w", err)
	}
	repo, err := git.Open(ctx, dir)
	if errors.Is(err, git.ErrNoRepository) {
		return nil, fmt.Errorf("--with %s: it is not a git repository: name a clone, which is known by its remotes", dir)
	}
	if err != nil {
		return nil, fmt.Errorf("--with %s: %w", dir, err)
	}
	files, err := filesOfClone(repo, dir)
	if err != nil {
		repo.Close()
		return nil, fmt.Errorf("--with %s: %w", dir, err)
	}
	return &Clone{
		Top: repo.Top, URLs: repo.URLs(), Branch: repo.CurrentBranch(), DefaultBranch: repo.DefaultBranch(),
		Files: files, AtRef: atRef(repo), repo: repo,
	}, nil
}

func filesOfClone(repo *git.Repo, dir string) (*tree.Tree, error) {
	switch {
	case !repo.IsTop(dir):
		return nil, fmt.Errorf("it is a folder inside the repository %s: name the top of another clone", repo.Top)
	case len(repo.URLs()) == 0:
		return nil, errors.New("it has no remote to match the sources' URLs: run `git remote add origin URL` in it")
	case repo.HasCheckout():
		return repo.WorkTree(true)
	}
	commit, ok := repo.Resolve("HEAD")
	if !ok {
		return nil, errors.New("it has no working tree, and its HEAD names no commit: check out a branch in it")
	}
	return repo.Tree(commit)
}

// Close releases the clone. Its trees can't be read afterwards.
func (c *Clone) Close() { c.repo.Close() }
