package argocd

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/load"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const (
	ownURL    = "https://git.example.com/acme/cluster.git"
	finalized = "finalizers: [resources-finalizer.argocd.argoproj.io]"
	autoPrune = "syncPolicy: {automated: {prune: true}}"
	chartYAML = "{apiVersion: v2, name: web, version: 1.0.0}"
)

type files map[string]string

// with returns a changed copy. An empty content deletes a file.
func (f files) with(changes files) files {
	changed := maps.Clone(f)
	maps.Copy(changed, changes)
	maps.DeleteFunc(changed, func(_, content string) bool { return content == "" })
	return changed
}

// Each fixture takes more fields in YAML's flow style. Of two equal keys, the last wins.

func object(apiVersion, kind, metadata string, rest ...string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n", apiVersion, kind, metadata, strings.Join(rest, ", "))
}

func configMap(metadata string) string { return object("v1", "ConfigMap", metadata) }

func annotated(name, key, value string) string {
	return fmt.Sprintf("%s, annotations: {%s: %q}", name, key, value)
}

func from(settings string) string { return fmt.Sprintf("{repoURL: %q, %s}", ownURL, settings) }

func appFields(source string, spec []string) string {
	return fmt.Sprintf("spec: {project: default, destination: {name: in-cluster, namespace: ns}, source: %s, %s}", from(source), strings.Join(spec, ", "))
}

func app(metadata, source string, spec ...string) string {
	return object("argoproj.io/v1alpha1", "Application", metadata+", namespace: argocd", appFields(source, spec))
}

func appSet(generators, metadata, source string, spec ...string) string {
	return object("argoproj.io/v1alpha1", "ApplicationSet", "set, namespace: argocd", fmt.Sprintf(
		"spec: {generators: [%s], template: {metadata: {name: %s}, %s}, %s}", generators, metadata, appFields(source, nil), strings.Join(spec, ", ")))
}

func clusterSecret(name, server, labels string) string {
	return object("v1", "Secret", fmt.Sprintf("%s, labels: {argocd.argoproj.io/secret-type: cluster, %s}", name, labels),
		fmt.Sprintf("stringData: {name: %s, server: %q}", name, server))
}

// rooted adds a root that applies and prunes the directory apps, in namespace argocd.
func rooted(f files) files {
	return files{
		"root.yaml":      app("root", "path: apps", autoPrune, "destination: {name: in-cluster, namespace: argocd}"),
		"apps/keep.yaml": configMap("keep"),
	}.with(f)
}

func newLoader() *load.Loader {
	return &load.Loader{Settings: walk.Settings{Controllers: controller.All{New()}}, Repo: &controller.Repo{
		URLs: []string{ownURL}, Branch: "main", DefaultBranch: "main", Cache: &memo.Cache{}, Excluded: func(string) bool { return false },
	}}
}

func graphOf(f files) *repograph.Graph {
	return newLoader().Graph(context.Background(), tree.FromMap(f))
}

func ownerNamed(t *testing.T, graph *repograph.Graph, name string) *repograph.Owner {
	t.Helper()
	i := slices.IndexFunc(graph.Owners, func(owner *repograph.Owner) bool { return owner.ID.Name == name })
	if i < 0 {
		t.Fatalf("no owner is named %s", name)
	}
	return graph.Owners[i]
}

// output lists an owner's objects, with the cluster where it is another, and then its gaps and failure.
func output(owner *repograph.Owner) []string {
	var lines []string
	for _, object := range owner.Objects {
		line := object.ID.Short()
		if object.ID.Cluster != owner.ID.Cluster {
			line += " in " + object.ID.Cluster
		}
		lines = append(lines, line)
	}
	for _, gap := range owner.Gaps {
		lines = append(lines, "gap: "+gap.Reason)
	}
	if owner.Failure != nil {
		lines = append(lines, "fails: "+owner.Failure.Message)
	}
	return lines
}

// expect compares two lists. A wanted line that ends in ... need only be how a line begins.
func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	for i, line := range want {
		if start, open := strings.CutSuffix(line, "..."); open && i < len(got) && strings.HasPrefix(got[i], start) {
			got[i] = line
		}
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func lines(text ...string) []string { return text }
