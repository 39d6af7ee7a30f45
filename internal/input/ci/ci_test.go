package ci

import (
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/output/forge"
)

// The bases that jobs lead to are tested on real clones, in package revisions.

type env map[string]string

func (e env) get(name string) string { return e[name] }

func TestWhereTheCommentGoes(t *testing.T) {
	for _, test := range []struct {
		env       env
		forge     forge.Kind
		api, repo string
	}{
		{env{"GITHUB_ACTIONS": "true", "GITHUB_API_URL": "https://api.github.com", "GITHUB_REPOSITORY": "a/b", "GITHUB_REF": "refs/pull/7/merge"}, forge.GitHub, "https://api.github.com", "a/b"},
		{env{"GITHUB_ACTIONS": "true", "GITEA_ACTIONS": "true", "GITHUB_SERVER_URL": "http://gitea:3000/", "GITHUB_REPOSITORY": "a/b", "GITHUB_REF": "refs/pull/7/head"}, forge.Gitea, "http://gitea:3000/api/v1", "a/b"},
		{env{"FORGEJO_ACTIONS": "true", "FORGEJO_API_URL": "https://f.example/api/v1", "FORGEJO_REPOSITORY": "a/b", "FORGEJO_REF": "refs/pull/7/head"}, forge.Forgejo, "https://f.example/api/v1", "a/b"},
		{env{"GITLAB_CI": "true", "CI_API_V4_URL": "https://g.example/api/v4", "CI_PROJECT_ID": "2", "CI_MERGE_REQUEST_PROJECT_ID": "1", "CI_MERGE_REQUEST_IID": "7"}, forge.GitLab, "https://g.example/api/v4", "1"},
		{env{"CI": "woodpecker", "CI_FORGE_TYPE": "github", "CI_FORGE_URL": "https://github.com", "CI_REPO": "a/b", "CI_COMMIT_PULL_REQUEST": "7"}, forge.GitHub, "https://api.github.com", "a/b"},
	} {
		want := forge.PullRequest{Forge: test.forge, API: test.api, Repo: test.repo, Number: 7}
		job, err := Detect(test.env.get)
		if err != nil {
			t.Fatal(err)
		}
		if want.Web = job.Review.Web; job.Review != want {
			t.Errorf("%v: got %+v", test.env, job)
		}
	}
}

func TestOutsideCI(t *testing.T) {
	for _, value := range []string{"", "false", "0"} {
		if job, err := Detect(env{"CI": value}.get); job != nil || err != nil {
			t.Errorf("CI=%s: got %+v, %v", value, job, err)
		}
	}
}
