//go:build unix

// Package integration_test runs the built program with the real tools that people use it with.
package integration_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/git/gittest"
)

const project = "../.."

// scratch holds what the tests share: the program, and a home directory.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "gitopsvet-integration-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// need returns the path of a program, or skips the test. With GITOPSVET_TEST_ALL set, it fails instead.
func need(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("GITOPSVET_TEST_ALL") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skipf("%s is not on PATH; .ci/run installs it", program)
	}
	return path
}

// toolchain builds the program, and gives the environment in which Go builds it again offline and from its caches.
var toolchain = sync.OnceValues(func() ([]string, error) {
	build := exec.Command("go", "build", "-o", filepath.Join(scratch, "bin", "gitopsvet"), "./cmd/gitopsvet")
	build.Dir = project
	if out, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, out)
	}
	out, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE", "GOFLAGS", "CGO_ENABLED").Output()
	values := strings.Split(string(out), "\n")
	if err != nil {
		return nil, err
	}
	return []string{"GOCACHE=" + values[0], "GOMODCACHE=" + values[1], "GOFLAGS=" + values[2], "CGO_ENABLED=" + values[3], "GOPROXY=off"}, nil
})

// shell is a user's terminal, with gitopsvet on PATH and none of the settings or CI variables of this process.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func newShell(t *testing.T, dir string) shell {
	t.Helper()
	goEnv, err := toolchain()
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(scratch, "bin") + string(os.PathListSeparator) + os.Getenv("PATH")
	return shell{t, dir, slices.Concat(gittest.Env, goEnv, []string{"PATH=" + path, "HOME=" + scratch})}
}

func (s shell) with(env ...string) shell {
	s.env = slices.Concat(s.env, env)
	return s
}

// run checks a script's exit code, and that it prints each of some texts.
func (s shell) run(script string, code int, texts ...string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), "bash", "-e", "-o", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = s.dir, s.env
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		s.t.Fatal(err)
	}
	if got := cmd.ProcessState.ExitCode(); got != code {
		s.t.Fatalf("%s: exit %d, want %d\n%s", script, got, code, out)
	}
	for _, text := range texts {
		if !strings.Contains(string(out), text) {
			s.t.Errorf("%s: no %q in\n%s", script, text, out)
		}
	}
	return string(out)
}

// oneStepMove returns a repository whose main is the example's base, and whose checked-out branch move is its head.
func oneStepMove(t *testing.T) *gittest.Repo {
	t.Helper()
	repo := gittest.New(t)
	commit := func(side, message string) {
		repo.Git("rm", "-rq", "--ignore-unmatch", ".")
		if err := os.CopyFS(repo.Dir, os.DirFS(filepath.Join(project, "testdata/influxdb", side))); err != nil {
			t.Fatal(err)
		}
		repo.Commit(message, nil)
	}
	commit("base", "Deploy InfluxDB")
	repo.Git("checkout", "-b", "move")
	commit("head", "Move InfluxDB out of legacy")
	return repo
}
