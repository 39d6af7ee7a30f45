package ci

import (
	"cmp"
	"strconv"

	"github.com/gitopsvet/gitopsvet/internal/output/forge"
)

func gitLab(getenv func(string) string) *Job {
	job := &Job{
		System:        "GitLab CI",
		FullClone:     "set `GIT_DEPTH: \"0\"` in the job's variables",
		DefaultBranch: getenv("CI_DEFAULT_BRANCH"),
		Review: forge.PullRequest{
			Forge: forge.GitLab,
			API:   cmp.Or(getenv("CI_API_V4_URL"), forge.GitLab.API(getenv("CI_SERVER_URL"))),
			// A fork's pipeline runs in the fork, but the merge request is the parent's.
			Repo: cmp.Or(getenv("CI_MERGE_REQUEST_PROJECT_ID"), getenv("CI_PROJECT_ID"), getenv("CI_PROJECT_PATH")),
			Web:  cmp.Or(getenv("CI_MERGE_REQUEST_PROJECT_URL"), getenv("CI_PROJECT_URL")),
		},
	}
	job.Review.Number, _ = strconv.Atoi(getenv("CI_MERGE_REQUEST_IID"))
	before := commit(getenv("CI_COMMIT_BEFORE_SHA"))
	switch target, branch := getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"), getenv("CI_COMMIT_BRANCH"); {
	case target != "":
		job.PullRequest = &PullRequest{
			Target: target,
			Base:   cmp.Or(getenv("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"), getenv("CI_MERGE_REQUEST_DIFF_BASE_SHA")),
			Queued: getenv("CI_MERGE_REQUEST_EVENT_TYPE") == "merge_train",
		}
	case branch != "" && (before != "" || getenv("CI_PIPELINE_SOURCE") == "push"):
		job.Push = &Push{Branch: branch, Before: before}
	}
	return job
}
