// Package ci reads what a CI system says about the job that it runs.
package ci

import (
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/output/forge"
)

// Job is one run on a CI system. Fields that the system does not give are empty.
type Job struct {
	// System names it for people.
	System string
	// FullClone says how to make it clone all branches with their history.
	FullClone     string
	DefaultBranch string
	// At most one of these is set. A schedule, a tag or a manual run has neither.
	PullRequest *PullRequest
	Push        *Push
	// Review is where a comment would go. Its Number is 0 outside a pull request.
	Review forge.PullRequest
}

// PullRequest is a proposed change, or a merge queue's group of them.
type PullRequest struct {
	Target string
	// Base is a commit of Target that the change builds on. The branch may have moved since.
	Base string
	// Head is the proposed commit, and Merge the system's trial merge of it into Target.
	Head, Merge string
	// Queued is set in a merge queue or train. Base is then the entry ahead, which is not deployed yet.
	Queued bool
}

// Push is an update of a branch.
type Push struct {
	Branch string
	// Before is the branch's previous tip. It is empty for a new branch.
	Before string
	// Guessed is set where Before may be any earlier job's commit, and empty says nothing.
	Guessed bool
}

// Target returns the branch that the change goes to. It is empty if the job has none, or is nil.
func (j *Job) Target() string {
	switch {
	case j == nil:
		return ""
	case j.PullRequest != nil:
		return j.PullRequest.Target
	case j.Push != nil:
		return j.Push.Branch
	}
	return ""
}

// Detect describes the job, or gives nil outside CI.
func Detect(getenv func(string) string) (*Job, error) {
	switch {
	// Gitea and Forgejo also set GITHUB_ACTIONS, and Forgejo GITEA_ACTIONS.
	case isSet(getenv("FORGEJO_ACTIONS")):
		return actions(getenv, "Forgejo Actions", forge.Forgejo)
	case isSet(getenv("GITEA_ACTIONS")):
		return actions(getenv, "Gitea Actions", forge.Gitea)
	case isSet(getenv("GITHUB_ACTIONS")):
		return actions(getenv, "GitHub Actions", forge.GitHub)
	case isSet(getenv("GITLAB_CI")):
		return gitLab(getenv), nil
	case getenv("CI") == "woodpecker":
		return woodpecker(getenv), nil
	case isSet(getenv("CI")):
		return &Job{System: "CI", FullClone: "clone all branches with their full history"}, nil
	}
	return nil, nil //nolint:nilnil // Having no job is not a failure.
}

func isSet(value string) bool {
	return value != "" && value != "0" && !strings.EqualFold(value, "false")
}

// commit returns "" for the zeros that stand for no commit.
func commit(id string) string {
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return id
}
