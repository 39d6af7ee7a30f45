//go:build unix

package integration_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/git/gittest"
)

func TestInstall(t *testing.T) {
	fork := publish(t)
	clone := fork.repo.Clone()
	clone.Git("remote", "set-url", "origin", strings.Replace(fork.url, "://", "://user:secret@", 1)+".git")
	sh := fork.shell(t, clone.Dir)
	for _, ref := range []string{version, fork.commit, "HEAD", "main", "v0"} {
		sh.run("scripts/install "+ref+" bin; bin/gitopsvet version; rm -r bin", 0, "gitopsvet")
	}
	if out := sh.run("scripts/install v9.9.9 bin", 2, "has no release", "no Go", fork.url); strings.Contains(out, "secret") {
		t.Errorf("the password is printed:\n%s", out)
	}
	clone.Commit("After the release", nil)
	sh.run("scripts/install HEAD bin", 2, "has no release")

	clone.Git("remote", "set-url", "origin", fork.repo.URL())
	sh.run("scripts/install "+version+" bin", 2, "has no release")
	sh.with("GITOPSVET_RELEASES="+fork.url+"/releases/download").run("scripts/install "+fork.commit+" bin; rm -r bin", 0)

	clone.Git("remote", "set-url", "origin", fork.url)
	fork.isTampered.Store(true)
	sh.run("scripts/install "+version+" bin || test -e bin/gitopsvet", 1, "does not match its checksum")
}

// A stand-in for curl tells which address the script would ask.
func TestInstallAsksTheOrigin(t *testing.T) {
	fork := publish(t)
	clone := fork.repo.Clone()
	clone.Write(gittest.Files{"fake/curl": "#!/bin/bash\necho \"asked ${*: -1}\" >&2; printf 404\n"})
	for _, origin := range []string{
		"https://git.invalid/acme/vet/", "git@git.invalid:acme/vet.git", "ssh://git@git.invalid:2222/acme/vet.git",
	} {
		clone.Git("remote", "set-url", "origin", origin)
		fork.shell(t, clone.Dir).run("chmod +x fake/curl; PATH=$PWD/fake:$PATH scripts/install "+version+" bin", 2,
			"asked https://git.invalid/acme/vet/releases/download/"+version+"/checksums.txt")
	}
}

// The snapshot is for this platform alone, and has a stand-in for the program, which would take minutes to compile.
func TestGoReleaser(t *testing.T) {
	need(t, "goreleaser")
	fork := publish(t)
	clone := fork.repo.Clone()
	clone.Git("remote", "set-url", "origin", "https://github.com/Acme/Vet.git")
	newShell(t, clone.Dir).run("goreleaser check", 0, "validated")

	clone.Git("rm", "-rq", "cli")
	commit := clone.Commit("Shrink", gittest.Files{
		"cli/main.go": "package cli\n\nvar release, commit string\n\nfunc Main() { println(release, commit) }\n",
		"fake/docker": "#!/bin/sh\necho \"$@\" >>\"$DOCKER_LOG\"\n",
		".goreleaser.yaml": strings.NewReplacer("[linux, darwin, windows]", "["+runtime.GOOS+"]", "[amd64, arm64]", "["+runtime.GOARCH+"]",
			"[-trimpath]", "[]").Replace(read(t, project, ".goreleaser.yaml")) + "snapshot: {version_template: " + version[1:] + "}\n",
	})
	log := filepath.Join(t.TempDir(), "docker")
	newShell(t, clone.Dir).with("GITHUB_REPOSITORY=Acme/Vet", "DOCKER_LOG="+log).run(
		"chmod +x fake/docker; PATH=$PWD/fake:$PATH goreleaser release --snapshot --clean", 0)

	mirror := httptest.NewServer(http.StripPrefix("/"+version, http.FileServer(http.Dir(filepath.Join(clone.Dir, "dist")))))
	defer mirror.Close()
	fork.shell(t, clone.Dir).with("GITOPSVET_RELEASES="+mirror.URL).run("scripts/install "+version+" bin; bin/gitopsvet", 0, version+" "+commit)
	if runtime.GOOS == "linux" {
		newShell(t, clone.Dir).run("cat "+log, 0, "ghcr.io/acme/vet:"+version+"-"+runtime.GOARCH, "--provenance=false")
	}
}

func TestRecipesFollowTheOrigin(t *testing.T) {
	need(t, "perl")
	clone := publish(t).repo.Clone()
	clone.Git("remote", "set-url", "origin", "git@github.com:Acme/Vet.git")
	sh := newShell(t, clone.Dir)
	sh.run("scripts/recipes v7.0.0; cat docs/hook.md docs/ci.md", 0,
		"repo: https://github.com/Acme/Vet\n", "rev: v7.0.0", "uses: Acme/Vet@v7.0.0", "image: ghcr.io/acme/vet:v7.0.0")
	sh.run("! grep -rE '"+published+"([^/]|$)|"+version+"' README.md docs", 0)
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
