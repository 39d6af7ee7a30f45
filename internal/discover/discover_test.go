package discover_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/internal/argocd"
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/flux"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/load"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/walk"
)

const url, settings = "https://git.example.com/acme/cluster.git", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}"

func kustomization(name, dir string) string {
	return fmt.Sprintf("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, namespace: flux-system}, "+
		"spec: {path: %s, sourceRef: {kind: GitRepository, name: flux-system}}}", name, dir)
}

// dependent returns the root of a cluster that depends on Kustomization platform.
func dependent(dir string) string {
	return strings.Replace(kustomization("flux-system", dir), "spec: {", "spec: {dependsOn: [{name: platform}], ", 1)
}

func application(name, dir string) string {
	return fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s}, "+
		"spec: {source: {repoURL: %q, path: %s}, destination: {name: in-cluster, namespace: web}}}", name, url, dir)
}

func TestRootsAndGuesses(t *testing.T) {
	for name, test := range map[string]struct {
		files map[string]string
		want  []string
	}{
		"a root that applies itself is no guess": {
			map[string]string{"live/sync.yaml": kustomization("flux-system", "live")}, []string{"live: flux-system"},
		},
		"overlays of one base are clusters, also with an inline patch": {
			map[string]string{
				"clusters/base/web.yaml": kustomization("web", "web"), "clusters/base/kustomization.yaml": "resources: [web.yaml]", "web/a.yaml": settings,
				"clusters/lab/kustomization.yaml":  "resources: [../base]",
				"clusters/prod/kustomization.yaml": "resources: [../base]\npatches: [{target: {name: web}, patch: '- {op: add, path: /spec/prune, value: true}'}]",
			},
			[]string{"clusters/lab: flux-system, guessed", "clusters/prod: flux-system, guessed"},
		},
		"what the roots of some clusters depend on is applied in those": {
			map[string]string{
				"north/sync.yaml": dependent("north"), "south/sync.yaml": dependent("south"), "lab/sync.yaml": kustomization("flux-system", "lab"),
				"setup/platform.yaml": kustomization("platform", "platform"), "setup/spare.yaml": kustomization("spare", "platform"), "platform/a.yaml": settings,
			},
			[]string{"lab: flux-system", "north: flux-system", "north: platform, guessed", "south: flux-system", "south: platform, guessed"},
		},
		"so it is where the cluster is known only by its folder": {
			map[string]string{
				"clusters/north/sync.yaml": strings.Replace(dependent("clusters/north"), "name: flux-system, namespace", "name: north, namespace", 1),
				"setup/platform.yaml":      kustomization("platform", "platform"), "platform/a.yaml": settings,
			},
			[]string{"clusters/north: north", "clusters/north: platform, weakly guessed"},
		},
		"a dependency that is written twice belongs to no known cluster": {
			map[string]string{
				"north/sync.yaml": dependent("north"), "south/sync.yaml": dependent("south"),
				"setup/small.yaml": kustomization("platform", "platform"), "setup/large.yaml": kustomization("platform", "platform"), "platform/a.yaml": settings,
			},
			[]string{"north: flux-system", "south: flux-system"},
		},
		"a child is no root, and an archive is skipped": {
			map[string]string{"root.yaml": application("root", "apps"), "apps/web.yaml": application("web", "web"), "archive/old.yaml": application("old", "web"), "web/a.yaml": settings},
			[]string{"in-cluster: root, guessed", "skipped archive/old.yaml"},
		},
		"roots that apply the same objects can't share a cluster": {
			map[string]string{"north/web.yaml": application("north", "web"), "south/web.yaml": application("south", "web"), "web/a.yaml": settings},
			[]string{"north: north, guessed", "south: south, guessed"},
		},
		"a root under demo is a weak guess": {
			map[string]string{"demo/web.yaml": application("web", "web"), "web/a.yaml": settings}, []string{"in-cluster: web, weakly guessed"},
		},
	} {
		loader := &load.Loader{
			Settings: walk.Settings{Controllers: controller.All{flux.New(), argocd.New()}},
			Repo:     &controller.Repo{URLs: []string{url}, Excluded: func(string) bool { return false }, Cache: &memo.Cache{}},
		}
		graph := loader.Graph(t.Context(), tree.FromMap(test.files))
		var got []string
		for _, owner := range graph.Owners {
			if owner.Parent() != nil {
				continue
			}
			text := owner.ID.Cluster + ": " + owner.ID.Name
			if _, isWeak := graph.OpenAssumption(owner.Object); isWeak {
				text += ", weakly guessed"
			} else if len(owner.Assumptions) > 0 && owner.Assumptions[0].Kind == "root" {
				text += ", guessed"
			}
			got = append(got, text)
		}
		for _, guess := range graph.Assumptions {
			got = append(got, fmt.Sprint(guess.Kind, " ", guess.Subject))
		}
		if diff := cmp.Diff(test.want, slices.Sorted(slices.Values(got))); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}
