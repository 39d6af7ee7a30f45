package revisions

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
)

const unshallow = "run `git fetch --unshallow`"

// base is what is deployed. Its commit is empty if nothing is.
type base struct {
	commit, reason string
	// replaced is set when head takes its place without a merge, as in a forced push.
	replaced bool
	// standIn is set when the clone lacks the deployed branch, and this is the next best commit.
	standIn bool
}

func (c *chooser) findBase() (base, error) {
	switch {
	case c.req.Base != "":
		commit, ok := c.repo.Resolve(c.req.Base)
		if !ok {
			return base{}, c.unknownRevision("--base", c.req.Base)
		}
		return base{commit: commit, reason: "given as " + c.req.Base}, nil
	case c.job != nil:
		return c.baseOfJob()
	case c.pair.HeadCommit == "":
		return base{reason: "this is the first commit"}, nil
	}
	return c.baseOutsideCI()
}

func (c *chooser) baseOutsideCI() (base, error) {
	pair := c.pair
	if tip, ok := c.tip(pair.Branch); ok {
		return tip, nil
	}
	neverFetched := c.repo.Remote() == ""
	if local, ok := c.localTip(pair.Branch); ok && (neverFetched || c.req.Branch != "") {
		return local, nil
	}
	if c.req.Branch != "" {
		return base{}, c.missingBranch()
	}
	standIn, ok := c.tip(pair.DefaultBranch)
	if !ok {
		standIn, ok = c.localTip(pair.DefaultBranch)
	}
	if !ok {
		standIn.commit, _ = c.repo.Resolve("HEAD")
		standIn.reason = "HEAD"
	}
	switch {
	case len(pair.URLs) == 0:
		// No cluster can read this repository yet, so there is no branch to fetch.
		standIn.reason += ", as there is no remote"
		return standIn, nil
	case pair.Branch == "":
		standIn.reason += ", as the deployed branch is not known"
	default:
		standIn.reason += ", as the clone lacks " + pair.Branch
	}
	standIn.standIn = true
	return standIn, nil
}

func (c *chooser) trackingRef(branch string) string {
	return "refs/remotes/" + c.repo.Remote() + "/" + branch
}

// tip finds a branch on the remote, or the tag of that name.
func (c *chooser) tip(branch string) (base, bool) {
	if commit, ok := c.repo.Resolve(c.trackingRef(branch)); ok {
		return base{commit: commit, reason: "the tip of " + c.repo.Remote() + "/" + branch}, true
	}
	commit, ok := c.repo.Resolve("refs/tags/" + branch)
	return base{commit: commit, reason: "the tag " + branch}, ok
}

func (c *chooser) localTip(branch string) (base, bool) {
	commit, ok := c.repo.Resolve("refs/heads/" + branch)
	return base{commit: commit, reason: "the tip of the local branch " + branch}, ok
}

func (c *chooser) missingBranch() error {
	remote, branch := cmp.Or(c.repo.Remote(), "origin"), c.pair.Branch
	if branch == "" {
		return fmt.Errorf("the deployed branch is not known: name it with --branch, or a commit with --base, and %s",
			c.fullClone("fetch it"))
	}
	remedy := fmt.Sprintf("run `git fetch %s %s:refs/remotes/%[1]s/%[2]s`", remote, branch)
	switch {
	case c.job == nil:
		remedy += ", or name another with --branch"
	case c.repo.Shallow && c.job.Target() != "":
		remedy = c.fullClone(remedy)
	default:
		// Without a target, some systems fetch one commit whatever their settings say.
		remedy += " before this step, or, " + c.fullClone("")
	}
	return fmt.Errorf("the clone lacks %s/%s, the branch that is deployed: %s", remote, branch, remedy)
}

// reconcile handles a head that is behind base, in which what others added would look deleted.
func (c *chooser) reconcile(deployed base) (base, error) {
	pair := c.pair
	if deployed.commit == "" || deployed.replaced || pair.HeadCommit == "" {
		return deployed, nil
	}
	heads := []string{pair.HeadCommit}
	if merging, ok := c.repo.Resolve("MERGE_HEAD"); ok && pair.HeadName != pair.HeadCommit {
		heads = append(heads, merging)
	}
	fork := c.repo.MergeBase(deployed.commit, heads...)
	atFork := func(why string) base {
		reason := fmt.Sprintf("the merge base with %s, %s", cmp.Or(c.req.Base, deployed.reason), why)
		return base{commit: fork, reason: reason, standIn: deployed.standIn}
	}
	switch {
	case fork == "" && c.repo.Shallow:
		return base{}, fmt.Errorf("this shallow clone does not reach back to where head left %s (%s): %s",
			short(deployed.commit), deployed.reason, c.fullClone(unshallow))
	case fork == "" || fork == deployed.commit:
		return deployed, nil
	case pair.IsUncommitted():
		return atFork("as the work is not committed"), nil
	case fork == pair.HeadCommit:
		return atFork("which already holds head"), nil
	}
	merged, err := c.repo.Merge(deployed.commit, pair.HeadCommit)
	switch {
	case errors.Is(err, git.ErrConflict):
		return atFork("as they don't merge cleanly"), nil
	case errors.Is(err, git.ErrMergeUnavailable):
		return atFork("as " + err.Error()), nil
	case err != nil:
		return base{}, err
	}
	pair.Head, pair.Merged = merged, true
	deployed.reason += ", with head merged into it"
	return deployed, nil
}
