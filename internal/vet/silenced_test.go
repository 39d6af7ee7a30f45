package vet_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/vet"
)

const (
	configName = ".gitopsvet.yaml"
	claim      = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data, namespace: default}%s\n" +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}\n"
)

func TestAChangeCannotSilenceItselfUnseen(t *testing.T) {
	cluster := files{"clusters/prod/flux-system/gotk-sync.yaml": syncFile}
	database := func(name, comment string) files {
		return cluster.with(files{"clusters/prod/db.yaml": kustomizationOf(name, "apps/db", ""), "apps/db/claim.yaml": fmt.Sprintf(claim, comment)})
	}
	app := func(manifests string) files { return cluster.with(files{"clusters/prod/app.yaml": manifests}) }
	// Nothing shows that these are applied, but the config.
	twoRoots := func(name string) files {
		return files{
			"east/db.yaml": kustomizationOf(name, "apps/db", ""), "apps/db/claim.yaml": fmt.Sprintf(claim, ""),
			"west/app.yaml": configMapOf("app", "a"),
		}
	}
	const (
		houseRule = "checks: [{name: no-maps, match: {kind: ConfigMap}, assert: 'false', message: no}]"
		ledger    = "apiVersion: example.com/v1\nkind: Ledger\nmetadata: {name: a, namespace: default}\n"
		secret    = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: login, namespace: default}\n"
		pod       = "apiVersion: v1\nkind: Pod\nmetadata: {name: a, namespace: default}\n" +
			"spec: {containers: [{name: a, image: a, envFrom: [{secretRef: {name: login}}]}]}\n"
	)
	move := change{base: database("old", ""), head: database("new", "")}
	for name, test := range map[string]struct {
		change
		before, after, message string
		// want is the rule and what silences it.
		want string
	}{
		"exclude":          {change: move, after: "exclude: ['apps/**']", want: "unsafe-move config"},
		"a rule off":       {change: move, after: "rules: {unsafe-move: {severity: 'off'}}", want: "unsafe-move config"},
		"a lower severity": {change: move, after: "rules: {unsafe-move: {severity: note}}", want: "unsafe-move config"},
		"an override":      {change: move, after: "rules: {unsafe-move: {overrides: [{path: apps, severity: warning}]}}", want: "unsafe-move config"},
		"a waiver":         {change: move, after: "ignore: [{rule: unsafe-move, subject: '**', reason: safe}]", want: "unsafe-move config"},
		"a mended config":  {change: move, before: "rules: [", after: "exclude: [apps]", want: "unsafe-move config"},
		"a trailer":        {change: move, message: "Gitopsvet-Allow: unsafe-move */default/data safe", want: "unsafe-move trailer"},
		"a comment": {
			change: change{base: database("old", ""), head: database("new", " # gitopsvet:ignore unsafe-move safe")}, want: "unsafe-move comment",
		},
		"a deleted config":   {change: change{base: cluster, head: app(configMapOf("a", "a"))}, before: houseRule, want: "no-maps config"},
		"a weaker check":     {change: change{base: cluster, head: app(configMapOf("a", "a"))}, before: houseRule, after: strings.Replace(houseRule, "false", "true", 1), want: "no-maps config"},
		"no longer stateful": {change: change{base: app(ledger), head: cluster}, before: "stateful: [Ledger.example.com]", after: "version: 1", want: "destructive-prune config"},
		"provided":           {change: change{base: app(pod + secret), head: app(pod)}, after: "provided: ['Secret/*/login']", want: "missing-resource config"},
		"fewer roots": {
			change: change{base: twoRoots("old"), head: twoRoots("new")}, want: "unsafe-move config",
			before: "roots: [{engine: flux, path: east}, {engine: flux, path: west}]", after: "roots: [{engine: flux, path: west}]",
		},
		"a waived gap": {
			change: change{base: app(releaseOf("web", "1.0.0", "")), head: app(releaseOf("web", "2.0.0", ""))},
			after:  "ignore: [{gap: '**', reason: private}]", want: "gap config",
		},
		"a setting that base has":   {change: move, before: "exclude: [apps]", after: "# a comment\nexclude:\n- apps\n"},
		"a waiver that base has":    {change: move, before: "ignore: [{rule: unsafe-move, subject: '**', reason: a}]", after: "ignore: [{rule: unsafe-move, subject: '**', reason: a}]"},
		"a trailer that hides none": {change: move, message: "Gitopsvet-Allow: unsafe-move */other/* safe"},
	} {
		c := change{base: test.base.with(nil), head: test.head.with(nil)}
		if test.before != "" {
			c.base[configName] = test.before
		}
		if test.after != "" {
			c.head[configName] = test.after
		}
		session := c.open(t, vet.Options{})
		session.Pair.Messages = []string{test.message}
		result, _, err := session.Check(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, s := range result.Silenced {
			got = append(got, s.Rule+" "+string(s.By))
		}
		isListed := slices.Contains(got, test.want) && result.NeedsReviewer()
		if test.want != "" && !isListed || test.want == "" && result.AltersItsCheck() {
			t.Errorf("%s: got %q and %q, beside %v", name, got, result.ConfigEdits, verdicts(result))
		}
	}
}

func TestAConfigEditThatHidesNothingYetIsShown(t *testing.T) {
	cluster := files{"clusters/prod/flux-system/gotk-sync.yaml": syncFile}
	c := change{base: cluster, head: cluster.with(files{configName: "rules: {unsafe-move: {severity: 'off'}}"})}
	result, _ := c.check(t, vet.Options{})
	want := []string{".gitopsvet.yaml adds `rules.unsafe-move: {severity: off}`"}
	if !slices.Equal(result.ConfigEdits, want) || result.Verdict() != check.Passed || !result.NeedsReviewer() {
		t.Errorf("got %q and %s", result.ConfigEdits, result.Verdict())
	}
	if result, _ = c.check(t, vet.Options{PolicyFromBase: true}); result.AltersItsCheck() {
		t.Errorf("with the policy of base, got %q", result.ConfigEdits)
	}
}

func TestAConfigThatIsNotReadIsNamed(t *testing.T) {
	const config, workflow = "exclude: [old]\n", "on: push\njobs: {}\n"
	for _, test := range []struct {
		name, text string
		isNamed    bool
	}{
		{".gitopsvet.yml", config, true},
		{".GitOpsVet.yaml", config, true},
		{".gitops-vet.yaml", config, true},
		{".gitopsvet.toml", "exclude = []", true},
		{"gitopsvet.yaml", config, true},
		{"infra/.gitopsvet.yaml", config, true},
		{".github/gitopsvet.yaml", config, true},
		{".gitopsvet/config.yaml", config, true},
		{configName, config, false},
		{".github/workflows/gitopsvet.yaml", workflow, false},
		{"scripts/gitopsvet.sh", "gitopsvet --fetch\n", false},
		{"examples/demo/.gitopsvet.yaml", config, false},
	} {
		both := files{"clusters/prod/flux-system/gotk-sync.yaml": syncFile, test.name: test.text}
		result, _ := change{base: both, head: both}.check(t, vet.Options{})
		if isNamed := strings.Contains(fmt.Sprint(result.Notices), test.name+" is not read"); isNamed != test.isNamed {
			t.Errorf("%s: got %q", test.name, result.Notices)
		}
	}
}

func TestAHouseRuleWhoseKindHasAnotherCaseSaysSo(t *testing.T) {
	for _, test := range []struct {
		kind, value string
		want        check.Verdict
		says        bool
	}{
		{"configmap", "b", check.Incomplete, true},
		{"[Secret, 'config*']", "b", check.Incomplete, true},
		{"configmap", "a", check.Passed, true},
		{"ConfigMap", "b", check.Passed, false},
		{"Gateway", "b", check.Passed, false},
	} {
		base := files{
			"clusters/prod/flux-system/gotk-sync.yaml": syncFile, "clusters/prod/a.yaml": configMapOf("a", "a"),
			configName: "checks: [{name: k8s-labels, match: {kind: " + test.kind + "}, assert: 'true', message: no}]",
		}
		result, _ := change{base: base, head: base.with(files{"clusters/prod/a.yaml": configMapOf("a", test.value)})}.check(t, vet.Options{})
		says := len(result.Findings) == 1 && strings.Contains(result.Findings[0].Help, "kind: ConfigMap")
		if says != test.says || result.Verdict() != test.want {
			t.Errorf("%+v: %s, with %+v", test, result.Verdict(), result.Findings)
		}
	}
}
