package revisions

import (
	"cmp"
	"errors"
	"fmt"
)

func (c *chooser) openHead() (err error) {
	manual := c.followPreCommit()
	req, pair := c.req, c.pair
	commit, found := c.repo.Resolve(cmp.Or(req.Head, "HEAD"))
	pair.HeadCommit = commit
	switch checkedOut := c.repo.HasCheckout(); {
	case req.Head != "" && !found:
		return c.unknownRevision("--head", req.Head)
	case req.Staged && !checkedOut:
		return errors.New("--staged needs a checkout, and this clone has none: use --head")
	case !checkedOut && !found:
		return errors.New("HEAD names no commit, and there is no working tree: name a revision with --head")
	case req.Head != "" || !checkedOut:
		pair.HeadName = commit
		pair.Head, err = c.tree(commit)
	case req.Staged && !manual:
		pair.HeadName = Index
		pair.Head, err = c.repo.Index()
	default:
		pair.HeadName = WorkTree
		pair.Head, err = c.repo.WorkTree(!req.Staged)
	}
	if err == nil && c.job != nil && !pair.IsUncommitted() {
		pair.HeadName = commit
	}
	return err
}

// followPreCommit adjusts --staged to what pre-commit was asked to check. It reports whether that
// is the tracked files on disk: `pre-commit run --all-files` means those, and a plain `run` has
// made them equal to the index.
func (c *chooser) followPreCommit() (manual bool) {
	getenv := c.req.Getenv
	if !c.req.Staged || getenv("PRE_COMMIT") == "" {
		return false
	}
	to := getenv("PRE_COMMIT_TO_REF")
	if to == "" {
		return getenv("GIT_INDEX_FILE") == ""
	}
	c.req.Staged, c.req.Head = false, to
	// Before a push, the other end is only what was last pushed of this branch.
	if getenv("PRE_COMMIT_REMOTE_NAME") == "" {
		c.req.Base = cmp.Or(c.req.Base, getenv("PRE_COMMIT_FROM_REF"))
	}
	return false
}

func (c *chooser) unknownRevision(flag, rev string) error {
	if c.repo.Shallow {
		return fmt.Errorf("%s %s: this shallow clone has no such commit: %s", flag, rev, c.fullClone(unshallow))
	}
	return fmt.Errorf("%s %s: the clone has no such commit: check the spelling, or run `git fetch`", flag, rev)
}
