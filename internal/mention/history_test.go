package mention

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
)

func runGit(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := git.Command(t.Context(), dir, append([]string{"-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...)
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// commit writes files, deletes those with no content, and gives the commit's ID.
func commit(t *testing.T, dir string, files contents) string {
	t.Helper()
	for name, content := range files {
		if content == "" {
			runGit(t, dir, "rm", "-q", name)
		} else if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	runGit(t, dir, "add", ".")
	runGit(t, dir, "commit", "-qm", "Change things")
	return runGit(t, dir, "rev-parse", "HEAD")
}

func TestHistory(t *testing.T) {
	const queue = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: queue}\n"
	origin := t.TempDir()
	runGit(t, origin, "init", "-q")
	runGit(t, origin, "config", "uploadpack.allowFilter", "true")
	first := commit(t, origin, contents{"apps.yaml": "a: b\n---\n" + queue, "é.txt": "x"})
	last := commit(t, origin, contents{"apps.yaml": "a: b\n", "é.txt": ""})
	input := func(t *testing.T, dir string, more contents) Input {
		t.Helper()
		repo, err := git.Open(t.Context(), dir)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(repo.Close)
		in := inputOf(contents{}, with(contents{"a.sh": "flux resume ks queue\ncat é.txt never.txt\nflux delete ks queue"}, more))
		in.Git, in.BaseCommit = repo, last
		return in
	}
	for option, want := range map[string]string{"--no-tags": "1 queue!, 2 é.txt!", "--filter=blob:none": "2 é.txt!", "--depth=1": ""} {
		t.Run(option, func(t *testing.T) {
			clone := t.TempDir()
			runGit(t, clone, "clone", "-q", "--bare", option, "file://"+filepath.ToSlash(origin), ".")
			expect(t, input(t, clone, nil), want)
		})
	}
	t.Run("a file still declares it", func(t *testing.T) {
		expect(t, input(t, origin, contents{"by-hand.yaml": queue}), "2 é.txt!")
	})
	t.Run("the cache follows base", func(t *testing.T) {
		in := input(t, origin, nil)
		in.Cache = &Cache{}
		for _, step := range [][2]string{{first, ""}, {last, "1 queue!, 2 é.txt!"}, {first, ""}} {
			in.BaseCommit = step[0]
			expect(t, in, step[1])
		}
	})
}
