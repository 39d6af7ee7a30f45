package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

var (
	// The forms of a git address are kept narrow, so that git and the allow list read the same host.
	gitURL   = regexp.MustCompile(`^(?:https?|ssh|git)://(?:\w[\w.~:%+=-]*@)?(?:\w[\w.-]*|\[[0-9a-fA-F:]+\])(?::\d+)?/[\w.~/%+=,-]*$`)
	scpStyle = regexp.MustCompile(`^(\w[\w.-]*@\w[\w.-]*)[:/](/?[\w.~][\w.~/+=,-]*)$`)
	refName  = regexp.MustCompile(`^\w[^\s:*?\[\\^~]*$`)
	commitID = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
)

// gitRepository downloads the files of one commit. Nothing is checked out, so no filter or hook runs.
func (f *Fetcher) gitRepository(ctx context.Context, address, ref string) (download, error) {
	asURL := address
	if parts := scpStyle.FindStringSubmatch(address); parts != nil {
		address, asURL = parts[1]+":"+parts[2], "ssh://"+parts[1]+"/"
	}
	parsed, err := url.Parse(asURL)
	if err != nil || !gitURL.MatchString(asURL) || parsed.Scheme == "ssh" && strings.Contains(asURL, "%") {
		return download{}, errors.New("it is not an https, http, ssh or git address")
	}
	if err := f.allowed.check(parsed); err != nil {
		return download{}, err
	}
	dir, err := f.store.scratch()
	if err != nil {
		return download{}, err
	}
	defer os.RemoveAll(dir)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go watchSize(ctx, dir, stop)
	c := clone{dir: dir, address: address, followRedirects: len(f.allowed) == 0}
	commit, err := c.fetch(ctx, cmp.Or(ref, "HEAD"))
	if err != nil {
		return download{}, cmp.Or(context.Cause(ctx), err)
	}
	files, err := c.files(ctx, commit)
	return download{commit, files}, err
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
	dir, address    string
	followRedirects bool
}

func (c clone) git(ctx context.Context, args ...string) (string, error) {
	settings := []string{"--git-dir=.", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.hooksPath=" + os.DevNull}
	if !c.followRedirects {
		settings = append(settings, "-c", "http.followRedirects=false")
	}
	cmd := git.Command(ctx, c.dir, append(settings, args...)...)
	cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=https:http:ssh:git", "LC_ALL=C")
	cmd.WaitDelay = time.Second // its helper programs hold the pipes open
	out, err := cmd.Output()
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) && len(exit.Stderr) > 0 {
		line, _, _ := bytes.Cut(exit.Stderr, []byte("\n\n"))
		if bytes.Contains(line, []byte("terminal prompts disabled")) {
			return "", errors.New("the server asks for a login: it may be private")
		}
		return "", fmt.Errorf("git: %s", bytes.ReplaceAll(line, []byte("fatal: "), nil))
	}
	return strings.TrimSpace(string(out)), err
}

// fetch brings a branch, a tag, a commit or the newest tag in a range, and gives its commit.
func (c clone) fetch(ctx context.Context, ref string) (string, error) {
	if _, err := c.git(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return "", err
	}
	shallow := func(ref string) (string, error) {
		if !refName.MatchString(ref) {
			return "", errors.New("git: couldn't find remote ref " + ref)
		}
		if _, err := c.git(ctx, "fetch", "--quiet", "--depth=1", "--no-tags", "--", c.address, ref); err != nil {
			return "", err
		}
		return c.git(ctx, "rev-parse", "--verify", "FETCH_HEAD^{commit}")
	}
	commit, err := shallow(ref)
	if err == nil || !refusesRef.MatchString(err.Error()) {
		return commit, err
	}
	if commitID.MatchString(ref) {
		// Only the history has a commit that is abbreviated, or that the server won't give alone.
		if _, err := c.git(ctx, "fetch", "--quiet", "--tags", "--", c.address, "+refs/heads/*:refs/heads/*"); err != nil {
			return "", err
		}
		if commit, absent := c.git(ctx, "rev-parse", "--verify", ref+"^{commit}"); absent == nil {
			return commit, nil
		}
	} else if versions, invalid := semver.NewConstraint(ref); invalid == nil {
		listed, err := c.git(ctx, "ls-remote", "--tags", "--refs", "--", c.address)
		if err != nil {
			return "", err
		}
		if tag := newest(versions, strings.Fields(strings.ReplaceAll(listed, "refs/tags/", ""))); tag != "" {
			return shallow("refs/tags/" + tag)
		}
	}
	return "", errors.New("the repository has no such branch, tag or commit")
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
		if size += len(data); size > maxRepo {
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
