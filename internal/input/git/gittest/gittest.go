// Package gittest makes repositories for tests.
package gittest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// Files maps paths to their content.
type Files = map[string]string

// Env keeps git from the user's settings, and gives it an author.
var Env = []string{
	"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
	"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
}

// Repo is a repository in a temporary directory. Its methods end the test when they fail.
type Repo struct {
	Dir string
	t   testing.TB
}

// New makes an empty repository on the branch main. The options are those of `git init`.
func New(tb testing.TB, options ...string) *Repo {
	tb.Helper()
	r := &Repo{tb.TempDir(), tb}
	r.Git(append([]string{"init", "-b", "main"}, options...)...)
	return r
}

// Clone clones it as if over a network, so that --depth and --filter work.
func (r *Repo) Clone(options ...string) *Repo {
	r.t.Helper()
	r.Git("config", "uploadpack.allowFilter", "true")
	clone := &Repo{r.t.TempDir(), r.t}
	clone.Git(append([]string{"clone", r.URL(), "."}, options...)...)
	return clone
}

// Worktree links a working tree on a new branch.
func (r *Repo) Worktree(branch string) *Repo {
	r.t.Helper()
	linked := &Repo{r.t.TempDir(), r.t}
	r.Git("worktree", "add", "-b", branch, linked.Dir)
	return linked
}

// URL returns its address.
func (r *Repo) URL() string { return "file://" + filepath.ToSlash(r.Dir) }

// Git runs a command, and gives its output without the space around it.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	cmd := git.Command(r.t.Context(), r.Dir, args...)
	cmd.Env = append(cmd.Env, Env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// Write puts files in the working tree.
func (r *Repo) Write(files Files) {
	r.t.Helper()
	for name, content := range files {
		name = filepath.Join(r.Dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
			r.t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			r.t.Fatal(err)
		}
	}
}

// Commit writes files, commits the whole working tree without running hooks, and gives the commit's ID.
func (r *Repo) Commit(message string, files Files) string {
	r.t.Helper()
	r.Write(files)
	r.Git("add", "-A")
	r.Git("commit", "--no-verify", "--allow-empty", "-m", message)
	return r.Git("rev-parse", "HEAD")
}

// Read returns the content of a tree. A file that can't be read holds the error.
func Read(files *tree.Tree) Files {
	contents := Files{}
	for _, file := range files.Files() {
		content, err := files.ReadFile(file.Path)
		if contents[file.Path] = string(content); err != nil {
			contents[file.Path] = err.Error()
		}
	}
	return contents
}
