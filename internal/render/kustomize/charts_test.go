package kustomize

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

func TestHelmCharts(t *testing.T) {
	const template = `apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}.{{ .Release.Namespace }}.{{ .Values.a }}.{{ .Values.b }}"}
`
	for entry, want := range map[string]string{
		"name: db": "/release-name.outer.chart.chart /hook",
		"name: db, releaseName: r, namespace: inner":                                                        "/r.inner.chart.chart /hook",
		"name: db, skipHooks: true, includeCRDs: true":                                                      "/crd /release-name.outer.chart.chart",
		"name: db, skipTests: true, valuesFile: file.yaml":                                                  "/release-name.outer.file.file",
		"name: db, skipTests: true, valuesFile: file.yaml, valuesInline: {a: inline, b: null}":              "/release-name.outer.inline.chart",
		"name: db, skipTests: true, valuesFile: file.yaml, valuesInline: {a: inline}, valuesMerge: merge":   "/release-name.outer.file.file",
		"name: db, skipTests: true, valuesInline: {a: inline}, valuesMerge: merge":                          "/release-name.outer.chart.chart",
		"name: db, skipTests: true, valuesFile: file.yaml, valuesInline: {a: inline}, valuesMerge: replace": "/release-name.outer.inline.chart",
		"name: db, skipTests: true, valuesInline: {a: inline}, additionalValuesFiles: [file.yaml]":          "/release-name.outer.file.file",
		"name: db, repo: 'https://charts.example.org', version: 1.0.0":                                      "gap",
		"name: db, repo: 'https://charts.example.org', version: 1.0.0, valuesFile: gone.yaml":               "app/kustomization.yaml lacks app/gone.yaml",
		"name: other": "app/kustomization.yaml lacks app/charts/other",
	} {
		files := tree.FromMap(map[string]string{
			"app/kustomization.yaml":         "namespace: outer\nhelmCharts: [{" + entry + "}]",
			"app/file.yaml":                  "{a: file, b: file}",
			"app/charts/db/Chart.yaml":       "{apiVersion: v2, name: db, version: 1.0.0}",
			"app/charts/db/values.yaml":      "{a: chart, b: chart}",
			"app/charts/db/crds/crd.yaml":    "{apiVersion: v1, kind: ConfigMap, metadata: {name: crd}}",
			"app/charts/db/templates/a.yaml": template,
			"app/charts/db/templates/b.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: hook, annotations: {helm.sh/hook: test}}}",
		})
		build := Build(tree.NewView(files, nil), Spec{Dir: "app", RunsPlugins: true})
		var got []string
		for _, m := range build.Manifests {
			if got = append(got, m.Namespace+"/"+m.Name); !strings.HasPrefix(m.Origin.Path, "app/charts/db/") || strings.Contains(string(m.JSON), "internal.") {
				t.Errorf("%s: %s has the origin %q", entry, m.JSON, m.Origin.Path)
			}
		}
		if build.Failure != nil {
			got = append(got, fmt.Sprint(build.Failure.Path, " lacks ", build.Failure.Missing))
		} else if len(build.Gaps) > 0 && build.Gaps[0].Remote != nil {
			got = append(got, "gap")
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gives %q, want %q", entry, got, want)
		}
	}
}
