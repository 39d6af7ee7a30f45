//go:build unix

package integration_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/git/gittest"
	"github.com/gitopsvet/gitopsvet/internal/input/remote/remotetest"
)

func kustomization(name, path string) string {
	return fmt.Sprintf(`apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %s, namespace: flux-system}
spec: {interval: 10m, path: %s, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
`, name, path)
}

const (
	source = `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1m, url: "https://git.example.com/acme/cluster.git", ref: {branch: main}}
---
`
	claim = `apiVersion: v1
kind: PersistentVolumeClaim
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
metadata:
  name: data
  namespace: db
`
	owner      = "clusters/home/db.yaml"
	unsafeMove = "[unsafe-move]"
)

var (
	cluster = gittest.Files{
		"clusters/home/flux-system/gotk-sync.yaml": source + kustomization("flux-system", "./clusters/home"),
		owner:                kustomization("db", "./apps/db"),
		"apps/db/claim.yaml": claim,
		"bootstrap.sh":       "#!/bin/sh\nflux reconcile kustomization flux-system\n",
	}
	guard = gittest.Files{"apps/db/claim.yaml": claim + "  annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}\n"}
	move  = gittest.Files{owner: kustomization("database", "./apps/db")}
)

// addRelease serves a chart on loopback, and adds a release of it. It returns a bump that edits an immutable field.
func addRelease(t *testing.T, repo *gittest.Repo) (bump gittest.Files) {
	t.Helper()
	templates := gittest.Files{"templates/job.yaml": `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "migrate:{{ .Chart.Version }}"}]}}}}`}
	server := remotetest.Serve(t, remotetest.Repository(
		remotetest.Chart{Name: "web", Version: "1.0.0", Files: templates}, remotetest.Chart{Name: "web", Version: "2.0.0", Files: templates}))
	at := func(version string) gittest.Files {
		return gittest.Files{"clusters/home/web.yaml": fmt.Sprintf(`apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: flux-system}
spec: {interval: 1h, url: %q}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: flux-system}
spec: {interval: 1h, chart: {spec: {chart: web, version: %s, sourceRef: {kind: HelmRepository, name: charts}}}}
`, server, version)}
	}
	repo.Write(at("1.0.0"))
	return at("2.0.0")
}

func TestPreCommit(t *testing.T) {
	need(t, "pre-commit")
	fork := publish(t)
	configAt := func(rev, id string) gittest.Files {
		return gittest.Files{".pre-commit-config.yaml": fmt.Sprintf("repos: [{repo: %q, rev: %q, hooks: [{id: %s}]}]\n", fork.url, rev, id)}
	}
	config := func(id string) gittest.Files { return configAt(version, id) }
	terminal := func(t *testing.T, repo *gittest.Repo) shell {
		t.Helper()
		return fork.shell(t, repo.Dir)
	}
	t.Run("pinned by commit, with a wrong checksum and then the right one", func(t *testing.T) {
		repo := gittest.New(t)
		repo.Write(configAt(fork.commit, "gitopsvet"))
		repo.Write(cluster)
		fork.isTampered.Store(true)
		terminal(t, repo).run("pre-commit install; git add -A; git commit -m First", 1, "does not match its checksum")
		fork.isTampered.Store(false)
		terminal(t, repo).run("git commit -m First", 0, "Passed")
	})
	t.Run("with core.autocrlf", func(t *testing.T) {
		repo := gittest.New(t)
		repo.Write(config("gitopsvet"))
		repo.Write(cluster)
		terminal(t, repo).with("HOME="+t.TempDir()).run(`unset GIT_CONFIG_GLOBAL; git config --global core.autocrlf true
			pre-commit install; git add -A; git commit -m First`, 0, "Passed")
	})
	t.Run("compiled from source", func(t *testing.T) {
		repo := gittest.New(t)
		repo.Write(config("gitopsvet-source"))
		repo.Commit("Deploy", cluster)
		repo.Write(move)
		sh := newShell(t, repo.Dir).with("PATH="+os.Getenv("PATH"), "PRE_COMMIT_HOME="+t.TempDir(), "GOFLAGS=-buildvcs=auto")
		sh.run("pre-commit install; git commit -am Move", 1, unsafeMove)
		sh.run(`"$PRE_COMMIT_HOME"/repo*/golangenv-*/bin/gitopsvet version`, 0, "(commit "+fork.commit)
	})
	for name, test := range hookCases {
		t.Run(name, func(t *testing.T) {
			origin := gittest.New(t)
			origin.Write(config("gitopsvet"))
			origin.Commit("Deploy", cluster)
			origin.Git("config", "receive.denyCurrentBranch", "ignore")
			repo := origin.Clone()
			terminal(t, repo).run("pre-commit install", 0)
			if repo.Git("checkout", "-b", "topic"); strings.HasPrefix(name, "linked") {
				repo = repo.Worktree("linked")
			}
			test(repo, terminal(t, repo))
		})
	}
	t.Run("first commit with the system hook", func(t *testing.T) {
		repo := gittest.New(t)
		repo.Write(config("gitopsvet-system"))
		repo.Write(cluster)
		sh := newShell(t, repo.Dir)
		sh.run("pre-commit install; git add .pre-commit-config.yaml "+filepath.Dir(owner), 0)
		sh.run("git commit -m First", 1, "[build-failed]", "apps/db")
		sh.run("git add -A; git commit -m First", 0, "Passed")
	})
}

// hookCases start on a new branch of a clone of the cluster, with the hook installed.
var hookCases = map[string]func(*gittest.Repo, shell){
	"guard and move in two commits": func(repo *gittest.Repo, sh shell) {
		repo.Write(guard)
		sh.run("git add -A; git commit -m Guard", 0, "Passed")
		repo.Write(move)
		sh.run("git add -A; git commit -m Move", 1, unsafeMove)
		sh.run("git push origin HEAD:main; git commit -m Move", 0, "Passed")
	},
	"a bump is fetched and checked": func(repo *gittest.Repo, sh shell) {
		bump := addRelease(sh.t, repo)
		repo.Commit("Add a release", nil)
		repo.Git("push", "origin", "HEAD:main")
		repo.Write(bump)
		sh.run("git commit -am Bump", 1, "fetched chart", "immutable-change")
	},
	"deletion only": func(repo *gittest.Repo, sh shell) {
		repo.Commit("Wait for db", gittest.Files{"bootstrap.sh": "#!/bin/sh\nflux reconcile kustomization db\n"})
		sh.run("git rm "+owner+"; git commit -m Delete", 1, "[stale-reference]", "[destructive-prune]")
	},
	"commit -a and commit PATH": func(repo *gittest.Repo, sh shell) {
		repo.Write(move)
		sh.run("git commit -am Move", 1, unsafeMove)
		sh.run("git commit -m Move "+owner, 1, unsafeMove)
		sh.run("echo x > notes; git add notes; git commit -m 'Not the move'", 0, "Passed")
	},
	"the hook is all that is installed": func(repo *gittest.Repo, sh shell) {
		repo.Write(move)
		sh.run(`! command -v gitopsvet; eval "$({ git commit -am Move 2>&1 || true; } | grep -o 'export PATH=.*')"; gitopsvet split`, 0, "takes 2 steps")
	},
	"amend": func(repo *gittest.Repo, sh shell) {
		repo.Commit("Guard", guard)
		repo.Write(move)
		sh.run("git commit -a --amend --no-edit", 1, unsafeMove)
	},
	"forgotten git add": func(repo *gittest.Repo, sh shell) {
		repo.Write(gittest.Files{"clusters/home/web.yaml": kustomization("web", "./apps/web"), "apps/web/claim.yaml": strings.Replace(claim, "name: data", "name: web", 1)})
		sh.run("git add clusters; git commit -m Web", 1, "[build-failed]")
		sh.run("git add apps; git commit -m Web", 0, "Passed")
	},
	"linked worktree": func(repo *gittest.Repo, sh shell) {
		repo.Write(move)
		sh.run("git commit -am Move", 1, unsafeMove)
		sh.run("git add -A; cd apps; git commit -m Move", 1, unsafeMove)
	},
	"all files": func(repo *gittest.Repo, sh shell) {
		sh.run("pre-commit run --all-files", 0, "Passed")
		repo.Write(move)
		sh.run("pre-commit run --all-files", 1, unsafeMove)
		repo.Commit("Break what is deployed", gittest.Files{owner: kustomization("db", "./apps/gone")})
		sh.run("git push origin HEAD:main; pre-commit run --all-files", 1, "[build-failed]", "nothing has changed")
	},
	"retirement": func(_ *gittest.Repo, sh shell) {
		sh.run("git rm -rq apps "+owner+"; git commit -m Retire", 1, "PersistentVolumeClaim db/data will be deleted")
		// The printed command, with its placeholder and then with a reason.
		const printed = "printed=$({ git commit -m Retire 2>&1 || true; } | grep -o 'allow=[^`]*'); "
		sh.run(printed+`eval "$printed -m Retire"`, 1, "placeholder")
		sh.run(printed+`eval "$(echo "$printed" | sed 's/REASON/the shop has closed/') -m Retire"`, 0, "Passed")
		sh.run("git commit --allow-empty -m Later", 0, "Passed")
	},
	"retirement, with the hook on the message": func(_ *gittest.Repo, sh shell) {
		sh.run(`sed -i.old 's/id: [a-z-]*/&, stages: [commit-msg], args: [--message], pass_filenames: true/' .pre-commit-config.yaml
			pre-commit install --hook-type commit-msg; git add -u; git rm -rq apps `+owner+`; git commit -m Retire`, 1, "to the commit message")
		sh.run("git commit -m Retire -m 'Gitopsvet-Allow: destructive-prune Kustomization/flux-system/db it is empty'", 0, "Passed")
	},
	"waiver": func(repo *gittest.Repo, sh shell) {
		repo.Write(move)
		const waiver = "unsafe-move PersistentVolumeClaim/db/data it is empty"
		sh.with("GITOPSVET_ALLOW="+waiver).run(`git commit -am Move -m "Gitopsvet-Allow: $GITOPSVET_ALLOW"`, 0, "Passed")
		sh.run("git commit --allow-empty -m Later", 0, "Passed")
	},
}
