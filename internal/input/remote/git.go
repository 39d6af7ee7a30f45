package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var (
	refName  = regexp.MustCompile(`^\w[^\s:*?\[\\^~]*$`)
	commitID = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
)

// gitRepository downloads the files of one commit. Nothing is checked out, so no filter or hook runs.
func (f *Fetcher) gitRepository(ctx context.Context, address string, source repograph.Remote) (download, error) {
	dir, err := f.store.scratch()
	if err != nil {
		return download{}, err
	}
	defer os.RemoveAll(dir)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go watchSize(ctx, dir, stop)
	c := clone{dir: dir}
	if _, err := c.git(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return download{}, err
	}
	commit, err := f.fetchFrom(ctx, c, address, source)
	if err != nil && redirected.MatchString(err.Error()) {
		if address, err = f.movedTo(ctx, address); err == nil {
			commit, err = f.fetchFrom(ctx, c, address, source)
		}
	}
	if err != nil {
		return download{}, cmp.Or(context.Cause(ctx), err)
	}
	files, err := c.files(ctx, commit)
	return download{resolved: commit, files: files}, err
}

func (f *Fetcher) fetchFrom(ctx context.Context, c clone, address string, source repograph.Remote) (commit string, err error) {
	if c, err = f.connect(ctx, c, address); err != nil {
		return "", err
	}
	return c.fetch(ctx, source)
}

// watchSize stops a clone that outgrows the limit, which git has no setting for.
func watchSize(ctx context.Context, dir string, stop func(error)) {
	for ticks := time.Tick(200 * time.Millisecond); ctx.Err() == nil; <-ticks {
		var size int64
		_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error { // files come and go meanwhile
			if err == nil {
				size += info.Size()
			}
			return nil
		})
		if size > maxRepo {
			stop(sizeError(maxRepo))
		}
	}
}

// clone is a temporary bare repository.
type clone struct {
	dir, address string
	// settings are more arguments for git, and env more variables.
	settings, env []string
}

func (c clone) git(ctx context.Context, args ...string) (string, error) {
	settings := []string{
		"--git-dir=.", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.hooksPath=" + os.DevNull,
		"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60",
	}
	cmd := git.Command(ctx, c.dir, slices.Concat(settings, c.settings, args)...)
	cmd.Env = append(cmd.Env, c.env...)
	cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=https:http:ssh:git", "LC_ALL=C")
	cmd.WaitDelay = time.Second // its helper programs hold the pipes open
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		line, _, _ := bytes.Cut(exit.Stderr, []byte("\n\n"))
		if bytes.Contains(line, []byte("terminal prompts disabled")) {
			return "", errors.New("the server asks for a login: it may be private")
		}
		return "", fmt.Errorf("git: %s", bytes.ReplaceAll(line, []byte("fatal: "), nil))
	}
	return strings.TrimSpace(string(out)), err
}

// fetch downloads a branch, a tag, a commit or the newest tag in a range, and returns its commit.
func (c clone) fetch(ctx context.Context, source repograph.Remote) (string, error) {
	ref, match := cmp.Or(source.Version, "HEAD"), source.Match
	isName := match != repograph.MatchRange && refName.MatchString(source.TagPrefix+ref)
	if isName {
		commit, err := c.fetchRef(ctx, source.TagPrefix+ref)
		switch {
		case err == nil || !refusesRef.MatchString(err.Error()):
			return commit, err
		case commitID.MatchString(ref) && len(ref) < 40 && match == repograph.MatchFullName:
			return "", absence("the repository has no such branch or tag, and a commit must be written in full here")
		case commitID.MatchString(ref):
			return c.findInHistory(ctx, ref)
		}
	}
	isRange := readsAsRange(ref, match)
	if !isName && !isRange {
		return "", errors.New("its ref is not a branch, a tag, a commit or a range of versions")
	}
	tags, err := c.tags(ctx, source.TagPrefix)
	if err != nil {
		return "", err
	}
	if tag := newest(tags, ref); isRange && tag != "" {
		return c.fetchRef(ctx, "refs/tags/"+source.TagPrefix+tag)
	}
	proof := absence("the repository has no such branch or tag")
	if isConstraint(ref) {
		proof.Newest = newest(tags, "*")
	}
	return "", proof
}

// tags lists the tags that start with a prefix, without it.
func (c clone) tags(ctx context.Context, prefix string) ([]string, error) {
	listed, err := c.git(ctx, "ls-remote", "--tags", "--refs", "--", c.address)
	var tags []string
	for field := range strings.FieldsSeq(listed) {
		if tag, ok := strings.CutPrefix(field, "refs/tags/"+prefix); ok {
			tags = append(tags, tag)
		}
	}
	return tags, err
}

func (c clone) fetchRef(ctx context.Context, ref string) (commit string, err error) {
	if _, err := c.git(ctx, "fetch", "--quiet", "--depth=1", "--no-tags", "--", c.address, ref); err != nil {
		return "", err
	}
	return c.git(ctx, "rev-parse", "--verify", "FETCH_HEAD^{commit}")
}

// findInHistory finds a commit that is abbreviated, or that the server won't send alone.
func (c clone) findInHistory(ctx context.Context, id string) (commit string, err error) {
	if _, err := c.git(ctx, "fetch", "--quiet", "--tags", "--", c.address, "+refs/heads/*:refs/heads/*"); err != nil {
		return "", err
	}
	matches, err := c.git(ctx, "rev-parse", "--disambiguate="+id)
	if err == nil && matches == "" {
		return "", absence("no branch or tag of the repository holds such a commit")
	}
	return c.git(ctx, "rev-parse", "--verify", id+"^{commit}")
}

var refusesRef = regexp.MustCompile(`couldn't find remote ref|not our ref|unadvertised object`)

// files reads a commit.
func (c clone) files(ctx context.Context, commit string) ([]file, error) {
	repo, err := git.Open(ctx, c.dir)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	listing, err := repo.Tree(commit)
	if err != nil {
		return nil, err
	}
	var files []file
	size := 0
	for _, f := range listing.Files() {
		data, err := listing.ReadFile(f.Path)
		if errors.Is(err, tree.ErrUnreadable) {
			files = append(files, file{name: f.Path, mode: leftOut})
			continue
		} else if err != nil {
			return nil, err
		}
		size += len(data)
		if size > maxRepo {
			return nil, sizeError(maxRepo)
		}
		read := file{name: f.Path, data: data}
		if f.Symlink {
			read.mode = fs.ModeSymlink
		}
		files = append(files, read)
	}
	return files, nil
}
