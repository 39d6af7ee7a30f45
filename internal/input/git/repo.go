package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// ErrNoRepository means that no git repository holds a directory.
var ErrNoRepository = errors.New("not a git repository")

// Repo is an open repository. It is safe for concurrent use.
type Repo struct {
	// Top is the top of the working tree, or the git directory if there is none.
	Top string
	// Shallow is set when the clone has only part of the history.
	Shallow bool

	git      runner
	objects  *objectStore
	settings []setting
	refs     refs

	hasWorkTree, sha256  bool
	objectDir, indexFile string
}

// Open finds the repository that holds a directory. Its processes end with ctx, or with Close.
func Open(ctx context.Context, dir string) (*Repo, error) {
	r := &Repo{git: runner{ctx, dir, readOnly}}
	var located error
	var group errgroup.Group
	group.Go(r.readSettings)
	group.Go(r.readRefs)
	group.Go(func() error { located = r.locate(); return nil })
	if err := group.Wait(); located != nil {
		return nil, located
	} else if err != nil {
		return nil, err
	}
	r.git.dir = r.Top
	r.git = r.git.with(disarm(r.settings)...)
	r.adoptHookVariables()
	r.objects = newObjectStore(r.git)
	return r, nil
}

// Close ends the process that reads objects.
func (r *Repo) Close() { r.objects.close() }

// Output runs a git command that only reads, at the top of the repository.
func (r *Repo) Output(args ...string) ([]byte, error) {
	if slices.Contains([]string{"log", "show", "diff"}, args[0]) {
		args = slices.Insert(slices.Clone(args), 1, "--no-ext-diff", "--no-textconv")
	}
	return r.git.output(args...)
}

func (r *Repo) locate() error {
	// Without a working tree only the last question fails.
	out, err := r.git.output("rev-parse", "--is-shallow-repository", "--show-object-format", "--absolute-git-dir",
		"--path-format=absolute", "--git-path", "objects", "--show-toplevel")
	answers := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	switch {
	case err != nil && strings.Contains(err.Error(), "not a git repository (or any"):
		return ErrNoRepository
	case err != nil && len(answers) < 4:
		return err
	case len(answers) < 4 || strings.HasPrefix(answers[3], "--"):
		return fmt.Errorf("%s is too old: install git 2.31 or later", program)
	}
	r.Shallow, r.sha256 = answers[0] == "true", answers[1] == "sha256"
	r.Top, r.indexFile, r.objectDir = filepath.Clean(answers[2]), filepath.Join(answers[2], "index"), answers[3]
	if r.hasWorkTree = len(answers) > 4; r.hasWorkTree {
		r.Top = filepath.Clean(answers[4])
	}
	return nil
}

// adoptHookVariables keeps what git tells a hook, if the hook is this repository's. Under
// `commit -a` only GIT_INDEX_FILE has what will be committed.
func (r *Repo) adoptHookVariables() {
	if _, inside := r.relative("."); !inside {
		return
	}
	for _, name := range []string{"GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"} {
		if value := os.Getenv(name); value != "" {
			r.git = r.git.with(name + "=" + value)
		}
	}
}

// relative returns a directory's path from the top.
func (r *Repo) relative(dir string) (below string, inside bool) {
	dir, _ = filepath.Abs(dir)
	dir, _ = filepath.EvalSymlinks(dir)
	below, err := filepath.Rel(r.Top, dir)
	return below, err == nil && filepath.IsLocal(below)
}

// IsTop reports whether a directory is the top of the repository.
func (r *Repo) IsTop(dir string) bool {
	below, inside := r.relative(dir)
	return inside && below == "."
}

// Ignores reports whether git ignores a directory, and tracks nothing in it.
func (r *Repo) Ignores(dir string) bool {
	below, inside := r.relative(dir)
	if !inside || below == "." {
		return false
	}
	_, err := r.git.output("check-ignore", "--quiet", "--", "./"+filepath.ToSlash(below))
	return err == nil
}

func (r *Repo) readSettings() error {
	records, err := r.git.records("config", "--list", "-z")
	for _, record := range records {
		key, value, _ := strings.Cut(record, "\n")
		r.settings = append(r.settings, setting{key, value})
	}
	return err
}

// Partial reports whether the clone was made with a filter, so that git would fetch what it lacks.
func (r *Repo) Partial() bool {
	return slices.ContainsFunc(r.settings, func(s setting) bool {
		section, _, variable := s.split()
		return s.key == "extensions.partialclone" || section == "remote" && variable == "promisor"
	})
}

// HasCheckout is false for a bare repository, and for a clone made with --no-checkout.
func (r *Repo) HasCheckout() bool {
	if !r.hasWorkTree {
		return false
	}
	if _, err := os.Stat(r.indexFile); err == nil {
		return true
	}
	_, hasCommit := r.Resolve("HEAD")
	return !hasCommit
}
