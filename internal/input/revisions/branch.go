package revisions

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// chooseBranch sets the deployed branch. It reads the sources of what is already there, because a
// change that could name its own branch would be compared with itself.
func (c *chooser) chooseBranch() {
	pair := c.pair
	pair.DefaultBranch = c.repo.DefaultBranch()
	if c.job != nil {
		pair.DefaultBranch = cmp.Or(c.job.DefaultBranch, pair.DefaultBranch)
	}
	c.req.Branch = strings.TrimPrefix(c.req.Branch, c.repo.Remote()+"/")
	switch {
	case c.req.Branch != "":
		pair.Branch = branchName(c.req.Branch)
	case c.req.HeadOnly:
		pair.Branch = pickBranch(c.followedIn(pair.Head), pair.DefaultBranch, c.job.Target())
	default:
		followed := c.followedAt(c.trustedCommit())
		c.nothingDeployed = len(followed) == 0
		pair.Branch = pickBranch(followed, pair.DefaultBranch, c.job.Target())
		if c.job == nil && c.req.Base == "" {
			c.considerEnvironmentBranch()
		}
	}
}

// trustedCommit returns the commit that the change goes on top of, or "" if the clone has none.
func (c *chooser) trustedCommit() string {
	if c.req.Base != "" {
		commit, _ := c.repo.Resolve(c.req.Base)
		return commit
	}
	if c.job != nil {
		if target, err := c.baseOfTarget(); err == nil && target.commit != "" {
			return target.commit
		}
	}
	if tip, ok := c.tip(c.pair.DefaultBranch); ok {
		return tip.commit
	}
	local, _ := c.localTip(c.pair.DefaultBranch)
	return local.commit
}

// considerEnvironmentBranch serves repositories with a branch for each cluster, outside CI, where no
// target says which of them the work is for. Head only nominates a branch. That branch's remote tip
// must follow itself, and must not be the change.
func (c *chooser) considerEnvironmentBranch() {
	pair := c.pair
	nominated := c.followedIn(pair.Head)
	if len(nominated) != 1 || nominated[0] == "" || nominated[0] == pair.Branch {
		return
	}
	branch := nominated[0]
	tip, ok := c.repo.Resolve(c.trackingRef(branch))
	if !ok {
		// Where nothing else is known, this names the branch to fetch.
		pair.Branch = cmp.Or(pair.Branch, branch)
		return
	}
	if !slices.Equal(c.followedAt(tip), nominated) {
		return
	}
	holdsChange := c.repo.IsAncestor(pair.HeadCommit, tip) && !pair.IsUncommitted()
	if !holdsChange || c.nothingDeployed && pair.DefaultBranch != "" {
		pair.Branch, c.nothingDeployed = branch, false
		return
	}
	pair.IgnoredBranch = branch
}

// adoptFirstBranch lets a change that adds the first sources be rendered. Base is settled by now.
func (c *chooser) adoptFirstBranch() {
	if c.nothingDeployed {
		c.pair.Branch = pickBranch(c.followedIn(c.pair.Head), c.pair.DefaultBranch, c.job.Target())
	}
}

func (c *chooser) followedAt(commit string) []string {
	if commit == "" {
		return nil
	}
	files, err := c.tree(commit)
	if err != nil {
		return nil // If this commit becomes base, opening it reports the error.
	}
	return c.followedIn(files)
}

func (c *chooser) followedIn(files *tree.Tree) []string {
	return followedBranches(c.req, files, c.pair.URLs)
}

// followedBranches returns the distinct refs that a tree's sources follow, with "" for the remote's HEAD.
func followedBranches(req Request, files *tree.Tree, urls []string) []string {
	if req.Followed == nil {
		return nil
	}
	var branches []string
	for _, ref := range req.Followed(files, urls) {
		if ref == "HEAD" {
			ref = ""
		}
		branches = append(branches, branchName(ref))
	}
	slices.Sort(branches)
	return slices.Compact(branches)
}

// pickBranch returns the deployed one of the followed branches. Target is where the change goes, if known.
func pickBranch(followed []string, defaultBranch, target string) string {
	fallback := cmp.Or(defaultBranch, target)
	branches := map[string]bool{}
	for _, branch := range followed {
		branches[cmp.Or(branch, fallback)] = true
	}
	switch {
	case target != "" && branches[target]:
		return target
	case len(branches) == 1:
		return cmp.Or(followed[0], fallback)
	}
	return fallback
}

// branchOfPair returns the deployed branch of two trees that were named outright.
func branchOfPair(req Request, pair *Pair) string {
	if req.Branch != "" {
		return branchName(req.Branch)
	}
	followed := followedBranches(req, pair.Base, pair.URLs)
	if len(followed) == 0 {
		followed = followedBranches(req, pair.Head, pair.URLs)
	}
	return pickBranch(followed, pair.DefaultBranch, "")
}

func branchName(ref string) string { return strings.TrimPrefix(ref, "refs/heads/") }
