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

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var (
	// The forms of a git address are kept narrow, so that git and the allow list read the same host.
	gitURL = regexp.MustCompile(`^(?:https?|ssh|git)://(?:\w[\w.~:%+=-]*@)?` +
		`(?:\w[\w.-]*|\[[0-9a-fA-F:]+\])(?::\d+)?/[\w.~/%+=,-]*$`)
	scpStyle = regexp.MustCompile(`^(\w[\w.-]*@\w[\w.-]*)[:/](/?[\w.~][\w.~/+=,-]*)$`)
	refName  = regexp.MustCompile(`^\w[^\s:*?\[\\^~]*$`)
	commitID = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
)

// gitRepository downloads the files of one commit. Nothing is checked out, so no filter or hook runs.
func (f *Fetcher) gitRepository(ctx context.Context, address string, source repograph.Remote) (download, error) {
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
	commit, err := c.fetch(ctx, cmp.Or(source.Version, "HEAD"), source.Match)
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
	settings := []string{
		"--git-dir=.", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.hooksPath=" + os.DevNull,
	}
	if !c.followRedirects {
		settings = append(settings, "-c", "http.followRedirects=false")
	}
	cmd := git.Command(ctx, c.dir, append(settings, args...)...)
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
func (c clone) fetch(ctx context.Context, ref string, match repograph.VersionMatch) (string, error) {
	if _, err := c.git(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return "", err
	}
	isName := match != repograph.MatchRange && refName.MatchString(ref)
	if isName {
		commit, err := c.fetchRef(ctx, ref)
		if err == nil || !refusesRef.MatchString(err.Error()) {
			return commit, err
		}
		if commitID.MatchString(ref) {
			return c.findInHistory(ctx, ref)
		}
	}
	isRange := match != repograph.MatchName && (canBeRange(ref) || isFullVersion(ref))
	if !isName && !isRange {
		return "", errors.New("its ref is not a branch, a tag, a commit or a range of versions")
	}
	listed, err := c.git(ctx, "ls-remote", "--tags", "--refs", "--", c.address)
	if err != nil {
		return "", err
	}
	tags := strings.Fields(strings.ReplaceAll(listed, "refs/tags/", ""))
	if tag := newest(tags, ref); isRange && tag != "" {
		return c.fetchRef(ctx, "refs/tags/"+tag)
	}
	proof := absence("the repository has no such branch or tag")
	if canBeRange(ref) || isFullVersion(ref) {
		proof.Newest = newest(tags, "*")
	}
	return "", proof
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
