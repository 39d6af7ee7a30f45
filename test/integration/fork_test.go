//go:build unix

package integration_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/git/gittest"
)

// published and version are the repository and the tag that the manual's recipes name.
var published, version = func() (string, string) {
	page, _ := os.ReadFile(filepath.Join(project, "docs/hook.md"))
	found := regexp.MustCompile(`repo: https://github.com/(\S+)\s+rev: (\S+)`).FindStringSubmatch(string(page))
	return found[1], found[2]
}()

const forkName = "acme/vet"

// fork is this project under another name, on a forge on loopback that serves its git repository and its release.
type fork struct {
	repo                *gittest.Repo
	server, url, commit string
	// isTampered makes the release's checksum wrong.
	isTampered atomic.Bool
}

var archive = sync.OnceValues(func() ([]byte, error) {
	if _, err := toolchain(); err != nil {
		return nil, err
	}
	return exec.Command("sh", "-c", `tar -cf - -C "$0" gitopsvet | gzip -1`, filepath.Join(scratch, "bin")).Output()
})

// publish releases the project's files as they are on disk. The test fails if anything but the fork is asked for.
func publish(t *testing.T) *fork {
	t.Helper()
	f := &fork{repo: copyOfProject(t)}
	f.commit = f.repo.Commit("Release", nil)
	f.repo.Git("tag", "-m", "Release", version)
	f.repo.Git("tag", "v0")
	content, err := archive()
	check(t, err)

	name := fmt.Sprintf("gitopsvet_%s_%s_%s.tar.gz", version[1:], runtime.GOOS, runtime.GOARCH)
	releases := "/" + forkName + "/releases/download/"
	routes := http.NewServeMux()
	routes.HandleFunc(releases, http.NotFound)
	routes.HandleFunc(releases+version+"/"+name, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) })
	routes.HandleFunc(releases+version+"/checksums.txt", func(w http.ResponseWriter, _ *http.Request) {
		sum := sha256.Sum256(content)
		if f.isTampered.Load() {
			sum[0]++
		}
		fmt.Fprintf(w, "%x  %s\n", sum, name)
	})
	for _, root := range []string{"/" + forkName, "/" + forkName + ".git"} {
		routes.Handle(root+"/", &cgi.Handler{
			Path: filepath.Join(f.repo.Git("--exec-path"), "git-http-backend"), Root: root, Stderr: io.Discard,
			Env: []string{"GIT_PROJECT_ROOT=" + f.repo.Dir, "GIT_HTTP_EXPORT_ALL=1"},
		})
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.RequestURI, "/"+forkName) {
			t.Errorf("another address was asked: %s %s", r.Method, r.RequestURI)
		}
		routes.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	f.server, f.url = server.URL, server.URL+"/"+forkName
	return f
}

// shell has neither gitopsvet nor Go on its PATH. The forge is its proxy, and so sees any request that would leave the machine.
func (f *fork) shell(t *testing.T, dir string) shell {
	t.Helper()
	return newShell(t, dir).with("PATH="+pathWithoutGo(t), "http_proxy="+f.server, "https_proxy="+f.server, "no_proxy=127.0.0.1")
}

func copyOfProject(t *testing.T) *gittest.Repo {
	t.Helper()
	repo, sources := gittest.New(t), os.DirFS(project)
	check(t, fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == ".git" || name == "dist" || entry.Name() == "testdata"):
			return fs.SkipDir
		case !entry.Type().IsRegular() || name == ".git":
			return nil
		}
		content, err := fs.ReadFile(sources, name)
		repo.Write(gittest.Files{name: string(content)})
		if strings.HasPrefix(name, "scripts/") && err == nil {
			err = os.Chmod(filepath.Join(repo.Dir, name), 0o755)
		}
		return err
	}))
	return repo
}

// pathWithoutGo replaces each directory that has Go by links to its other programs.
func pathWithoutGo(t *testing.T) string {
	t.Helper()
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for i, dir := range dirs {
		entries, _ := os.ReadDir(dir)
		if !slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == "go" }) {
			continue
		}
		dirs[i] = t.TempDir()
		for _, entry := range entries {
			if entry.Name() != "go" {
				check(t, os.Symlink(filepath.Join(dir, entry.Name()), filepath.Join(dirs[i], entry.Name())))
			}
		}
	}
	return strings.Join(dirs, string(os.PathListSeparator))
}
