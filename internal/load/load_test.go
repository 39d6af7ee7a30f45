package load_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/flux"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/load"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

type files = map[string]string

func owner(name, dir, settings string) string {
	if !strings.Contains(settings, "prune") {
		settings = "prune: true, " + settings
	}
	return fmt.Sprintf("---\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, namespace: flux-system}, "+
		"spec: {path: %s, sourceRef: {kind: GitRepository, name: flux-system}, %s}}\n", name, dir, settings)
}

func object(kind, name, rest string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: %s, metadata: {name: %s, namespace: db}, %s}\n", kind, name, rest)
}

// compare loads a change of some files. An empty text deletes one.
func compare(t *testing.T, base, edits files) *repograph.Change {
	t.Helper()
	head := maps.Clone(base)
	maps.Copy(head, edits)
	maps.DeleteFunc(head, func(_, text string) bool { return text == "" })
	loader := &load.Loader{
		Settings: walk.Settings{Controllers: controller.All{flux.New()}},
		Repo:     &controller.Repo{Excluded: func(string) bool { return false }, Cache: &memo.Cache{}},
	}
	return loader.Compare(t.Context(), tree.FromMap(base), tree.FromMap(head))
}

func TestFatesOfARename(t *testing.T) {
	const root = "clusters/home/all.yaml"
	claim := object("PersistentVolumeClaim", "data", "")
	for settings, want := range map[string]string{
		"":                            "clusters/home: recreated",
		"deletionPolicy: MirrorPrune": "clusters/home: recreated",
		"deletionPolicy: MirrorPrune, prune: false": "clusters/home: kept",
		"deletionPolicy: Orphan":                    "clusters/home: kept",
		"kubeConfig: {secretRef: {name: edge}}":     "clusters/home/flux-system/edge: recreated",
	} {
		base := files{root: owner("db", "db", settings), "db/claim.yaml": claim}
		fates := compare(t, base, files{root: owner("database", "db", settings)}).Fates
		last := fates[len(fates)-1]
		if got := last.Object.ID.Cluster + ": " + map[bool]string{true: "recreated", false: "kept"}[last.Outcome.Lost()]; got != want {
			t.Errorf("with %q: %s, want %s", settings, got, want)
		}
	}
}

// The old owner prunes only after the new one has applied the same revision, unless readyExpr replaces that check.
func TestDependsOnOrdersAMove(t *testing.T) {
	claim, filler := object("PersistentVolumeClaim", "data", ""), object("ConfigMap", "a", "")
	for dependency, isSafe := range map[string]bool{"{name: new}": true, "{name: new, readyExpr: 'true'}": false} {
		base := files{
			"clusters/home/all.yaml": owner("old", "old", "dependsOn: ["+dependency+"]") + owner("new", "new", ""),
			"old/claim.yaml":         claim, "old/a.yaml": filler, "new/b.yaml": object("ConfigMap", "b", ""),
		}
		if fate := compare(t, base, files{"old/claim.yaml": "", "new/claim.yaml": claim}).Fates[0]; fate.Outcome.Lost() == isSafe {
			t.Errorf("with %s, the outcome is %v", dependency, fate.Outcome)
		}
	}
}

func TestCoverage(t *testing.T) {
	base := files{"clusters/home/all.yaml": owner("db", "db", ""), "db/a.yaml": object("ConfigMap", "a", "")}
	got := compare(t, base, files{
		"db/a.yaml": object("ConfigMap", "b", ""), "elsewhere/c.yaml": object("ConfigMap", "c", ""), ".github/workflows/ci.yaml": "on: push", "talos.yaml": "machine: {}",
	}).Coverage
	if !slices.Equal(got.Rendered, []string{"db/a.yaml"}) || len(got.Unchecked) != 0 || !slices.Equal(got.Alone, []string{"elsewhere/c.yaml"}) {
		t.Errorf("got %+v", got)
	}
}
