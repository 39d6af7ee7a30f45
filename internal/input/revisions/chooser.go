package revisions

import (
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gitopsvet/gitopsvet/internal/input/ci"
	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// chooser fills in a pair from a repository.
type chooser struct {
	req   Request
	repo  *git.Repo
	job   *ci.Job // nil outside CI
	pair  *Pair
	trees map[string]*tree.Tree // by commit
	// nothingDeployed is set when no source was found in what the change goes on top of.
	nothingDeployed bool
}

func (c *chooser) choose() (err error) {
	if c.job, err = ci.Detect(c.req.Getenv); err != nil {
		return err
	}
	if err := c.openHead(); err != nil {
		return err
	}
	c.chooseBranch()
	c.pair.Base = noFiles()
	if c.req.HeadOnly {
		return nil
	}
	deployed, err := c.findBase()
	if err != nil {
		return err
	}
	if deployed, err = c.reconcile(deployed); err != nil {
		return err
	}
	if err := c.openBase(deployed); err != nil {
		return err
	}
	if err := c.checkComparison(deployed); err != nil {
		return err
	}
	c.adoptFirstBranch()
	if c.req.Base != "" {
		c.pair.AtRef = c.pair.atRefInHistory(c.pair.atRef)
	}
	return nil
}

func (c *chooser) openBase(deployed base) error {
	pair := c.pair
	pair.BaseCommit, pair.BaseName, pair.BaseReason = deployed.commit, deployed.commit, deployed.reason
	var group errgroup.Group
	if deployed.commit != "" {
		group.Go(func() (err error) {
			pair.Base, err = c.tree(deployed.commit)
			return err
		})
	}
	group.Go(func() (err error) {
		pair.Messages, err = c.repo.Messages(pair.BaseCommit, pair.HeadCommit)
		return err
	})
	return group.Wait()
}

// checkComparison keeps an empty change from passing whatever the repository holds.
func (c *chooser) checkComparison(deployed base) error {
	pair := c.pair
	pair.Unchanged = c.req.Base == "" && sameFiles(pair.Base, pair.Head)
	pair.All = c.req.All || pair.Unchanged && c.job == nil
	if pair.Unchanged && pair.All {
		pair.BaseReason += "; nothing has changed, so everything is checked"
	} else if pair.Unchanged {
		pair.BaseReason += "; nothing has changed, and --all would check everything"
	}
	if !deployed.standIn {
		return nil
	}
	if deployed.commit != pair.HeadCommit && !pair.Unchanged {
		if pair.Branch != "" && pair.Branch != pair.DefaultBranch {
			pair.OtherBase = fmt.Errorf("the change was compared with another branch, because %w", c.missingBranch())
		}
		return nil
	}
	if pair.Unchanged && !c.req.All {
		return fmt.Errorf("head could only be compared with itself, because %w; --all checks it without a comparison",
			c.missingBranch())
	}
	pair.MissingBase = fmt.Errorf("what is committed was compared with nothing, because %w", c.missingBranch())
	return nil
}

func (c *chooser) tree(commit string) (*tree.Tree, error) {
	if files, ok := c.trees[commit]; ok {
		return files, nil
	}
	files, err := c.repo.Tree(commit)
	if err != nil && c.repo.Partial() {
		return nil, fmt.Errorf("this partial clone lacks the directories of %s: %s",
			short(commit), c.fullClone("run `git fetch --refetch --no-filter`"))
	}
	if err != nil {
		return nil, err
	}
	c.trees[commit] = files
	return files, nil
}

// fullClone says how to get what the clone lacks, in the words of the CI system if there is one.
func (c *chooser) fullClone(byHand string) string {
	if c.job == nil {
		return byHand
	}
	return fmt.Sprintf("in %s, %s", c.job.System, c.job.FullClone)
}

// atRef returns a function that opens each ref once.
func atRef(repo *git.Repo) func(string) *tree.Tree {
	var opened sync.Map
	return func(ref string) *tree.Tree {
		open, _ := opened.LoadOrStore(ref, sync.OnceValue(func() *tree.Tree {
			commit, ok := resolveRef(repo, ref)
			if !ok {
				return nil
			}
			files, err := repo.Tree(commit)
			if err != nil {
				return nil
			}
			return files
		}))
		return open.(func() *tree.Tree)()
	}
}

// resolveRef prefers a remote branch to a local one, which a cluster can't see.
func resolveRef(repo *git.Repo, ref string) (commit string, ok bool) {
	if commit, ok := repo.Resolve("refs/remotes/" + repo.Remote() + "/" + branchName(ref)); ok {
		return commit, true
	}
	return repo.Resolve(ref)
}
