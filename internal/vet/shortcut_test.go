package vet_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/report"
)

// outputs returns the findings, plan and diff of a change, and how many owners were left unbuilt.
func (c change) outputs(t *testing.T, options vet.Options) (text string, unbuilt int) {
	t.Helper()
	result, loaded, err := c.open(t, options).Check(t.Context())
	if err != nil {
		return err.Error(), 0
	}
	var out strings.Builder
	for _, f := range result.Findings {
		fmt.Fprintln(&out, f.Severity, f.Rule, f.Message, f.Subjects, f.Clusters, f.Location, f.Related)
	}
	plan := report.NewPlan(loaded)
	if plan.Write(&out, report.Text, report.Options{}) != nil || plan.WriteDiff(&out, report.Text, report.Options{}) != nil {
		t.Fatal("the plan can't be written")
	}
	return out.String(), result.Unbuilt
}

func (c change) compareScopes(t *testing.T) (unbuilt int) {
	t.Helper()
	want, _ := c.outputs(t, vet.Options{Scope: vet.Everything})
	got, unbuilt := c.outputs(t, vet.Options{Scope: vet.TouchedOwners})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-everything +shortcut):\n%s", c.name, diff)
	}
	return unbuilt
}

func TestTheShortcutChangesNoCase(t *testing.T) {
	t.Parallel()
	unbuilt := 0
	for _, c := range ruleCases(t, "*") {
		unbuilt += c.compareScopes(t)
	}
	if unbuilt == 0 {
		t.Error("every owner was built, so nothing was compared")
	}
}

// entangled has two clusters whose owners need each other's objects in many ways.
func entangled() files {
	owner := func(name, more string) string {
		return fmt.Sprintf("---\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, namespace: flux-system}, "+
			"spec: {interval: 1h, prune: true, path: apps/%[1]s, sourceRef: {kind: GitRepository, name: flux-system}, %s}}\n", name, more)
	}
	object := func(apiVersion, kind, name, body string) string {
		return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n  namespace: flux-system\n%s", apiVersion, kind, name, body)
	}
	common := owner("crds", "") + owner("settings", "") + owner("queue", "") + owner("edge", "") +
		owner("web", "postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}")
	return files{
		"clusters/north/all.yaml": common + owner("copy", ""), "clusters/south/all.yaml": common + owner("data", ""),
		"apps/crds/crd.yaml": object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "queues.example.com", "spec:\n  group: example.com\n  names:\n    kind: Queue\n"+
			"  versions:\n  - name: v1\n    served: true\n    schema:\n      openAPIV3Schema:\n        type: object\n        properties:\n          mode:\n            enum:\n            - fast\n"),
		"apps/queue/queue.yaml":     object("example.com/v1", "Queue", "orders", "mode: fast\n"),
		"apps/settings/values.yaml": object("v1", "ConfigMap", "settings", "data:\n  TAG: one\n  colour: red\n"),
		"apps/edge/service.yaml":    object("v1", "Service", "web", "spec:\n  selector:\n    app: web\n  ports:\n  - port: 80\n    targetPort: http\n"),
		"apps/edge/shared.yaml":     object("v1", "ConfigMap", "shared", "data:\n  size: small\n"),
		"apps/copy/shared.yaml":     object("v1", "ConfigMap", "shared", "data:\n  size: small\n"),
		"apps/data/claim.yaml":      object("v1", "PersistentVolumeClaim", "data", "spec:\n  accessModes: [ReadWriteOnce]\n  resources:\n    requests:\n      storage: 1Gi\n"),
		"apps/web/web.yaml": object("apps/v1", "Deployment", "web", "spec:\n  selector: {matchLabels: {tier: front}}\n  template:\n    metadata:\n      labels:\n        tier: front\n        app: web\n"+
			"    spec:\n      containers:\n      - name: web\n        image: web:${TAG}\n        ports:\n        - containerPort: 80\n          name: http\n"+
			"        env:\n        - name: COLOUR\n          valueFrom:\n            configMapKeyRef:\n              name: settings\n              key: colour\n"),
	}
}

func TestTheShortcutChangesNoRandomEdit(t *testing.T) {
	t.Parallel()
	base, random, unbuilt := entangled(), rand.New(rand.NewPCG(3, 4)), 0
	for range map[bool]int{true: 15, false: 150}[testing.Short()] {
		name := base.names()[random.IntN(len(base))]
		lines := strings.SplitAfter(strings.TrimSuffix(base[name], "\n"), "\n")
		i := random.IntN(len(lines))
		lines[i] = []string{"", strings.TrimSuffix(lines[i], "\n") + "x\n", strings.Replace(lines[i], ":", "s:", 1)}[random.IntN(3)]
		unbuilt += change{fmt.Sprintf("%s:%d as %q", name, i+1, lines[i]), base, base.with(files{name: strings.Join(lines, "")})}.compareScopes(t)
	}
	if unbuilt == 0 {
		t.Error("every owner was built, so nothing was compared")
	}
}
