package vet_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/lint"
)

// findingsOf checks a change of one file under a config, and returns what one rule says.
func findingsOf(t *testing.T, rule, config, before, after string) (found []string) {
	t.Helper()
	root := files{".gitopsvet.yaml": config, "clusters/prod/db.yaml": repository{}.manifest("db", "db", true), "db/keep.yaml": configMap}
	result, _ := change{base: root.with(files{"db/a.yaml": before}), head: root.with(files{"db/a.yaml": after})}.check(t, vet.Options{})
	for _, f := range result.Findings {
		if f.Rule == rule {
			found = append(found, f.Severity.String()+": "+f.Message)
		}
	}
	return found
}

func TestTheDocumentedHouseRules(t *testing.T) {
	page, err := os.ReadFile("../../docs/house-rules.md")
	if err != nil {
		t.Fatal(err)
	}
	object := func(apiVersion, kind, rest string) string {
		return "{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {name: a, namespace: db" + rest + "}"
	}
	release := func(rest string) string { return object("helm.toolkit.fluxcd.io/v2", "HelmRelease", rest) }
	database := func(instances string) string {
		return object("postgresql.cnpg.io/v1", "Cluster", "}, spec: {instances: "+instances+"}")
	}
	web := func(image string) string {
		return object("apps/v1", "Deployment", "}, spec: {template: {spec: {containers: [{name: a, image: '"+image+"'}]}}}")
	}
	claim := func(rest string) string { return object("v1", "PersistentVolumeClaim", rest) }
	version := func(version string) string { return release("}, spec: {chart: {spec: {version: '" + version + "'}}}") }
	// Each has a change on which it fires, and one on which it is silent.
	changes := map[string][2][2]string{
		"releases-have-a-team":    {{"", release("}")}, {release("}"), release("}, spec: {}")}},
		"databases-do-not-shrink": {{database("3"), database("2")}, {database("3"), database("4")}},
		"images-are-pinned":       {{web("example.com:5000/web:1"), web("example.com:5000/web")}, {web("web:1"), web("web:2")}},
		"volumes-are-retired-first": {
			{claim("}"), ""}, {claim(", labels: {retired: 'true'}}"), ""},
		},
		"charts-are-pinned": {{version("1.2.3"), version("1.x")}, {version("1.2.3"), version("1.3.0")}},
	}
	config := regexp.MustCompile("(?s)```yaml\n(checks:.*?)```").FindSubmatch(page)[1]
	if n := strings.Count(string(config), "- name:"); n != len(changes) {
		t.Errorf("the page has %d rules, and the test %d", n, len(changes))
	}
	for rule, c := range changes {
		if got := findingsOf(t, rule, string(config), c[0][0], c[0][1]); len(got) != 1 || strings.Contains(got[0], "could not be") {
			t.Errorf("%s should fire once: %v", rule, got)
		}
		if got := findingsOf(t, rule, string(config), c[1][0], c[1][1]); len(got) > 0 {
			t.Errorf("%s should be silent: %v", rule, got)
		}
	}
}

func TestHouseRules(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: db}, stringData: {a: hunter2-hunter2}}"
	check := func(assertion string) string {
		return "checks: [{name: own, message: wrong, assert: \"" + assertion + "\"}]\n"
	}
	const ten = "[0,1,2,3,4,5,6,7,8,9]"
	for config, want := range map[string][]string{
		check("owner.name == 'db' && cluster == 'clusters/prod' && action == 'create' && oldObject == null"): nil,
		check("object.stringData.a != 'hunter2-hunter2'"):                                                    nil,
		check("false"):                {"error: Secret db/a: wrong"},
		check("object.spec.size > 1"): {"error: this check could not be evaluated on Secret db/a: no such key: spec"},
		check(strings.Repeat(ten+".all(x, ", 7) + "true" + strings.Repeat(")", 7)): {
			"error: this check could not be evaluated on Secret db/a: operation cancelled: actual cost limit exceeded",
		},
		check("false") + "ignore: [{rule: own, subject: 'Secret/db/*', reason: meant}]":                           nil,
		check("false") + "rules: {own: {overrides: [{cluster: 'clusters/pro*', severity: note}]}}":                {lint.Note.String() + ": Secret db/a: wrong"},
		check("false") + "rules: {own: {overrides: [{cluster: clusters/lab, severity: note}]}}":                   {"error: Secret db/a: wrong"},
		check("false") + "rules: {own: {severity: 'off', overrides: [{path: db, severity: warning}]}}":            {"warning: Secret db/a: wrong"},
		check("false") + "rules: {own: {overrides: [{path: 'd*', severity: note}, {path: db, severity: 'off'}]}}": nil,
	} {
		if diff := cmp.Diff(want, findingsOf(t, "own", config, "", secret)); diff != "" {
			t.Errorf("%s\n%s", config, diff)
		}
	}
}
