package ci

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/output/forge"
)

func woodpecker(getenv func(string) string) *Job {
	kind := forge.Kind(getenv("CI_FORGE_TYPE"))
	job := &Job{
		System:        "Woodpecker",
		FullClone:     "set `partial: false`, `depth: 0` and `fetch-target-branch: true` in the clone step's settings",
		DefaultBranch: getenv("CI_REPO_DEFAULT_BRANCH"),
		Review:        forge.PullRequest{Forge: kind, API: kind.API(getenv("CI_FORGE_URL")), Repo: getenv("CI_REPO"), Web: getenv("CI_REPO_URL")},
	}
	job.Review.Number, _ = strconv.Atoi(getenv("CI_COMMIT_PULL_REQUEST"))
	switch event := getenv("CI_PIPELINE_EVENT"); {
	case strings.HasPrefix(event, "pull_request"):
		job.PullRequest = &PullRequest{Target: cmp.Or(getenv("CI_COMMIT_TARGET_BRANCH"), getenv("CI_COMMIT_BRANCH"))}
	case event == "push":
		// This is the commit of the branch's last pipeline, and a pull request's counts as its target's.
		job.Push = &Push{Branch: getenv("CI_COMMIT_BRANCH"), Before: getenv("CI_PREV_COMMIT_SHA"), Guessed: true}
	}
	return job
}
