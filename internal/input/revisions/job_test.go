package revisions_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (e env) with(more env) env {
	merged := maps.Clone(e)
	maps.Copy(merged, more)
	return merged
}

// checkout returns a detached clone as a CI system makes it. A depth of "0" has every branch and all history.
func (o origin) checkout(t *testing.T, ref, depth string) string {
	t.Helper()
	clone := o.Clone()
	if depth != "0" {
		clone = o.Clone("--depth=1", "--single-branch", "--branch=stacked")
		clone.Git("update-ref", "-d", "refs/remotes/origin/stacked")
		clone.Git("fetch", "--depth="+depth, "origin", ref)
	} else {
		clone.Git("fetch", "origin", ref)
	}
	clone.Git("checkout", "--detach", "FETCH_HEAD")
	return clone.Dir
}

func TestBaseInCI(t *testing.T) {
	o := newOrigin(t)
	zeros := strings.Repeat("0", 40)
	// In an event, $a stands for the commit a.
	github := func(name, ref, event string) env {
		file := filepath.Join(t.TempDir(), "event.json")
		event = `{"repository": {"default_branch": "main"}, ` + os.Expand(event, func(name string) string { return o.ids[name] }) + "}"
		if err := os.WriteFile(file, []byte(event), 0o600); err != nil {
			t.Fatal(err)
		}
		return env{"CI": "true", "GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": name, "GITHUB_REF": ref, "GITHUB_EVENT_PATH": file}
	}
	const pull = `"pull_request": {"number": 7, "base": {"ref": "main", "sha": "$b"}, "head": {"sha": "$e"}}`
	var (
		githubPull = github("pull_request", "refs/pull/7/merge", pull).with(env{"GITHUB_SHA": o.ids["merge"]})
		stacked    = github("pull_request", "refs/pull/8/merge", `"pull_request": {"base": {"ref": "topic", "sha": "$e"}, "head": {"sha": "$f"}}`).with(env{"GITHUB_SHA": zeros})
		queue      = github("merge_group", "refs/heads/gh-readonly-queue/main/pr-7", `"merge_group": {"base_ref": "refs/heads/main", "base_sha": "$e", "head_sha": "$merge"}`)
		giteaPull  = github("pull_request", "refs/pull/7/head", pull).with(env{"GITEA_ACTIONS": "true"})
		pushToMain = func(before string) env { return github("push", "refs/heads/main", `"before": "`+before+`"`) }
		gitlab     = env{"CI": "true", "GITLAB_CI": "true", "CI_DEFAULT_BRANCH": "main", "CI_COMMIT_BEFORE_SHA": zeros}
		gitlabPull = gitlab.with(env{"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main", "CI_MERGE_REQUEST_DIFF_BASE_SHA": o.ids["b"]})
		woodpecker = env{"CI": "woodpecker", "CI_REPO_DEFAULT_BRANCH": "main", "CI_COMMIT_BRANCH": "main", "CI_PIPELINE_EVENT": "push"}
		peckerPull = woodpecker.with(env{"CI_PIPELINE_EVENT": "pull_request", "CI_COMMIT_TARGET_BRANCH": "main"})
		merged     = want{base: "abc", head: "abcde", branch: "main"}
	)
	dirs := map[string]string{}
	for name, test := range map[string]struct {
		ref, depth string
		env        env
		followed   string
		want       want
	}{
		"GitHub pull request":              {"refs/pull/7/merge", "0", githubPull, "main", merged},
		"GitHub at depth 2":                {"refs/pull/7/merge", "2", githubPull, "main", merged},
		"GitHub at depth 1":                {"refs/pull/7/merge", "1", githubPull, "main", want{err: "in GitHub Actions, set `fetch-depth: 0`"}},
		"GitHub with the branch's own tip": {"topic", "0", githubPull, "main", merged},
		"pull_request_target":              {"main", "0", github("pull_request_target", "refs/heads/main", pull), "main", want{err: "not the pull request"}},
		"stacked":                          {"stacked", "0", stacked, "main", want{base: "abc", head: "abcdef", branch: "main"}},
		"target is an environment":         {"stacked", "0", stacked, "main topic", want{base: "abde", head: "abdef", branch: "topic"}},
		"merge queue":                      {"refs/pull/7/merge", "0", queue, "main", merged},
		"shallow merge queue":              {"refs/pull/7/merge", "2", queue, "main", want{err: "fetch-depth: 0"}},
		"GitLab merge train":               {"refs/pull/7/merge", "0", gitlabPull.with(env{"CI_MERGE_REQUEST_EVENT_TYPE": "merge_train", "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": o.ids["e"]}), "main", merged},
		"Woodpecker manual run":            {"main", "1", woodpecker.with(env{"CI_PIPELINE_EVENT": "manual"}), "main", want{err: "run `git fetch origin main:refs/remotes/origin/main` before this step"}},
		"push of two commits":              {"main", "0", pushToMain("$a"), "main", want{base: "a", head: "abc", reason: "before this push"}},
		"shallow push":                     {"main", "2", pushToMain("$a"), "main", want{err: "fetch-depth: 0"}},
		"forced push":                      {"main", "0", pushToMain("$e"), "main", want{base: "abde", head: "abc"}},
		"forced push, old tip gone":        {"main", "0", pushToMain(strings.Repeat("1", 40)), "main", want{err: "git fetch origin 1111"}},
		"first push":                       {"main", "0", pushToMain(zeros), "main", want{head: "abc", reason: "creates main"}},
		"push to a topic":                  {"topic", "0", github("push", "refs/heads/topic", `"before": "$d"`), "main", merged},
		"push to an environment":           {"topic", "0", github("push", "refs/heads/topic", `"before": "$d"`), "main topic", want{base: "abd", head: "abde"}},
		"new environment":                  {"topic", "0", github("push", "refs/heads/topic", `"before": "`+zeros+`"`), "main topic", want{base: "abc", head: "abcde"}},
		"damaged event":                    {"main", "0", github("push", "refs/heads/main", "{"), "main", want{err: "the event of GitHub Actions can't be read"}},
		"Gitea pull request":               {"topic", "0", giteaPull, "main", merged},
		"Gitea at depth 1":                 {"topic", "1", giteaPull, "main", want{err: "in Gitea Actions, set `fetch-depth: 0`"}},
		"Forgejo at depth 1":               {"topic", "1", giteaPull.with(env{"FORGEJO_ACTIONS": "true"}), "main", want{err: "in Forgejo Actions"}},
		"GitLab merge request":             {"topic", "0", gitlabPull, "main", merged},
		"GitLab at depth 20":               {"topic", "20", gitlabPull, "main", want{base: "ab", head: "abde"}},
		"GitLab too shallow":               {"topic", "1", gitlabPull, "main", want{err: `GIT_DEPTH: "0"`}},
		"GitLab merged results":            {"refs/pull/7/merge", "2", gitlabPull.with(env{"CI_MERGE_REQUEST_TARGET_BRANCH_SHA": o.ids["c"]}), "main", merged},
		"GitLab push":                      {"main", "0", gitlab.with(env{"CI_COMMIT_BRANCH": "main", "CI_COMMIT_BEFORE_SHA": o.ids["a"]}), "main", want{base: "a", head: "abc"}},
		"GitLab schedule":                  {"main", "0", gitlab.with(env{"CI_COMMIT_BRANCH": "main", "CI_PIPELINE_SOURCE": "schedule"}), "main", want{base: "abc", head: "abc"}},
		"Woodpecker pull request":          {"topic", "0", peckerPull, "main", merged},
		"Woodpecker's default clone":       {"topic", "1", peckerPull, "main", want{err: "`partial: false`, `depth: 0` and `fetch-target-branch: true`"}},
		"Woodpecker push":                  {"main", "0", woodpecker.with(env{"CI_PREV_COMMIT_SHA": o.ids["a"]}), "main", want{base: "a", head: "abc"}},
		"Woodpecker after a pull request":  {"main", "0", woodpecker.with(env{"CI_PREV_COMMIT_SHA": o.ids["e"]}), "main", want{base: "ab", head: "abc", reason: "the parent of head"}},
		"Woodpecker after a merge":         {"refs/pull/7/merge", "0", woodpecker.with(env{"CI_PREV_COMMIT_SHA": o.ids["e"]}), "main", merged},
		"Woodpecker run again":             {"main", "0", woodpecker.with(env{"CI_PREV_COMMIT_SHA": o.ids["c"]}), "main", want{base: "ab", head: "abc"}},
		"Woodpecker's shallow push":        {"main", "1", woodpecker, "main", want{err: "depth: 0"}},
		"another system":                   {"topic", "0", env{"CI": "true"}, "main", merged},
	} {
		key := test.ref + " " + test.depth
		if dirs[key] == "" {
			dirs[key] = o.checkout(t, test.ref, test.depth)
		}
		t.Run(name, func(t *testing.T) {
			pair := check(t, dirs[key], request{Getenv: test.env.get, Followed: following(strings.Fields(test.followed)...)}, test.want)
			if pair != nil && pair.HeadName != pair.HeadCommit {
				t.Errorf("a clean checkout is called %q", pair.HeadName)
			}
		})
	}
}
