package vet_test

import (
	"encoding/base64"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/output/report"
	"github.com/gitopsvet/gitopsvet/internal/vet"
)

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings, namespace: db}\n"

// hidingPlaces are files of the owner db in which MARKER is a credential.
var hidingPlaces = map[string]files{
	"a Secret":               {"db/a.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: db}, stringData: {a: MARKER}}"},
	"data that is no base64": {"db/a.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: db}, data: {a: MARKER!}}"},
	"a broken Secret":        {"db/a.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  a: *MARKER\n"},
	"a generator":            {"db/kustomization.yaml": "namespace: db\nsecretGenerator: [{name: a, literals: [a=MARKER]}]"},
	"a replacement": {
		"db/a.yaml": configMap + "data: {copy: x}\n---\n{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: db}, stringData: {a: MARKER}}",
		"db/kustomization.yaml": "resources: [a.yaml]\n" +
			"replacements: [{source: {kind: Secret, fieldPath: stringData.a}, targets: [{select: {kind: ConfigMap}, fieldPaths: [data.copy]}]}]",
	},
	"a key named password": {"db/a.yaml": configMap + "data: {password: MARKER}"},
	"a URL":                {"db/a.yaml": configMap + "data: {address: 'postgres://app:MARKER@db/app'}"},
	"a file in a string":   {"db/a.yaml": configMap + "data:\n  app.ini: |\n    size = 1\n    api_token = MARKER\n"},
	"an invalid variable": {"db/a.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: db}, " +
		"spec: {containers: [{name: a, image: a, env: [{name: DB_PASSWORD, value: MARKER, valueFrom: {}}]}]}}"},
	"Helm values": {
		"db/a.yaml": "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a, namespace: db}, spec: {interval: 1h, values: {auth: {password: MARKER}}, " +
			"chart: {spec: {chart: chart, reconcileStrategy: Revision, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}}}",
		"chart/Chart.yaml":       "{apiVersion: v2, name: a, version: 1.0.0}",
		"chart/templates/a.yaml": configMap + "data: {command: 'login {{ .Values.auth.password }}'}",
	},
	"a ResourceSet": {"db/a.yaml": "{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, metadata: {name: a, namespace: db}, " +
		"spec: {resources: [{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: db}, stringData: {a: MARKER}}]}}"},
}

func TestNoOutputAndNoCacheFileHoldsACredential(t *testing.T) {
	t.Parallel()
	const old, fresh = "Xq7planted9Before", "Zk3planted5After"
	root := files{"db/z.yaml": strings.Replace(configMap, "settings", "other", 1), "clusters/prod/db.yaml": repository{}.manifest("db", "db", true)}
	for place, planted := range hidingPlaces {
		plant := func(marker string) files {
			all := root.with(planted)
			for name, text := range all {
				all[name] = strings.ReplaceAll(text, "MARKER", marker)
			}
			return all
		}
		cache := t.TempDir()
		for _, c := range []change{{"added", root, plant(fresh)}, {"edited", plant(old), plant(fresh)}, {"removed", plant(old), root}} {
			out := everyOutput(t, c, cache)
			for _, marker := range []string{old, fresh, base64.StdEncoding.EncodeToString([]byte(fresh))} {
				if i := strings.Index(out, marker); i >= 0 {
					t.Errorf("%s, %s: it shows in %q", place, c.name, out[max(0, i-200):i])
				}
			}
		}
	}
}

func everyOutput(t *testing.T, c change, cache string) string {
	t.Helper()
	result, loaded := c.check(t, vet.Options{CacheDir: cache})
	var out strings.Builder
	plan := report.PlanOptions{Full: true}.NewPlan(loaded)
	for _, format := range []report.Format{report.Text, report.JSON, report.Markdown, report.SARIF, report.GitHub, report.GitLab} {
		_ = report.Write(&out, format, result, report.Options{Plan: plan})
		_ = plan.Write(&out, format, report.Options{}) // it has only some of the formats
		_ = plan.WriteDiff(&out, format, report.Options{})
	}
	cached, _ := fs.Glob(os.DirFS(cache), "builds/*")
	for _, name := range cached {
		data, _ := fs.ReadFile(os.DirFS(cache), name)
		out.Write(data)
	}
	if len(cached) == 0 || !strings.Contains(out.String(), "db/") {
		t.Fatalf("nothing was cached or printed:\n%s", &out)
	}
	return out.String()
}
