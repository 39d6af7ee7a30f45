package revisions_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/git/gittest"
	"github.com/gitopsvet/gitopsvet/internal/input/revisions"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

type (
	request = revisions.Request
	env     map[string]string
)

// origin is a repository in which each commit adds an empty file of its own name.
//
//	a - b - c      main
//	     \
//	      d - e    topic
//	           \
//	            f  stacked
//
// refs/pull/7/merge merges e into c.
type origin struct {
	*gittest.Repo
	ids map[string]string
}

func newOrigin(t *testing.T) origin {
	t.Helper()
	o := origin{gittest.New(t), map[string]string{}}
	add := func(names ...string) {
		for _, name := range names {
			o.ids[name] = o.Commit(name, gittest.Files{name: name})
		}
	}
	add("a", "b", "c")
	o.Git("checkout", "-b", "topic", "HEAD~1")
	add("d", "e")
	o.Git("checkout", "-b", "stacked")
	add("f")
	o.Git("checkout", "--detach", "main")
	o.Git("merge", "topic", "-m", "merge")
	o.Git("update-ref", "refs/pull/7/merge", "HEAD")
	o.ids["merge"] = o.Git("rev-parse", "HEAD")
	o.Git("checkout", "main")
	return o
}

// want describes a pair by the names of its files, or an error by some of its words.
type want struct {
	base, head, reason, branch, err string
	all                             bool
}

func check(t *testing.T, dir string, req request, want want) *revisions.Pair {
	t.Helper()
	req.Dir = dir
	pair, err := revisions.Choose(t.Context(), req)
	if err != nil {
		if want.err == "" || !strings.Contains(err.Error(), want.err) {
			t.Fatalf("error %q, want %+v", err, want)
		}
		return nil
	}
	t.Cleanup(pair.Close)
	if want.err != "" {
		t.Fatalf("base %s (%s), want the error %q", pair.BaseName, pair.BaseReason, want.err)
	}
	names := func(files *tree.Tree) string { return strings.Join(slices.Sorted(maps.Keys(gittest.Read(files))), "") }
	if names(pair.Base) != want.base || names(pair.Head) != want.head || pair.All != want.all ||
		!strings.Contains(pair.BaseReason, want.reason) || want.branch != "" && pair.Branch != want.branch {
		t.Errorf("base %q (%s), head %q, branch %q, all %v; want %+v", names(pair.Base), pair.BaseReason, names(pair.Head), pair.Branch, pair.All, want)
	}
	return pair
}

func following(refs ...string) func(*tree.Tree, []string) []string {
	return func(*tree.Tree, []string) []string { return refs }
}

func (e env) get(name string) string { return e[name] }

func TestCommittedWork(t *testing.T) {
	o := newOrigin(t)
	o.Git("tag", "v1", o.ids["a"])
	clone := o.Clone("--branch=topic")
	for name, test := range map[string]struct {
		req  request
		want want
	}{
		"merged with the deployed tip": {request{}, want{base: "abc", head: "abcde", reason: "the tip of origin/main, with head merged", branch: "main"}},
		"head alone":                   {request{HeadOnly: true}, want{head: "abde", branch: "main"}},
		"base given":                   {request{Base: "HEAD~1"}, want{base: "abd", head: "abde"}},
		"base given, no change":        {request{Base: "HEAD"}, want{base: "abde", head: "abde"}},
		"base given and merged":        {request{Base: "origin/main", Head: "origin/stacked"}, want{base: "abc", head: "abcdef"}},
		"nothing has changed":          {request{Head: "origin/main"}, want{base: "abc", head: "abc", all: true}},
		"head is deployed already":     {request{Head: "v1"}, want{base: "a", head: "a", reason: "already holds head", all: true}},
		"branch given":                 {request{Head: "origin/stacked", Branch: "topic"}, want{base: "abde", head: "abdef", branch: "topic"}},
		"branch given with its remote": {request{Branch: "origin/main"}, want{base: "abc", head: "abcde", branch: "main"}},
		"the one followed branch":      {request{Head: "origin/stacked", Followed: following("topic", "refs/heads/topic")}, want{base: "abde", head: "abdef", branch: "topic"}},
		"the one followed tag":         {request{Followed: following("v1")}, want{base: "a", head: "abde", reason: "the tag v1"}},
		"HEAD is followed too":         {request{Followed: following("topic", "")}, want{base: "abc", head: "abcde", branch: "main"}},
		"followed but not fetched":     {request{Followed: following("prod")}, want{base: "abc", head: "abcde", reason: "lacks prod", branch: "prod"}},
		"unknown branch":               {request{Branch: "prod"}, want{err: "git fetch origin prod:refs/remotes/origin/prod"}},
		"unknown base":                 {request{Base: "mian"}, want{err: "--base mian: the clone has no such commit"}},
		"unknown head":                 {request{Head: "--all"}, want{err: "--head --all: the clone has no such commit"}},
		"two heads":                    {request{Head: "HEAD", Staged: true}, want{err: "give one"}},
		"two bases":                    {request{Base: "HEAD", BaseDir: "."}, want{err: "--base-dir compares plain directories"}},
		"pre-commit with two refs": {
			request{Staged: true, Getenv: env{"PRE_COMMIT": "1", "PRE_COMMIT_FROM_REF": "topic", "PRE_COMMIT_TO_REF": "origin/stacked"}.get},
			want{base: "abde", head: "abdef"},
		},
		"pre-push": {
			request{Staged: true, Getenv: env{"PRE_COMMIT": "1", "PRE_COMMIT_FROM_REF": "topic", "PRE_COMMIT_TO_REF": "origin/stacked", "PRE_COMMIT_REMOTE_NAME": "origin"}.get},
			want{base: "abc", head: "abcdef"},
		},
	} {
		t.Run(name, func(t *testing.T) { check(t, clone.Dir, test.req, test.want) })
	}

	pair := check(t, clone.Dir, request{}, want{base: "abc", head: "abcde"})
	if !slices.Equal(pair.Messages, []string{"d\n", "e\n"}) || pair.BaseName != o.ids["c"] || pair.HeadName != revisions.WorkTree || !pair.Merged {
		t.Errorf("pair: %+v", pair)
	}
	if !pair.AtRef("stacked").Exists("f") || pair.AtRef("v1").Exists("b") || pair.AtRef("nowhere") != nil {
		t.Error("AtRef gives the wrong files")
	}
	clone.Commit("conflict", gittest.Files{"c": "another"})
	check(t, clone.Dir, request{}, want{base: "ab", head: "abcde", reason: "don't merge cleanly"})
}

func TestUncommittedWork(t *testing.T) {
	clone := newOrigin(t).Clone("--branch=topic")
	clone.Write(gittest.Files{"s": "staged", "u": "untracked"})
	clone.Git("add", "s")
	check(t, clone.Dir, request{}, want{base: "ab", head: "abdesu", reason: "not committed"})
	if err := os.Remove(filepath.Join(clone.Dir, "a")); err != nil {
		t.Fatal(err)
	}
	check(t, clone.Dir, request{Staged: true, Getenv: env{"PRE_COMMIT": "1", "GIT_INDEX_FILE": ".git/index"}.get}, want{base: "ab", head: "abdes"})
	check(t, clone.Dir, request{Staged: true, Getenv: env{"PRE_COMMIT": "1"}.get}, want{base: "ab", head: "bdes"})

	clone.Git("reset", "--hard")
	clone.Git("merge", "--no-commit", "origin/main")
	check(t, clone.Dir, request{Staged: true}, want{base: "abc", head: "abcde", reason: "the tip of origin/main"})
}

func TestWithoutRemote(t *testing.T) {
	r := gittest.New(t)
	r.Write(gittest.Files{"a": "a"})
	r.Git("add", "a")
	check(t, r.Dir, request{Staged: true}, want{head: "a", reason: "first commit"})
	r.Commit("a", nil)
	check(t, r.Dir, request{}, want{base: "a", head: "a", reason: "the local branch main", all: true})
	r.Git("checkout", "-b", "topic")
	r.Commit("b", gittest.Files{"b": "b"})
	r.Write(gittest.Files{"c": "c"})
	check(t, r.Dir, request{}, want{base: "a", head: "abc", reason: "the local branch main"})
	check(t, r.Dir, request{Branch: "main"}, want{base: "a", head: "abc"})
	check(t, r.Dir, request{Getenv: env{"CI": "true"}.get}, want{err: "the clone lacks origin/main"})
	r.Git("branch", "-D", "main")
	check(t, r.Dir, request{}, want{base: "ab", head: "abc", reason: "HEAD, as there is no remote"})
}

func TestIncompleteClones(t *testing.T) {
	o := newOrigin(t)
	empty := o.Clone("--no-checkout")
	check(t, empty.Dir, request{Base: "HEAD~1"}, want{base: "ab", head: "abc"})
	check(t, empty.Dir, request{Staged: true}, want{err: "needs a checkout"})
	check(t, o.Clone("--depth=1").Dir, request{Base: "HEAD~1"}, want{err: "git fetch --unshallow"})
	check(t, o.Clone("--depth=1", "--no-single-branch", "--branch=topic").Dir, request{}, want{err: "git fetch --unshallow"})
	check(t, o.Clone("--filter=tree:0").Dir, request{Base: "HEAD~1"}, want{err: "partial clone lacks the directories"})
}

func TestPlainDirectories(t *testing.T) {
	o, plain := newOrigin(t), t.TempDir()
	if err := os.WriteFile(filepath.Join(plain, "p"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	check(t, plain, request{}, want{head: "p", all: true})
	check(t, plain, request{BaseDir: o.Dir, Getenv: env{"CI": "true"}.get}, want{base: "abc", head: "p"})
	o.Commit("tracked", gittest.Files{"kept/k": ""})
	o.Write(gittest.Files{".git/info/exclude": "unpacked\nkept\n", "unpacked/u": ""})
	check(t, filepath.Join(o.Dir, "unpacked"), request{}, want{head: "u", all: true})
	check(t, filepath.Join(o.Dir, "kept"), request{}, want{base: "abckept/k", head: "abckept/k", all: true})
	check(t, plain, request{Base: "main"}, want{err: "not in a git repository"})
	check(t, filepath.Join(plain, "p"), request{}, want{err: "is a file"})
	check(t, plain, request{BaseDir: filepath.Join(plain, "q")}, want{err: "no such file"})
}
