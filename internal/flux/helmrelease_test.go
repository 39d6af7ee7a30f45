package flux

import (
	"cmp"
	"context"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/load"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// releaseFiles is a repository with the HelmRelease db/db, whose chart has one template.
func releaseFiles(spec, template string) *tree.Tree {
	return tree.FromMap(map[string]string{
		"clusters/prod/all.yaml": `
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: db}, data: {values.yaml: "{a: map, b: map}", one: single, broken: "a: b: c"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: secret, namespace: db}, stringData: {values.yaml: "a: hunter2"}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: db, namespace: db}
spec:
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}, ` + strings.Replace(spec, ";", "}}\n  ", 1),
		"chart/Chart.yaml":       "{apiVersion: v2, name: db, version: 1.0.0}",
		"chart/values.yaml":      "{a: chart, b: chart, deep: {c: chart}}",
		"chart/prod.yaml":        "{a: prod, deep: {}}",
		"chart/templates/t.yaml": template,
	})
}

func compareReleases(t *testing.T, base, head *tree.Tree) (*repograph.Change, *repograph.Owner) {
	t.Helper()
	loader := &load.Loader{
		Settings: walk.Settings{Controllers: controller.All{New()}},
		Repo:     &controller.Repo{Excluded: func(string) bool { return false }, Cache: &memo.Cache{}},
		Declared: []controller.DeclaredRoot{{Engine: repograph.Flux, Path: "clusters/prod"}},
	}
	change := loader.Compare(context.Background(), base, head)
	release := change.Head.Owner(repograph.HelmRelease.Named("clusters/prod", "db", "db"))
	if release == nil {
		t.Fatal("the HelmRelease is no owner")
	}
	return change, release
}

func TestReleaseValues(t *testing.T) {
	const template = `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}.{{ .Values.a }}.{{ .Values.b }}.{{ .Values.deep.c }}"}}
{{ if .Values.extra }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}
{{ end }}{{ if .Values.count }}{{ until .Values.count }}{{ end }}`
	const from = ";valuesFrom: [{kind: ConfigMap, name: settings"
	for spec, want := range map[string]string{
		";":                                          "db/db.chart.chart.chart",
		";targetNamespace: data":                     "data/data-db.chart.chart.chart",
		"valuesFiles: [chart/prod.yaml];":            "db/db.prod..",
		"valuesFiles: [gone.yaml];":                  "fails: values file gone.yaml does not exist",
		from + "}]\n  values: {b: inline}":           "db/db.map.inline.chart",
		from + ", valuesKey: gone}]":                 "fails: key gone of ConfigMap db/settings does not exist",
		from + ", valuesKey: gone, optional: true}]": "db/db.chart.chart.chart",
		from + ", valuesKey: broken}]":               "fails: key broken of ConfigMap db/settings can't be read at line 1",
		from + ", valuesKey: one, targetPath: deep.c}]\n  values: {deep: {c: inline}}": "db/db.chart.chart.single",
		";valuesFrom: [{kind: Secret, name: secret}]":                                  "gap: its values come from Secret db/secret",
		";valuesFrom: [{kind: ConfigMap, name: outside, optional: true}]":              "gap: its values come from ConfigMap db/outside",
		";valuesFrom: [{kind: Secret, name: secret, targetPath: password}]":            "db/db.chart.chart.chart",
		";valuesFrom: [{kind: Secret, name: secret, targetPath: extra}]":               "db/db.chart.chart.chart gap: a value that is not in git decides whether its chart gives ConfigMap extra",
		";values: {a: '${A}'}":     "gap: a value that is not in git decides",
		";values: {count: '${N}'}": "gap: without the values that are not in git, chart/templates/t.yaml",
		";values: {count: many}":   "fails: chart/templates/t.yaml",
		`;postRenderers: [{kustomize: {patches: [{target: {kind: ConfigMap}, patch: "- {op: replace, path: /metadata/name, value: patched}"}]}}]`: "db/patched",
		`;postRenderers: [{kustomize: {patches: [{target: {kind: ConfigMap}, patch: "- {op: remove, path: /no/such}"}]}}]`:                        "fails: its post-renderer fails",
	} {
		files := releaseFiles(spec, template)
		_, release := compareReleases(t, files, files)
		var parts []string
		for _, object := range release.Objects {
			parts = append(parts, object.ID.Short())
		}
		for _, gap := range release.Gaps {
			parts = append(parts, "gap: "+gap.Reason)
		}
		if release.Failure != nil {
			parts = append(parts, "fails: "+release.Failure.Message)
		}
		if got := strings.Join(parts, " "); got != want && (!strings.Contains(want, ": ") || !strings.HasPrefix(got, want)) {
			t.Errorf("%s\ngives %q, want %q", spec, got, want)
		}
	}
}

func annotatedJob(annotations string) string {
	return "{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {" + annotations + "}}}"
}

func TestReleaseHooks(t *testing.T) {
	const onUpgrade = "helm.sh/hook: 'post-install, post-upgrade', helm.sh/hook-delete-policy: "
	for annotations, want := range map[string]repograph.Update{
		"":                                         repograph.Patched,
		"argocd.argoproj.io/hook: Sync":            repograph.Patched,
		"helm.sh/hook: pre-install":                repograph.Skipped,
		"helm.sh/hook: pre-upgrade":                repograph.Replaced,
		onUpgrade + "before-hook-creation":         repograph.Replaced,
		onUpgrade + "'hook-succeeded,hook-failed'": repograph.Replaced,
		onUpgrade + "hook-succeeded":               repograph.ReplacedOnSuccess,
		onUpgrade + "hook-failed":                  repograph.Patched,
	} {
		files := releaseFiles(";", annotatedJob(annotations))
		if _, release := compareReleases(t, files, files); release.Objects[0].Handling.Update != want {
			t.Errorf("%s: the update is %v, want %v", annotations, release.Objects[0].Handling.Update, want)
		}
	}
}

func TestReleaseFates(t *testing.T) {
	plain, kept := annotatedJob(""), annotatedJob("helm.sh/resource-policy: keep")
	for name, test := range map[string]struct {
		before, spec, after string
		want                repograph.Outcome
	}{
		"an upgrade drops it":           {plain, ";", "", repograph.Deleted},
		"an upgrade leaves keep":        {kept, ";", "", repograph.Orphaned},
		"an upgrade leaves a hook":      {annotatedJob("helm.sh/hook: pre-install"), ";", "", repograph.Orphaned},
		"a failed upgrade":              {plain, ";", "{{ broken", repograph.Unknown},
		"unknown values":                {plain, ";valuesFrom: [{kind: Secret, name: secret}]", "", repograph.Unknown},
		"a reinstall":                   {plain, ";releaseName: other", plain, repograph.Recreated},
		"keep comes with the reinstall": {plain, ";releaseName: other", kept, repograph.Recreated},
		"keep is live":                  {kept, ";releaseName: other", kept, repograph.Kept},
		"a suspended reinstall":         {plain, ";releaseName: other\n  suspend: true", plain, repograph.Kept},
	} {
		change, _ := compareReleases(t, releaseFiles(";", test.before), releaseFiles(test.spec, test.after))
		if fate := cmp.Or(change.Fates.Of(repograph.Job.Named("clusters/prod", "db", "migrate")), &repograph.Fate{}); fate.Outcome != test.want {
			t.Errorf("%s: the outcome is %v, want %v", name, fate.Outcome, test.want)
		}
	}
}

func TestALongReleaseNameIsShortened(t *testing.T) {
	name := releaseSpec{ReleaseName: strings.Repeat("a", 54)}.target(repograph.ID{}).name
	if want := strings.Repeat("a", 40) + "-a3f01b693925"; name != want {
		t.Errorf("the name is %s, want %s", name, want)
	}
}
