package git_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/git/gittest"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

type files = gittest.Files

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func succeed(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *git.Repo {
	t.Helper()
	repo := must(git.Open(t.Context(), dir))
	t.Cleanup(repo.Close)
	return repo
}

func holds(t *testing.T, got *tree.Tree, want files) {
	t.Helper()
	if diff := cmp.Diff(want, gittest.Read(got)); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
}

func TestEveryKindOfCloneGivesTheSameFiles(t *testing.T) {
	want := files{"a.yaml": "a", "sub/é \"x\"\ty.yaml": "odd\r\n", "other/empty": ""}
	for _, format := range []string{"sha1", "sha256"} {
		origin := gittest.New(t, "--object-format="+format)
		origin.Commit("one", want)
		sparse, split := origin.Clone("--sparse"), origin.Clone()
		sparse.Git("sparse-checkout", "set", "--sparse-index", "sub")
		split.Git("update-index", "--split-index")
		for name, dir := range map[string]string{
			"subfolder": filepath.Join(origin.Dir, "sub"), "linked": origin.Worktree("linked").Dir, "sparse": sparse.Dir, "split": split.Dir,
		} {
			t.Run(format+"/"+name, func(t *testing.T) {
				repo := open(t, dir)
				for _, got := range []*tree.Tree{must(repo.Tree("HEAD")), must(repo.Index()), must(repo.WorkTree(true))} {
					holds(t, got, want)
				}
			})
		}
		for _, option := range []string{"--bare", "--no-checkout"} {
			repo := open(t, origin.Clone(option).Dir)
			holds(t, must(repo.Tree("HEAD")), want)
			if repo.HasCheckout() {
				t.Errorf("%s has a checkout", option)
			}
		}
		origin.Write(files{"copy.yaml": "a"})
		work := must(open(t, origin.Dir).WorkTree(true))
		if copied, _ := work.File("copy.yaml"); copied.ID != origin.Git("rev-parse", "HEAD:a.yaml") {
			t.Errorf("%s: an untracked file has the ID %s, not git's", format, copied.ID)
		}
	}
}

func TestIndexAndWorkTree(t *testing.T) {
	r := gittest.New(t)
	r.Commit("one", files{".gitignore": "ignored", "edited": "1", "removed": "1", "dir/f": "1", "file": "1"})
	r.Write(files{"staged": "2", "intended": "2"})
	r.Git("add", "staged")
	r.Git("add", "-N", "intended")
	in := func(name string) string { return filepath.Join(r.Dir, name) }
	outside := filepath.Join(t.TempDir(), "dir")
	succeed(t, os.Remove(in("removed")), os.Remove(in("file")), os.Rename(in("dir"), outside), os.Symlink(outside, in("dir")))
	r.Write(files{"edited": "22", "new": "2", "ignored": "2", "file/inner": "2", "nested/f": "2"})
	r.Git("init", "nested")

	repo := open(t, r.Dir)
	holds(t, must(repo.Index()), files{".gitignore": "ignored", "edited": "1", "removed": "1", "dir/f": "1", "file": "1", "staged": "2"})
	work := must(repo.WorkTree(true))
	holds(t, work, files{".gitignore": "ignored", "edited": "22", "new": "2", "staged": "2", "intended": "2", "file/inner": "2", "dir": outside})
	if must(repo.WorkTree(false)).Exists("new") {
		t.Error("an untracked file is among the tracked ones")
	}
	r.Write(files{"new": "3"})
	if _, err := work.ReadFile("new"); !errors.Is(err, tree.ErrUnreadable) {
		t.Errorf("content that no longer fits its ID: %v", err)
	}
}

func TestIndexFileIsOnlyForTheHooksRepository(t *testing.T) {
	r, other := gittest.New(t), gittest.New(t)
	other.Commit("one", files{"other": "1"})
	r.Commit("one", files{"a": "1"})
	succeed(t, os.Rename(filepath.Join(r.Dir, ".git/index"), filepath.Join(r.Dir, ".git/next")))
	r.Commit("two", files{"a": "2"})
	t.Chdir(r.Dir)
	t.Setenv("GIT_INDEX_FILE", ".git/next")
	t.Setenv("GIT_DIR", ".git")
	t.Setenv("PATH", "")
	holds(t, must(open(t, ".").Index()), files{"a": "1"})
	holds(t, must(open(t, other.Dir).Index()), files{"other": "1"})
}

func TestUnreadableBlobs(t *testing.T) {
	origin := gittest.New(t)
	origin.Commit("one", files{"a": "old", "b": "same", "big": strings.Repeat("x", tree.MaxFileSize+1)})
	const (
		tooLarge = "big can't be read: it is larger than 32 MiB: split it into smaller files"
		absent   = " can't be read: the clone lacks it: clone without --filter, or run `git fetch --refetch --no-filter`"
	)
	holds(t, must(open(t, origin.Dir).Tree("HEAD")), files{"a": "old", "b": "same", "big": tooLarge})
	holds(t, must(git.Directory(origin.Dir)), files{"a": "old", "b": "same", "big": tooLarge})

	origin.Git("rm", "big")
	origin.Commit("two", files{"a": "new", "sub/c": "outside the cone"})
	clone := origin.Clone("--filter=blob:none", "--sparse")
	before, repo := snapshot(t, clone.Dir), open(t, clone.Dir)
	holds(t, must(repo.WorkTree(true)), files{"a": "new", "b": "same", "sub/c": "sub/c" + absent})
	old := must(repo.Tree("HEAD~1"))
	holds(t, old, files{"a": "a" + absent, "b": "same", "big": "big" + absent})
	if _, err := old.ReadFile("a"); !errors.Is(err, tree.ErrUnreadable) {
		t.Errorf("an absent blob gives %v", err)
	}
	if _, ok := repo.Resolve(strings.Repeat("1", 40)); ok {
		t.Error("an absent commit resolves")
	}
	if !slices.Equal(before, snapshot(t, clone.Dir)) {
		t.Error("something was fetched")
	}
}

// snapshot lists the files below a directory, with their sizes.
func snapshot(t *testing.T, dir string) (listing []string) {
	t.Helper()
	succeed(t, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			listing = append(listing, fmt.Sprint(name, " ", must(entry.Info()).Size()))
		}
		return err
	}))
	return listing
}

// diverge makes two commits that edit different ends of one file.
func diverge(r *gittest.Repo) (base, head string) {
	r.Commit("fork", files{"f": "1\n2\n3\n4\n5\n", ".gitattributes": "f filter=a.b merge=m diff=d\n"})
	base = r.Commit("base", files{"f": "one\n2\n3\n4\n5\n"})
	r.Git("checkout", "-b", "topic", "HEAD~1")
	return base, r.Commit("head", files{"f": "1\n2\n3\n4\nfive\n"})
}

func TestMergeWritesNothing(t *testing.T) {
	r := gittest.New(t)
	base, head := diverge(r)
	conflicting := r.Commit("conflict", files{"f": "uno\n2\n3\n4\n5\n"})
	before, repo := snapshot(t, r.Dir), open(t, r.Dir)
	if got := gittest.Read(must(repo.Merge(base, head)))["f"]; got != "one\n2\n3\n4\nfive\n" {
		t.Errorf("merged: %q", got)
	}
	if _, err := repo.Merge(base, conflicting); !errors.Is(err, git.ErrConflict) {
		t.Errorf("a conflict gave %v", err)
	}
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	if _, err := repo.Merge(base, head); err == nil || !strings.Contains(err.Error(), "temporary folder") {
		t.Errorf("an unusable temporary folder gave %v", err)
	}
	if !slices.Equal(before, snapshot(t, r.Dir)) {
		t.Error("the repository was written to")
	}
}

func TestConfigRunsNoProgram(t *testing.T) {
	r := gittest.New(t)
	base, head := diverge(r)
	trace := filepath.Join(t.TempDir(), "ran")
	r.Git("config", "filter.a.b.required", "true")
	for _, key := range []string{"core.fsmonitor", "filter.a.b.clean", "filter.a.b.process", "merge.m.driver", "diff.d.textconv", "diff.d.command", "diff.external"} {
		r.Git("config", key, fmt.Sprintf("echo %s >>%s; true", key, trace))
	}
	later := time.Now().Add(time.Hour) // makes git compare the content
	succeed(t, os.Chtimes(filepath.Join(r.Dir, "f"), later, later))

	repo := open(t, r.Dir)
	holds(t, must(repo.WorkTree(true)), gittest.Read(must(repo.Index())))
	must(repo.Output("diff", base, head))
	must(repo.Output("log", "-p"))
	if _, err := repo.Merge(base, head); err == nil {
		t.Error("a file with a merge driver merged without it")
	}
	if ran, err := os.ReadFile(trace); err == nil {
		t.Errorf("these ran:\n%s", ran)
	}
}

func TestConcurrentReads(t *testing.T) {
	r, want := gittest.New(t), files{}
	for i := range 100 {
		want[fmt.Sprint(i)] = strings.Repeat(fmt.Sprint(i), 20*i)
	}
	r.Commit("one", want)
	head := must(open(t, r.Dir).Tree("HEAD"))
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() { holds(t, head, want) })
	}
	readers.Wait()
}

func TestHistory(t *testing.T) {
	r := gittest.New(t)
	base, _ := diverge(r)
	r.Git("checkout", "main")
	r.Git("merge", "topic", "-m", "merge\n\nbody")
	merge, repo := r.Git("rev-parse", "HEAD"), open(t, r.Dir)
	want := []git.Commit{{ID: merge, Parent: base, Subject: "merge", Message: "merge\n\nbody\n"}}
	if diff := cmp.Diff(want, must(repo.FirstParents(base+"..HEAD"))); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(want, must(open(t, r.Clone("--depth=1").Dir).FirstParents("HEAD"))); diff != "" {
		t.Errorf("a shallow boundary looks like a first commit:\n%s", diff)
	}
	if got := must(repo.Messages(base, merge)); !slices.Equal(got, []string{"head\n", "merge\n\nbody\n"}) {
		t.Errorf("messages: %q", got)
	}
	for rev, want := range map[string]string{":/^base": base, "HEAD^": base, "": "", "--all": "", "HEAD\nHEAD": "", "HEAD:f": "", "main@{upstream}": "", "no such 1": ""} {
		if got, _ := repo.Resolve(rev); got != want {
			t.Errorf("%q resolves to %q, want %q", rev, got, want)
		}
	}
}

func TestURLs(t *testing.T) {
	r := gittest.New(t)
	r.Git("remote", "add", "origin", "https://job:secret@git.example/a/b.git")
	r.Git("remote", "add", "fork", "ex:me/b")
	r.Git("config", "url.git@git.example:.insteadOf", "ex:")
	if diff := cmp.Diff([]string{"https://git.example/a/b.git", "ex:me/b", "git@git.example:me/b"}, open(t, r.Dir).URLs()); diff != "" {
		t.Error(diff)
	}
}

func TestNoRepository(t *testing.T) {
	if _, err := git.Open(t.Context(), t.TempDir()); !errors.Is(err, git.ErrNoRepository) {
		t.Errorf("got %v", err)
	}
}

func TestStandInsAreUnreadable(t *testing.T) {
	pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("a", 64) + "\nsize 9\n"
	r := gittest.New(t)
	r.Commit("add", files{"lfs.yaml": pointer, "crypt.yaml": "\x00GITCRYPT\x00abc", "notes.md": "# " + pointer})
	repo := open(t, r.Dir)
	for _, files := range []*tree.Tree{must(repo.Tree("HEAD")), must(repo.WorkTree(true)), must(git.Directory(r.Dir))} {
		for name, want := range map[string]bool{"lfs.yaml": true, "crypt.yaml": true, "notes.md": false} {
			if _, err := files.ReadFile(name); errors.Is(err, tree.ErrUnreadable) != want {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}
