package revisions

import (
	"fmt"

	"github.com/gitopsvet/gitopsvet/internal/input/ci"
)

// baseOfJob never falls back on HEAD, which would let every change pass.
func (c *chooser) baseOfJob() (base, error) {
	if err := c.checkCheckout(c.job.PullRequest); err != nil {
		return base{}, err
	}
	if target := c.job.Target(); target != "" && target == c.pair.Branch {
		return c.baseOfTarget()
	}
	if tip, ok := c.tip(c.pair.Branch); ok {
		return tip, nil
	}
	return base{}, c.missingBranch()
}

// baseOfTarget returns what the job's target branch holds before the change.
func (c *chooser) baseOfTarget() (base, error) {
	switch {
	case c.job.PullRequest != nil:
		return c.baseOfPullRequest(c.job.PullRequest)
	case c.job.Push != nil:
		return c.baseOfPush(c.job.Push)
	}
	return base{}, c.missingBranch()
}

// checkCheckout refuses the target branch in place of the pull request, which is what pull_request_target checks out.
func (c *chooser) checkCheckout(pull *ci.PullRequest) error {
	head := c.pair.HeadCommit
	if pull == nil || pull.Head == "" || pull.Head == head || c.req.Head != "" {
		return nil
	}
	if tip, _ := c.tip(pull.Target); head != tip.commit && head != pull.Base {
		return nil
	}
	return fmt.Errorf("the checkout is %s, not the pull request: "+
		"fetch %s and pass it with --head, along with --policy-from base", pull.Target, pull.Head)
}

func (c *chooser) baseOfPullRequest(pull *ci.PullRequest) (base, error) {
	if merge, _ := c.repo.Resolve(pull.Merge); merge == c.pair.HeadCommit {
		if parents := c.repo.Parents(merge); len(parents) == 2 {
			reason := "the commit of " + pull.Target + " that the pull request is merged into"
			return c.reachable(base{commit: parents[0], reason: reason})
		}
	}
	tip, hasTip := c.tip(pull.Target)
	named, hasNamed := c.repo.Resolve(pull.Base)
	switch {
	// A queue can merge several entries at once, so those ahead are part of the change.
	case hasTip && pull.Queued:
		return tip, nil
	// A runner that reuses its clone can hold an old tip.
	case hasTip && (!hasNamed || c.repo.IsAncestor(named, tip.commit)):
		return tip, nil
	case hasNamed && !pull.Queued:
		return base{commit: named, reason: "the commit of " + pull.Target + " that the pull request builds on"}, nil
	}
	return base{}, c.missingBranch()
}

func (c *chooser) baseOfPush(push *ci.Push) (base, error) {
	head := c.pair.HeadCommit
	before := base{commit: push.Before, reason: "the tip of " + push.Branch + " before this push", replaced: true}
	if push.Guessed {
		if c.wasTip(before.commit) {
			before.reason = "the commit of the last pipeline on " + push.Branch
			return before, nil
		}
		if parents := c.repo.Parents(head); len(parents) > 0 {
			reason := "the parent of head, as " + c.job.System + " does not give the tip before this push"
			return c.reachable(base{commit: parents[0], reason: reason})
		}
	} else if before.commit != "" {
		return c.reachable(before)
	}
	if tip, ok := c.tip(c.pair.DefaultBranch); ok && push.Branch != c.pair.DefaultBranch {
		tip.reason += ", as this push creates " + push.Branch
		return tip, nil
	}
	return base{reason: "this push creates " + push.Branch}, nil
}

// wasTip reports whether first parents lead from head to a commit. A merged pull request's own
// commits are ancestors too, but were never deployed.
func (c *chooser) wasTip(commit string) bool {
	if commit == "" {
		return false
	}
	since, _ := c.repo.FirstParents(commit + ".." + c.pair.HeadCommit)
	return len(since) > 0 && since[0].Parent == commit
}

func (c *chooser) reachable(wanted base) (base, error) {
	if _, ok := c.repo.Resolve(wanted.commit); ok {
		return wanted, nil
	}
	if c.repo.Shallow {
		return base{}, fmt.Errorf("this shallow clone lacks %s (%s): %s",
			short(wanted.commit), wanted.reason, c.fullClone(unshallow))
	}
	return base{}, fmt.Errorf("the clone lacks %s (%s), as after a forced push: "+
		"run `git fetch origin %s`, or name another commit with --base", short(wanted.commit), wanted.reason, wanted.commit)
}
