// Package revisions chooses what is deployed (base) and what is proposed (head), and opens both.
package revisions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gitopsvet/gitopsvet/internal/input/ci"
	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// The names of a head that is not a commit.
const (
	Index    = "index"
	WorkTree = "worktree"
)

// Request is what the user asked for. Its zero value checks the working tree of the current directory.
type Request struct {
	Dir, Head, Base, Branch, BaseDir string
	Staged, All                      bool
	// HeadOnly leaves base empty, and head as it is.
	HeadOnly bool
	// Getenv shows the variables of CI systems and of pre-commit. Nil shows none.
	Getenv func(string) string
	// Followed gives the refs that the sources of this repository follow, "" for HEAD. It may be nil.
	Followed func(head *tree.Tree, urls []string) []string
}

// Pair is the two revisions of a check.
type Pair struct {
	// Base is empty, not nil, if there is none.
	Base, Head *tree.Tree
	// BaseName is a commit, a directory or empty. HeadName is a commit, Index or WorkTree.
	BaseName, HeadName string
	// BaseReason says why that base was chosen, such as "the tip of origin/main".
	BaseReason string
	// BaseCommit and HeadCommit are empty where there is none. Uncommitted work has that of HEAD.
	BaseCommit, HeadCommit string
	// Merged is set when Head is HeadCommit merged with base, so that it may differ from the files on disk.
	Merged bool
	// All is set when what base already had is to be reported too.
	All bool
	// Branch is the one that the cluster follows. Either is empty where nothing tells.
	Branch, DefaultBranch string
	// URLs are those of the remotes.
	URLs []string
	// AtRef gives the files at a branch, tag or commit, or nil if the clone lacks them.
	AtRef func(string) *tree.Tree
	// Messages are those of the commits from base to head.
	Messages []string
	// Top is the directory that paths are relative to.
	Top string
	// Git is nil outside git.
	Git *git.Repo
}

// Close releases the repository. The trees can't be read afterwards.
func (p *Pair) Close() {
	if p.Git != nil {
		p.Git.Close()
	}
}

// Choose opens the revisions that a request stands for. Its errors give the cause and the remedy.
func Choose(ctx context.Context, req Request) (*Pair, error) {
	req.Dir = cmp.Or(req.Dir, ".")
	if req.Getenv == nil {
		req.Getenv = func(string) string { return "" }
	}
	if err := req.validate(); err != nil {
		return nil, err
	}
	if req.BaseDir != "" {
		return directories(req)
	}
	repo, err := git.Open(ctx, req.Dir)
	switch {
	case errors.Is(err, git.ErrNoRepository) && req.namesRevision():
		return nil, fmt.Errorf("%s is not in a git repository, which --head, --staged and --base need: compare plain directories with --base-dir", req.Dir)
	case errors.Is(err, git.ErrNoRepository):
		return directories(req)
	case err != nil:
		return nil, err
	case !req.namesRevision() && repo.Ignores(req.Dir):
		// Such as an unpacked archive. To check the repository around it would pass it unseen.
		repo.Close()
		return directories(req)
	}
	c := chooser{req: req, repo: repo, pair: &Pair{Top: repo.Top, Git: repo, URLs: repo.URLs(), AtRef: atRef(repo)}}
	if err := c.choose(); err != nil {
		repo.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return c.pair, nil
}

func (req Request) namesRevision() bool { return req.Head != "" || req.Base != "" || req.Staged }

func (req Request) validate() error {
	if req.Head != "" && req.Staged {
		return errors.New("--head and --staged both say what to check: give one")
	}
	if req.BaseDir != "" && req.namesRevision() {
		return errors.New("--base-dir compares plain directories: leave out --head, --staged and --base")
	}
	for _, dir := range []string{req.Dir, cmp.Or(req.BaseDir, req.Dir)} {
		if info, err := os.Stat(dir); err != nil {
			return fmt.Errorf("%s: %w", dir, errors.Unwrap(err))
		} else if !info.IsDir() {
			return fmt.Errorf("%s is a file: name a directory, since a repository is checked as a whole", dir)
		}
	}
	return nil
}

// directories opens plain directories.
func directories(req Request) (*Pair, error) {
	pair := &Pair{
		Base: noFiles(), BaseName: req.BaseDir, BaseReason: "not in git", HeadName: WorkTree,
		All: req.All || req.BaseDir == "", AtRef: func(string) *tree.Tree { return nil },
	}
	var err error
	if pair.Top, err = filepath.Abs(req.Dir); err != nil {
		return nil, err
	}
	if pair.Head, err = git.Directory(req.Dir); err != nil {
		return nil, err
	}
	if req.BaseDir != "" {
		pair.BaseReason = "given with --base-dir"
		if pair.Base, err = git.Directory(req.BaseDir); err != nil {
			return nil, err
		}
	}
	pair.Branch = deployedBranch(req, pair, "")
	return pair, nil
}

// chooser fills in a pair from a repository.
type chooser struct {
	req  Request
	repo *git.Repo
	job  *ci.Job // nil outside CI
	pair *Pair
}

func (c *chooser) choose() (err error) {
	pair := c.pair
	if c.job, err = ci.Detect(c.req.Getenv); err != nil {
		return err
	}
	if err := c.openHead(); err != nil {
		return err
	}
	if c.chooseBranch(); c.req.HeadOnly {
		pair.Base = noFiles()
		return nil
	}
	deployed, err := c.findBase()
	if err != nil {
		return err
	}
	if deployed, err = c.reconcile(deployed); err != nil {
		return err
	}
	pair.Base, pair.BaseCommit, pair.BaseName, pair.BaseReason = noFiles(), deployed.commit, deployed.commit, deployed.reason
	var group errgroup.Group
	if deployed.commit != "" {
		group.Go(func() (err error) { pair.Base, err = c.tree(deployed.commit); return err })
	}
	group.Go(func() (err error) { pair.Messages, err = c.repo.Messages(pair.BaseCommit, pair.HeadCommit); return err })
	if err := group.Wait(); err != nil {
		return err
	}
	// An empty change would pass whatever the repository holds.
	if pair.All = c.req.All; !pair.All && c.req.Base == "" && sameFiles(pair.Base, pair.Head) {
		if pair.All = c.job == nil; pair.All {
			pair.BaseReason += "; nothing has changed, so everything is checked"
		} else {
			pair.BaseReason += "; nothing has changed, and --all would check everything"
		}
	}
	return nil
}

func (c *chooser) tree(commit string) (*tree.Tree, error) {
	files, err := c.repo.Tree(commit)
	if err != nil && c.repo.Partial() {
		return nil, fmt.Errorf("this partial clone lacks the directories of %s: %s", short(commit), c.fullClone("run `git fetch --refetch --no-filter`"))
	}
	return files, err
}

// fullClone says how to get what the clone lacks, in the words of the CI system if there is one.
func (c *chooser) fullClone(byHand string) string {
	if c.job == nil {
		return byHand
	}
	return fmt.Sprintf("in %s, %s", c.job.System, c.job.FullClone)
}

// atRef prefers a remote branch to a local one, which a cluster can't see.
func atRef(repo *git.Repo) func(string) *tree.Tree {
	var known sync.Map
	tracking := "refs/remotes/" + repo.Remote() + "/"
	return func(ref string) *tree.Tree {
		open, _ := known.LoadOrStore(ref, sync.OnceValue(func() *tree.Tree {
			for _, name := range []string{tracking + branchName(ref), ref} {
				if commit, ok := repo.Resolve(name); ok {
					if files, err := repo.Tree(commit); err == nil {
						return files
					}
				}
			}
			return nil
		}))
		return open.(func() *tree.Tree)()
	}
}

func noFiles() *tree.Tree { return tree.FromMap[string](nil) }

func sameFiles(a, b *tree.Tree) bool { return slices.Equal(a.Files(), b.Files()) }

func short(commit string) string { return commit[:min(len(commit), 10)] }
