//go:build unix

package integration_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/git/gittest"
)

// version is the one that the manual's recipes pin.
const version = "v0.2.0"

var archive = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("sh", "-c", `tar -cf - -C "$0" gitopsvet | gzip -1`, filepath.Join(scratch, "bin")).Output()
})

// withRelease returns a shell with neither gitopsvet nor Go on its PATH, and a server on loopback that has the release.
func withRelease(t *testing.T, dir string, isTampered bool) shell {
	t.Helper()
	sh := newShell(t, dir)
	content, err := archive()
	check(t, err)
	name, sum := fmt.Sprintf("gitopsvet_%s_%s_%s.tar.gz", version[1:], runtime.GOOS, runtime.GOARCH), sha256.Sum256(content)
	if isTampered {
		sum[0]++
	}
	routes := http.NewServeMux()
	routes.HandleFunc("/"+version+"/"+name, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) })
	routes.HandleFunc("/"+version+"/checksums.txt", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "%x  %s\n", sum, name) })
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return sh.with("GITOPSVET_RELEASES="+server.URL, "PATH="+pathWithoutGo(t))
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

func TestInstall(t *testing.T) {
	script, err := filepath.Abs(filepath.Join(project, "scripts/install"))
	check(t, err)
	dir := t.TempDir()
	withRelease(t, dir, true).run(script+" "+version+" bin || test -e bin", 1, "does not match its checksum")
	withRelease(t, dir, false).run(script+" v9.9.9 bin", 2, "has no release", "no Go")
	withRelease(t, dir, false).run(script+" "+version+" bin; bin/gitopsvet version", 0, "gitopsvet")
}

func TestReleaseSettings(t *testing.T) {
	need(t, "goreleaser")
	repo := gittest.New(t)
	repo.Commit("Release", gittest.Files{".goreleaser.yaml": read(t, project, ".goreleaser.yaml")})
	repo.Git("remote", "add", "origin", "https://github.com/gitopsvet/gitopsvet.git")
	newShell(t, repo.Dir).run("goreleaser check", 0, "validated")
}

// A module of its own builds the program with one more rule, and loads a change.
func TestAnotherModule(t *testing.T) {
	checkout, err := filepath.Abs(project)
	check(t, err)
	asProgram := func(example, function string) string {
		text := read(t, project, example)
		_, text, _ = strings.Cut(text, "\n")
		return "package main\n" + strings.Replace(text, function, "main", 1)
	}
	module := gittest.New(t)
	module.Write(gittest.Files{
		"go.mod": strings.Replace(read(t, project, "go.mod"), "github.com/gitopsvet/gitopsvet", "example.com/house", 1) +
			"\nrequire github.com/gitopsvet/gitopsvet v0.0.0\nreplace github.com/gitopsvet/gitopsvet => " + checkout + "\n",
		"go.sum": read(t, project, "go.sum"), "vet/main.go": asProgram("cli/example_test.go", "ExampleMain"), "fates/main.go": asProgram("example_test.go", "ExampleLoad"),
	})
	bin := t.TempDir()
	newShell(t, module.Dir).run("go build -buildvcs=false -o "+bin+" ./...", 0)
	newShell(t, checkout).run(bin+"/fates", 0, "HelmRelease influxdb/influxdb is deleted on its way")

	repo := gittest.New(t)
	repo.Commit("Deploy", cluster)
	repo.Write(move)
	repo.Write(gittest.Files{"apps/db/pod.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: shell, namespace: db}, spec: {containers: [{name: sh, image: sh}]}}"})
	newShell(t, repo.Dir).run(bin+"/vet", 1, unsafeMove, "[naked-pod]")
}
