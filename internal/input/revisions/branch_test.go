package revisions_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/git/gittest"
	"github.com/gitopsvet/gitopsvet/internal/input/revisions"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// followingIf stands for sources that follow one ref in the trees that have a file, and another elsewhere.
func followingIf(file, ref, otherwise string) func(*tree.Tree, []string) []string {
	return func(files *tree.Tree, _ []string) []string {
		if files.Exists(file) {
			return strings.Fields(ref)
		}
		return strings.Fields(otherwise)
	}
}

func TestChangeCannotChooseItsBase(t *testing.T) {
	o := newOrigin(t)
	o.Git("tag", "self", "topic")
	clone := o.Clone("--branch=topic")
	gitlab := env{"GITLAB_CI": "true", "CI_DEFAULT_BRANCH": "main"}
	for name, variables := range map[string]env{
		"outside CI":     {},
		"unknown system": {"CI": "true"},
		"merge request":  gitlab.with(env{"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}),
		"first push":     gitlab.with(env{"CI_COMMIT_BRANCH": "topic", "CI_PIPELINE_SOURCE": "push"}),
		"later push":     gitlab.with(env{"CI_COMMIT_BRANCH": "topic", "CI_COMMIT_BEFORE_SHA": o.ids["d"]}),
	} {
		for _, ref := range []string{"topic", "self"} {
			t.Run(name+" "+ref, func(t *testing.T) {
				req := request{Getenv: variables.get, Followed: followingIf("e", ref, "main")}
				check(t, clone.Dir, req, want{base: "abc", head: "abcde", branch: "main"})
			})
		}
	}
	named := request{Base: "HEAD~1", Followed: followingIf("e", "topic", "main")}
	check(t, clone.Dir, named, want{base: "abd", head: "abde", branch: "main"})
}

func TestBranchForEachCluster(t *testing.T) {
	o := newOrigin(t)
	clone := o.Clone("--branch=stacked")
	followed := followingIf("d", "topic", "main")
	check(t, clone.Dir, request{Followed: followed}, want{base: "abde", head: "abdef", branch: "topic"})

	pair := check(t, clone.Dir, request{Head: "origin/topic", Followed: followed}, want{base: "abc", head: "abcde"})
	if pair.IgnoredBranch != "topic" {
		t.Errorf("ignored branch %q", pair.IgnoredBranch)
	}
	onlyThere := request{Head: "origin/topic", Followed: followingIf("d", "topic", "")}
	check(t, clone.Dir, onlyThere, want{base: "abde", head: "abde", branch: "topic", all: true})
	firstSources := request{Followed: followingIf("f", "prod", "")}
	check(t, clone.Dir, firstSources, want{base: "abc", head: "abcdef", branch: "prod"})
}

func TestMissingDeployedBranch(t *testing.T) {
	o := newOrigin(t)
	clone := o.Clone("--depth=1", "--branch=topic")
	check(t, clone.Dir, request{Followed: following("main")}, want{err: "only be compared with itself, because the clone lacks origin/main"})
	check(t, clone.Dir, request{Followed: following("topic")}, want{err: "the deployed branch is not known"})
	check(t, clone.Dir, request{Followed: following("")}, want{err: "the deployed branch is not known"})
	check(t, o.Clone().Dir, request{Followed: following("prod")}, want{err: "the clone lacks origin/prod"})

	all := check(t, clone.Dir, request{All: true, Followed: following("main")}, want{base: "abde", head: "abde", all: true})
	named := check(t, clone.Dir, request{Branch: "topic"}, want{base: "abde", head: "abde", all: true})
	clone.Write(gittest.Files{"u": ""})
	edited := check(t, clone.Dir, request{Followed: following("main")}, want{base: "abde", head: "abdeu"})
	if all.MissingBase == nil || edited.MissingBase == nil || named.MissingBase != nil || !named.Unchanged {
		t.Errorf("with --all: %v; after an edit: %v; with --branch: %v", all.MissingBase, edited.MissingBase, named.MissingBase)
	}
}

func TestRenamedBranchInHistory(t *testing.T) {
	clone := newOrigin(t).Clone()
	req := request{Base: "HEAD~2", Head: "HEAD~1", Followed: followingIf("b", "main", "master")}
	pair := check(t, clone.Dir, req, want{base: "a", head: "ab", branch: "master"})
	if pair.AtRef("main") != pair.Head {
		t.Error("an old commit reads today's tip of the branch that it is on")
	}
}

func TestOpenClone(t *testing.T) {
	o := newOrigin(t)
	edited := o.Clone("--branch=topic")
	edited.Write(gittest.Files{"sub/u": ""})
	for dir, want := range map[string]struct {
		branch string
		files  int
	}{edited.Dir: {"topic", 5}, o.Clone("--bare").Dir: {"main", 3}, o.Clone("--no-checkout").Dir: {"main", 3}} {
		clone, err := revisions.OpenClone(t.Context(), dir)
		if err != nil {
			t.Fatal(err)
		}
		if clone.Branch != want.branch || clone.DefaultBranch != "main" || len(clone.Files.Files()) != want.files ||
			!slices.Equal(clone.URLs, []string{o.URL()}) || !clone.AtRef("stacked").Exists("f") || clone.AtRef("x") != nil {
			t.Errorf("got %+v, want %+v", clone, want)
		}
		clone.Close()
	}
	for dir, want := range map[string]string{
		filepath.Join(edited.Dir, "absent"): "no such file",
		filepath.Join(edited.Dir, "a"):      "is a file",
		filepath.Join(edited.Dir, "sub"):    "a folder inside the repository",
		t.TempDir():                         "not a git repository",
		o.Dir:                               "has no remote",
	} {
		_, err := revisions.OpenClone(t.Context(), dir)
		if err == nil || !strings.HasPrefix(err.Error(), "--with "+dir) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", dir, err, want)
		}
	}
}
