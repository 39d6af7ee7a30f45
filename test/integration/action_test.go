//go:build unix

package integration_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/input/git/gittest"
	"github.com/gitopsvet/gitopsvet/internal/output/forge/forgetest"
)

type action[Step any] struct {
	Inputs map[string]struct{ Default string }
	Runs   struct{ Steps []Step }
}

func read(t *testing.T, elements ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(elements...))
	check(t, err)
	return string(content)
}

// actionlint checks an action's metadata where a workflow uses it, and steps only in a workflow. So it gets
// the manual's workflows, and one made of the action's steps.
func TestActionlint(t *testing.T) {
	need(t, "actionlint")
	type object = map[string]any
	var composite action[object]
	definition := read(t, project, "action.yml")
	check(t, yaml.Unmarshal([]byte(definition), &composite))
	inputs := object{}
	for name := range composite.Inputs {
		inputs[name] = object{"type": "string"}
	}
	steps, err := yaml.Marshal(object{
		"on":   object{"workflow_call": object{"inputs": inputs}},
		"jobs": object{"steps": object{"runs-on": "ubuntu-latest", "steps": composite.Runs.Steps}},
	})
	check(t, err)
	files := gittest.Files{"action.yml": definition, ".github/workflows/steps.yml": string(steps)}
	for _, name := range []string{".github/workflows/ci.yml", ".github/workflows/release.yml"} {
		files[name] = read(t, project, name)
	}
	for i, recipe := range regexp.MustCompile("(?s)```yaml\n(name: .*?)```").FindAllStringSubmatch(read(t, project, "docs/ci.md"), -1) {
		files[fmt.Sprintf(".github/workflows/%d.yml", i)] = strings.ReplaceAll(recipe[1], published+"@"+version, "./")
	}
	repo := gittest.New(t)
	repo.Write(files)
	newShell(t, repo.Dir).run("actionlint -verbose", 0, "Found 0 errors in")
}

// runAction runs the action's scripts as a runner would, apart from the steps that move the cache. Only the check may fail.
func runAction(fork *fork, job shell, with map[string]string, code int, texts ...string) {
	job.t.Helper()
	var composite action[struct {
		Name, Run string
		Env       map[string]string
	}]
	check(job.t, yaml.Unmarshal([]byte(read(job.t, project, "action.yml")), &composite))
	inputs := map[string]string{}
	for name, input := range composite.Inputs {
		inputs[name] = input.Default
	}
	inputs["github.action_ref"], inputs["github.action_repository"], inputs["github.server_url"] = version, forkName, fork.server
	maps.Copy(inputs, with)
	for _, step := range composite.Runs.Steps {
		if strings.Contains(step.Run, "${{") {
			job.t.Errorf("an expression becomes code in:\n%s", step.Run)
		}
		sh := job
		for name, expression := range step.Env {
			sh = sh.with(name + "=" + inputs[strings.TrimPrefix(strings.Trim(expression, "${ }"), "inputs.")])
		}
		if step.Name != "Check" {
			sh.run(step.Run, 0)
		} else {
			sh.run(step.Run, code, texts...)
		}
	}
}

// unpack puts the fork's files in a new folder with no .git, as a runner does for an action.
func (f *fork) unpack(t *testing.T, folder string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), folder)
	f.repo.Git("checkout-index", "--all", "--prefix="+dir+"/")
	return dir
}

func TestActionFindsItsRelease(t *testing.T) {
	fork := publish(t)
	repo := gittest.New(t)
	repo.Commit("Deploy", cluster)
	repo.Write(move)
	run := func(folder string, with map[string]string) {
		temp := t.TempDir()
		job := fork.shell(t, repo.Dir).with("GITHUB_ACTION_PATH="+fork.unpack(t, folder), "RUNNER_TEMP="+temp, "GITHUB_STEP_SUMMARY="+temp+"/summary")
		with["comment"] = "false"
		runAction(fork, job, with, 1, "unsafe-move")
	}
	run("by-tag", map[string]string{})
	run("by-commit", map[string]string{"github.action_ref": fork.commit})
	run("_actions/"+forkName+"/"+fork.commit, map[string]string{"github.action_repository": "other/wrapper", "github.action_ref": "v3.0.0"})
}

func TestActionFetchesIntoTheCacheThatItSaves(t *testing.T) {
	fork, temp := publish(t), t.TempDir()
	repo := gittest.New(t)
	repo.Write(cluster)
	bump := addRelease(t, repo)
	repo.Commit("Deploy", nil)
	repo.Write(bump)
	job := fork.shell(t, repo.Dir).with("GITHUB_ACTION_PATH="+fork.unpack(t, "action"), "RUNNER_TEMP="+temp, "GITHUB_STEP_SUMMARY="+temp+"/summary")
	runAction(fork, job, map[string]string{"comment": "false", "fetch": "false"}, 0)
	runAction(fork, job, map[string]string{"comment": "false"}, 1, "fetched chart", "immutable-change")
	runAction(fork, job, map[string]string{"comment": "false", "fetch": "false"}, 1, "immutable-change")

	var composite action[struct{ With struct{ Path string } }]
	check(t, yaml.Unmarshal([]byte(read(t, project, "action.yml")), &composite))
	saved := composite.Runs.Steps[len(composite.Runs.Steps)-1].With.Path
	job.run("ls "+strings.Replace(saved, "${{ runner.temp }}", temp, 1), 0, "builds", "remote")
}

func TestActionOnFakeGitHub(t *testing.T) {
	origin := gittest.New(t)
	origin.Commit("Deploy", cluster) // It has nothing remote, so fetch stays offline.
	origin.Git("checkout", "-b", "topic")
	origin.Commit("Move", move)
	github, temp := forgetest.New(t, "github"), t.TempDir()
	github.HideUser, github.Bot = true, true
	server, _, _ := strings.Cut(github.Page, "/acme")
	fork := publish(t)
	actionPath := fork.unpack(t, "action")
	job := fork.shell(t, origin.Clone().Dir).with("CI=true", "GITHUB_ACTIONS=true", "GITHUB_EVENT_NAME=pull_request", "GITHUB_BASE_REF=main",
		"GITHUB_REF=refs/pull/7/merge", "GITHUB_REPOSITORY=acme/cluster", "GITHUB_API_URL="+server+"/api/v3", "GITHUB_ACTION_PATH="+actionPath,
		"RUNNER_TEMP="+temp, "GITHUB_OUTPUT="+temp+"/output", "GITHUB_STEP_SUMMARY="+temp+"/summary")

	runAction(fork, job, map[string]string{"token": forgetest.Token, "args": "--output sarif=" + temp + "/$(a b).sarif\n\n--strict\n"}, 1, "::error file=")
	if len(github.Comments) != 1 || !strings.Contains(github.Comments[0].Body, "### Blocking") {
		t.Errorf("comments: %v", github.Comments)
	}
	for _, name := range []string{"summary", "$(a b).sarif"} {
		if !strings.Contains(read(t, temp, name), "unsafe-move") {
			t.Errorf("%s lacks the finding", name)
		}
	}
	runAction(fork, job, map[string]string{"token": forgetest.Token, "head": "origin/main", "always": "true", "id": "second"}, 0, "posted a comment")
	if len(github.Comments) != 2 {
		t.Errorf("the second job left the comments %v", github.Comments)
	}
	github.ReadOnly, github.Comments = true, nil
	runAction(fork, job, map[string]string{"token": forgetest.Token, "fail-on": "never", "policy-from": "base", "allow-host": "a.invalid,*.b.invalid"}, 0, "pull-requests: write")
}

func TestCommentOnFakeGitLab(t *testing.T) {
	gitlab := forgetest.New(t, "gitlab")
	sh := newShell(t, oneStepMove(t).Dir)
	comment := "gitopsvet comment --base main --pull-request " + gitlab.Page
	sh.run("gitopsvet comment --base main", 2, "--pull-request")
	sh.run(comment, 1, "there is no token", "### Blocking")
	if out := sh.with("GITLAB_TOKEN=expired-secret").run(comment, 1, "401"); strings.Contains(out, "expired-secret") {
		t.Errorf("the token is printed:\n%s", out)
	}
	sh.run(comment+" --format json 2>/dev/null | tail -1 | grep -x '}'", 1, "}")

	sh = sh.with("GITLAB_TOKEN=" + forgetest.Token)
	sh.run(comment+" --head main", 0, "nothing to comment on")
	sh.run(comment, 1, "posted a comment")
	sh.run(comment+" --head main", 0, "resolved")
	sh.with("GITLAB_CI=true").run("gitopsvet comment --base main", 1, "no pull request")
	if len(gitlab.Comments) != 1 || len(gitlab.Writes) != 2 {
		t.Errorf("writes %v left %v", gitlab.Writes, gitlab.Comments)
	}
}
