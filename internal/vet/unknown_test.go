package vet_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/report"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const (
	fluxSource = "sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}"
	bootstrap  = `{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: flux-system, namespace: flux-system},
  spec: {interval: 1h, url: "https://git.example.com/acme/cluster.git"}}
---
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: flux-system, namespace: flux-system},
  spec: {interval: 1h, prune: true, path: prod, ` + fluxSource + `}}`
	fromSecret = "postBuild: {substituteFrom: [{kind: Secret, name: outside}]}"
	dataClaim  = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: default}, " +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
)

// fluxApp returns a cluster whose Kustomization, with some more settings, applies the directory app.
func fluxApp(settings string) files {
	return files{
		"prod/flux-system/gotk-sync.yaml": bootstrap,
		"prod/app.yaml": "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app, namespace: flux-system}, " +
			"spec: {interval: 1h, prune: true, path: app, " + fluxSource + ", " + settings + "}}",
		"app/keep.yaml":              "{apiVersion: v1, kind: ServiceAccount, metadata: {name: keep, namespace: default}}",
		"chart/Chart.yaml":           "{apiVersion: v2, name: web, version: 1.0.0}",
		"chart/templates/check.yaml": `{{ if not (has .Values.mode (list "live" "test")) }}{{ fail "bad mode" }}{{ end }}` + "\n{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {zone: '{{ .Values.zone }}'}}",
	}
}

func release(values string) files {
	return files{"app/release.yaml": "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, namespace: default}, " +
		"spec: {interval: 1h, chart: {spec: {chart: chart, " + fluxSource + "}}, " + values + "}}"}
}

func job(argument string) files {
	return files{"app/job.yaml": "{apiVersion: batch/v1, kind: Job, metadata: {name: run-v1, namespace: default}, spec: {template: " +
		"{spec: {restartPolicy: Never, containers: [{name: run, image: run, args: ['" + argument + "']}]}}}}"}
}

func listing(entries string) files {
	return files{"app/kustomization.yaml": "resources: [keep.yaml, " + entries + "]"}
}

func TestWhatIsUnknownHidesOnlyItself(t *testing.T) {
	t.Parallel()
	const remote = "'https://git.example.org/upstream/base?ref="
	const fromOptional = "postBuild: {substitute: {OTHER: x}, substituteFrom: [{kind: ConfigMap, name: zones, optional: true}]}"
	const oneValue = "valuesFrom: [{kind: Secret, name: outside, valuesKey: zone, targetPath: zone}], "
	zones := files{"prod/zones.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: zones, namespace: flux-system}, data: {ZONE: a}}"}
	claim := files{"app/claim.yaml": dataClaim}
	for name, test := range map[string]struct {
		settings   string
		base, head files
		// want is the rule of the only error or warning, or empty.
		want string
	}{
		"a variable that nothing substitutes": {"", job("${A}"), job("${B}"), "immutable-change"},
		"a variable from a Secret":            {fromSecret, job("${A}"), job("${B}"), ""},
		"an escaped variable":                 {fromSecret, job("$${A}"), job("$${B}"), "immutable-change"},
		"our token as text":                   {fromSecret, job(unknown.New("A")), job(unknown.New("B")), "immutable-change"},
		"text beside a variable":              {fromSecret, job("${A} up"), job("${A} down"), "immutable-change"},

		"a chart fails beside a variable":       {fromSecret, release("values: {zone: '${Z}', mode: live}"), release("values: {zone: '${Z}', mode: lvie}"), "build-failed"},
		"a chart fails beside a Secret's value": {"", release(oneValue + "values: {mode: live}"), release(oneValue + "values: {mode: lvie}"), "build-failed"},
		"a chart may fail by a new variable":    {fromSecret, release("values: {zone: '${Z}', mode: live}"), release("values: {zone: a, mode: '${Z}'}"), "unchecked-change"},

		"an optional source is pruned":   {fromOptional, zones.with(job("${ZONE}")), job("${ZONE}"), "undefined-variable"},
		"an optional source is not seen": {fromOptional, job("${ZONE}"), job("${ZONE}").with(files{"README.md": "Hello"}), ""},

		"a claim goes as a base is raised": {"", claim.with(listing("claim.yaml, " + remote + "v1'")), listing(remote + "v2'"), "destructive-prune"},
		"a claim goes beside a base":       {"", claim.with(listing("claim.yaml, " + remote + "v1'")), listing(remote + "v1'"), "destructive-prune"},
		"a claim may move to a new base":   {"", claim.with(listing("claim.yaml")), listing(remote + "v1'"), ""},
	} {
		cluster := fluxApp(test.settings)
		result, loaded := change{name, cluster.with(test.base), cluster.with(test.head)}.check(t, vet.Options{})
		var got []string
		for _, f := range result.Findings {
			if f.Severity >= lint.Warning {
				got = append(got, f.Rule)
			}
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %v, want %q", name, got, test.want)
		}
		isQuoted := unknown.Has(test.head["app/job.yaml"]) // a report shows the file's own line
		if printed := inEachFormat(t, result, loaded); unknown.Has(printed) && !isQuoted {
			t.Errorf("%s: a token is printed:\n%s", name, printed)
		}
	}
}

func TestNoTokenIsPrinted(t *testing.T) {
	t.Parallel()
	named := func(name string) files {
		return files{"app/claim.yaml": strings.Replace(dataClaim, "name: data", "name: '"+name+"', labels: {'${K}': '${V}'}", 1)}
	}
	cluster := fluxApp(fromSecret)
	result, loaded := change{"", cluster.with(named("old-${A}")), cluster.with(named("new-${A}"))}.check(t, vet.Options{})
	printed := inEachFormat(t, result, loaded)
	if unknown.Has(strings.ReplaceAll(printed, `\`, "")) || !strings.Contains(printed, "default/old-${A}") {
		t.Errorf("got:\n%s", printed)
	}
}

// inEachFormat returns the report in each format, with the plan and the diff.
func inEachFormat(t *testing.T, result *check.Result, loaded *repograph.Change) string {
	t.Helper()
	var out strings.Builder
	plan := report.PlanOptions{Full: true}.NewPlan(loaded)
	for _, format := range []report.Format{report.Text, report.JSON, report.Markdown} {
		options := report.Options{Plan: plan}
		err := errors.Join(report.Write(&out, format, result, options), plan.Write(&out, format, options), plan.WriteDiff(&out, format, options))
		if err != nil {
			t.Fatal(err)
		}
	}
	return out.String()
}
