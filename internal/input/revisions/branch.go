package revisions

import (
	"cmp"
	"slices"
	"strings"
)

func (c *chooser) chooseBranch() {
	c.pair.DefaultBranch = c.repo.DefaultBranch()
	c.req.Branch = strings.TrimPrefix(c.req.Branch, c.repo.Remote()+"/")
	target := ""
	if job := c.job; job != nil {
		c.pair.DefaultBranch = cmp.Or(job.DefaultBranch, c.pair.DefaultBranch)
		if job.PullRequest != nil {
			target = job.PullRequest.Target
		} else if job.Push != nil {
			target = job.Push.Branch
		}
	}
	c.pair.Branch = deployedBranch(c.req, c.pair, target)
}

// deployedBranch gives the branch that the cluster follows. Target is the one that the change goes to, if known.
func deployedBranch(req Request, pair *Pair, target string) string {
	if req.Branch != "" {
		return branchName(req.Branch)
	}
	fallback := cmp.Or(pair.DefaultBranch, target)
	var followed []string
	if req.Followed != nil {
		for _, ref := range req.Followed(pair.Head, pair.URLs) {
			if ref == "" || ref == "HEAD" {
				ref = fallback
			}
			followed = append(followed, branchName(ref))
		}
	}
	slices.Sort(followed)
	switch followed = slices.Compact(followed); {
	case target != "" && slices.Contains(followed, target):
		return target
	case len(followed) == 1:
		return followed[0]
	}
	return fallback
}

func branchName(ref string) string { return strings.TrimPrefix(ref, "refs/heads/") }
