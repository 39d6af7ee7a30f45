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
	// Followed returns the refs that a tree's sources follow in this repository, "" for HEAD. It may be nil.
	// It must take its config from that tree too, so that a change has no say in what it is compared with.
	Followed func(files *tree.Tree, urls []string) []string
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
	// Unchanged is set when no base was named and the one that was found has the same files as head.
	Unchanged bool
	// MissingBase is set when head's own commit stands in for a deployed branch that the clone lacks, so
	// that what is committed was compared with nothing. It gives the cause and the remedy.
	MissingBase error
	// OtherBase is set when another branch stands in for a deployed one that the clone lacks. It gives the remedy.
	OtherBase error
	// IgnoredBranch is a branch that only the change's own sources follow. It was not taken as deployed.
	IgnoredBranch string
	// Branch is the one that the cluster follows. Either is empty where nothing tells.
	Branch, DefaultBranch string
	// URLs are those of the remotes.
	URLs []string
	// AtRef returns the files at a branch, tag or commit, or nil if the clone lacks them.
	AtRef func(string) *tree.Tree
	// Messages are those of the commits from base to head.
	Messages []string
	// Top is the directory that paths are relative to.
	Top string
	// Git is nil outside git.
	Git *git.Repo

	// atRef is AtRef without regard to the time of head.
	atRef func(string) *tree.Tree
}

// Close releases the repository. The trees can't be read afterwards.
func (p *Pair) Close() {
	if p.Git != nil {
		p.Git.Close()
	}
}

// IsUncommitted reports whether head holds work that its commit lacks.
func (p *Pair) IsUncommitted() bool {
	if p.HeadName == p.HeadCommit || p.Merged {
		return false
	}
	files, err := p.Git.Tree(p.HeadCommit)
	return err != nil || !sameFiles(files, p.Head)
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
		return nil, fmt.Errorf("%s is not in a git repository, which --head, --staged and --base need: "+
			"compare plain directories with --base-dir", req.Dir)
	case errors.Is(err, git.ErrNoRepository):
		return directories(req)
	case err != nil:
		return nil, err
	case !req.namesRevision() && repo.Ignores(req.Dir):
		// Such as an unpacked archive. To check the repository around it would pass it unseen.
		repo.Close()
		return directories(req)
	}
	pair := &Pair{Top: repo.Top, Git: repo, URLs: repo.URLs(), atRef: atRef(repo)}
	pair.AtRef = pair.atRef
	c := chooser{req: req, repo: repo, pair: pair, trees: map[string]*tree.Tree{}}
	if err := c.choose(); err != nil {
		repo.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return pair, nil
}

func (req Request) namesRevision() bool { return req.Head != "" || req.Base != "" || req.Staged }

func (req Request) validate() error {
	if req.Head != "" && req.Staged {
		return errors.New("--head and --staged both say what to check: give one")
	}
	if req.BaseDir != "" && req.namesRevision() {
		return errors.New("--base-dir compares plain directories: leave out --head, --staged and --base")
	}
	if err := checkDirectory(req.Dir); err != nil {
		return err
	}
	return checkDirectory(cmp.Or(req.BaseDir, req.Dir))
}

func checkDirectory(dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return fmt.Errorf("%s: %w", dir, errors.Unwrap(err))
	}
	if !info.IsDir() {
		return fmt.Errorf("%s is a file: name a directory, since a repository is checked as a whole", dir)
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
	pair.Branch = branchOfPair(req, pair)
	return pair, nil
}

func noFiles() *tree.Tree { return tree.FromMap[string](nil) }

func sameFiles(a, b *tree.Tree) bool { return slices.Equal(a.Files(), b.Files()) }

func short(commit string) string { return commit[:min(len(commit), 10)] }
