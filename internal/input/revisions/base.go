package revisions

import (
	"cmp"
	"fmt"
)

const unshallow = "run `git fetch --unshallow`"

// base is what is deployed. Its commit is empty if nothing is.
type base struct {
	commit, reason string
	// replaced is set when head takes its place without a merge, as in a forced push.
	replaced bool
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
	if tip, ok := c.tip(c.pair.Branch); ok {
		return tip, nil
	}
	if c.req.Branch != "" {
		if commit, ok := c.repo.Resolve("refs/heads/" + c.pair.Branch); ok {
			return base{commit: commit, reason: "the tip of " + c.pair.Branch + ", which no remote has"}, nil
		}
		return base{}, c.missingBranch()
	}
	if tip, ok := c.tip(c.pair.DefaultBranch); ok {
		tip.reason += ", as the clone lacks " + c.pair.Branch
		return tip, nil
	}
	commit, _ := c.repo.Resolve("HEAD")
	if c.repo.Remote() != "" {
		return base{commit: commit, reason: "HEAD, as the deployed branch is not known: name it with --branch"}, nil
	}
	return base{commit: commit, reason: "HEAD, as there is no remote branch"}, nil
}

// tip finds a branch on the remote, or the tag of that name.
func (c *chooser) tip(branch string) (base, bool) {
	name := c.repo.Remote() + "/" + branch
	if commit, ok := c.repo.Resolve("refs/remotes/" + name); ok {
		return base{commit: commit, reason: "the tip of " + name}, true
	}
	commit, ok := c.repo.Resolve("refs/tags/" + branch)
	return base{commit: commit, reason: "the tag " + branch}, ok
}

func (c *chooser) missingBranch() error {
	remote, branch := cmp.Or(c.repo.Remote(), "origin"), c.pair.Branch
	if branch == "" {
		return fmt.Errorf("nothing tells which branch is deployed: name it with --branch, or a commit with --base, and %s", c.fullClone("fetch it"))
	}
	fetch := fmt.Sprintf("run `git fetch %s %s:refs/remotes/%[1]s/%[2]s`", remote, branch)
	if c.job != nil && c.repo.Shallow {
		fetch = c.fullClone(fetch)
	} else if c.job != nil {
		fetch = c.fullClone(fetch) + ", or " + fetch
	}
	return fmt.Errorf("the clone lacks %s/%s, the branch that is deployed: %s", remote, branch, fetch)
}

// reconcile deals with a head that lacks base, in which others' additions would look like deletions.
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
		return base{commit: fork, reason: fmt.Sprintf("the merge base with %s, %s", cmp.Or(c.req.Base, deployed.reason), why)}
	}
	switch {
	case fork == "" && c.repo.Shallow:
		return base{}, fmt.Errorf("this shallow clone does not reach back to where head left %s (%s): %s",
			short(deployed.commit), deployed.reason, c.fullClone(unshallow))
	case fork == "" || fork == deployed.commit:
		return deployed, nil
	case !c.committed():
		return atFork("as the work is not committed"), nil
	case fork == pair.HeadCommit:
		return atFork("which already holds head"), nil
	}
	merged, err := c.repo.Merge(deployed.commit, pair.HeadCommit)
	if err != nil {
		return atFork("as they don't merge cleanly"), nil //nolint:nilerr // The merge base serves instead.
	}
	pair.Head, pair.Merged = merged, true
	deployed.reason += ", with head merged into it"
	return deployed, nil
}
