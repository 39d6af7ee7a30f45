package vet_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/vet"
)

const syncFile = `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1m, url: "https://git.example.com/acme/cluster.git", ref: {branch: main}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 10m, path: ./clusters/prod, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
`

func kustomizationOf(name, dir, more string) string {
	return fmt.Sprintf("---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: %s, namespace: flux-system}\n"+
		"spec: {interval: 10m, path: ./%s, prune: true, sourceRef: {kind: GitRepository, name: flux-system}%s}\n", name, dir, more)
}

func configMapOf(name, value string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, namespace: default}\ndata: {values.yaml: 'mode: %s'}\n", name, value)
}

func releaseOf(name, version, more string) string {
	return fmt.Sprintf(`---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: %[1]s, namespace: default}
spec: {interval: 1h, url: "https://charts.example.com"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: %[1]s, namespace: default, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}
spec: {interval: 1h, chart: {spec: {chart: %[1]s, version: %[2]s, sourceRef: {kind: HelmRepository, name: %[1]s}}}%[3]s}
`, name, version, more)
}

// A blindSpot is the files of an app with a part that can't be rendered. Each "@" stands for a setting that acts on that part.
type blindSpot struct {
	// spec goes into its Kustomization.
	spec  string
	files files
}

const (
	withRemoteBase = "resources: [own.yaml, 'https://git.example.org/vendor/web//deploy?ref=v1']\n"
	replicasPatch  = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, namespace: default}\nspec: {replicas: @}\n"
)

// wrapperChart is a release of a chart in git, whose dependency is not downloaded.
func wrapperChart(values, helpers string) files {
	return files{
		"kustomization.yaml": "resources: [own.yaml, release.yaml]\n",
		"release.yaml": "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: APP, namespace: flux-system}\n" +
			"spec: {interval: 1h, chart: {spec: {chart: ./apps/APP/chart, reconcileStrategy: Revision, sourceRef: {kind: GitRepository, name: flux-system}}}}\n",
		"chart/Chart.yaml":             "apiVersion: v2\nname: wrapper\nversion: 1.0.0\ndependencies: [{name: db, version: 1.0.0, repository: 'https://charts.example.com'}]\n",
		"chart/values.yaml":            values,
		"chart/templates/_helpers.tpl": helpers,
		"chart/templates/own.yaml":     configMapOf("APP-chart", "{{ .Values.own }}"),
	}
}

var blindSpots = []blindSpot{
	{files: files{"release.yaml": releaseOf("APP", "@.0.0", "")}},
	{files: files{"release.yaml": releaseOf("APP", "1.0.0", ", values: {replicas: @}")}},
	{files: files{
		"release.yaml": releaseOf("APP", "1.0.0", ", valuesFrom: [{kind: ConfigMap, name: APP-values}]"),
		"values.yaml":  configMapOf("APP-values", "@"),
	}},
	{files: files{
		"release.yaml": releaseOf("APP", "1.0.0", ", valuesFrom: [{kind: Secret, name: APP}]"),
		"secret.yaml":  "apiVersion: v1\nkind: Secret\nmetadata: {name: APP, namespace: default}\nstringData: {values.yaml: 'size: @'}\n",
	}},
	{", postBuild: {substitute: {SIZE: '@'}}", files{"release.yaml": releaseOf("APP", "1.0.0", ", values: {size: 'x${SIZE}'}")}},
	{files: files{"kustomization.yaml": strings.Replace(withRemoteBase, "v1", "v@", 1)}},
	{files: files{"kustomization.yaml": withRemoteBase + "images: [{name: web, newTag: '@'}]\n"}},
	{files: files{"kustomization.yaml": withRemoteBase + "patches: [{path: patch.yaml, target: {kind: Deployment}}]\n", "patch.yaml": replicasPatch}},
	{", postBuild: {substitute: {SIZE: '@'}}", files{"kustomization.yaml": withRemoteBase}},
	{files: wrapperChart("db: {size: @}\nown: BESIDE\n", "")},
	{files: wrapperChart("global: {size: @}\nown: BESIDE\n", "")},
	{files: wrapperChart("own: BESIDE\n", `{{ define "db.fullname" }}db-@{{ end }}`)},
	{files: files{
		"kustomization.yaml": "resources: [own.yaml]\ngenerators: [plugin.yaml]\n",
		"plugin.yaml":        "apiVersion: example.com/v1\nkind: Maker\nmetadata: {name: maker}\nsize: @\n",
	}},
}

// add puts the app into a revision, with a plain ConfigMap beside what can't be rendered.
func (b blindSpot) add(revision files, name, setting, beside string) {
	fill := strings.NewReplacer("@", setting, "APP", name, "BESIDE", beside).Replace
	revision["clusters/prod/"+name+".yaml"] = kustomizationOf(name, "apps/"+name, fill(b.spec))
	revision["apps/"+name+"/own.yaml"] = configMapOf(name, beside)
	for file, text := range b.files {
		revision["apps/"+name+"/"+file] = fill(text)
	}
}

// changeAmongBlindSpots edits some plain manifests and, if asked, adds, removes or alters one thing that can't be rendered.
func changeAmongBlindSpots(seed int, touchesGap bool) change {
	random := rand.New(rand.NewPCG(uint64(seed), 3))
	c := change{base: files{"clusters/prod/flux-system/gotk-sync.yaml": syncFile}}
	c.head = c.base.with(nil)
	for i := range 2 {
		spot, name := blindSpots[random.IntN(len(blindSpots))], fmt.Sprint("other-", i)
		spot.add(c.base, name, "1", "a")
		spot.add(c.head, name, "1", []string{"a", "b"}[random.IntN(2)])
	}
	switch spot, edit := blindSpots[seed%len(blindSpots)], seed/len(blindSpots); {
	case !touchesGap:
		spot.add(c.base, "app", "1", "a")
		spot.add(c.head, "app", "1", "b")
	case edit == 0:
		spot.add(c.base, "app", "1", "a")
		spot.add(c.head, "app", "2", []string{"a", "b"}[random.IntN(2)])
	case edit == 1:
		spot.add(c.head, "app", "1", "a")
	default:
		spot.add(c.base, "app", "1", "a")
	}
	return c
}

func TestAChangeThatTouchesAGapNeverPasses(t *testing.T) {
	// Neither a waiver of the findings nor turning off their rule makes the unseen seen.
	policies := []string{"", "rules: {unchecked-change: {severity: 'off'}, destructive-prune: {severity: 'off'}}",
		"ignore: [{rule: destructive-prune, subject: '**', reason: it is meant}]"}
	for seed := range 3 * len(blindSpots) {
		c, policy := changeAmongBlindSpots(seed, true), files{".gitopsvet.yaml": policies[seed%len(policies)]}
		c.base, c.head = c.base.with(policy), c.head.with(policy)
		if result, _ := c.check(t, vet.Options{}); result.Verdict() == check.Passed || result.IsComplete() {
			t.Errorf("seed %d: %s, with %+v", seed, result.Verdict(), result.Gaps)
		}
	}
}

func TestAnEditBesideAGapPasses(t *testing.T) {
	for seed := range blindSpots {
		result, _ := changeAmongBlindSpots(seed, false).check(t, vet.Options{})
		if result.Verdict() != check.Passed || len(result.Gaps) < 3 {
			t.Errorf("seed %d: %s, with %+v and %d gaps", seed, result.Verdict(), result.NotChecked, len(result.Gaps))
		}
	}
}

func TestWhatMakesARunIncomplete(t *testing.T) {
	cluster := files{"clusters/prod/flux-system/gotk-sync.yaml": syncFile}
	custom := func(group, size string) files {
		return files{"clusters/prod/thing.yaml": "apiVersion: " + group + "/v1\nkind: Thing\nmetadata: {name: a, namespace: default}\nsize: " + size}
	}
	operator, bumped := files{"clusters/prod/release.yaml": releaseOf("widgets", "1.0.0", "")}, files{"clusters/prod/release.yaml": releaseOf("widgets", "2.0.0", "")}
	moved := func(name string) files {
		return files{
			"clusters/prod/app.yaml": kustomizationOf(name, "app", ""), "app/release.yaml": strings.Replace(releaseOf("widgets", "1.0.0", ""), "disabled", "enabled", 1),
			".gitopsvet.yaml": "ignore: [{rule: unsafe-move, subject: '**', reason: it is empty}]",
		}
	}
	waived := files{".gitopsvet.yaml": "ignore: [{gap: HelmRelease/default/widgets, reason: a private chart}]"}
	for name, test := range map[string]struct {
		base, head files
		all        bool
		want       string
	}{
		"a chart that is not downloaded": {base: operator, head: bumped, want: "not-downloaded"},
		"the same, waived":               {base: operator.with(waived), head: bumped.with(waived)},
		"a label on it and on its source": {
			base: operator, head: files{"clusters/prod/release.yaml": strings.ReplaceAll(operator["clusters/prod/release.yaml"], "metadata: {", "metadata: {labels: {a: b}, ")},
		},
		"a waived move that uninstalls it": {base: moved("old"), head: moved("new"), want: "not-downloaded"},
		"an old gap":                       {base: operator, head: operator},
		"an old gap, with --all":           {base: operator, head: operator, all: true, want: "not-downloaded"},
		"a kind whose CRD is in that chart": {
			base: operator.with(custom("widgets.io", "1")), head: operator.with(custom("widgets.io", "2")), want: "not-downloaded",
		},
		"a kind whose CRD is outside git": {base: operator.with(custom("gadgets.io", "1")), head: operator.with(custom("gadgets.io", "2"))},
		"a build that fails at base": {
			base: files{"clusters/prod/a.yaml": kustomizationOf("a", "apps/a", ""), "apps/a/a.yaml": "{"},
			head: files{"clusters/prod/a.yaml": kustomizationOf("a", "apps/a", ""), "apps/a/a.yaml": configMapOf("a", "a")},
			want: "not-rendered",
		},
	} {
		session := change{base: cluster.with(test.base), head: cluster.with(test.head)}.open(t, vet.Options{})
		session.Pair.All = test.all
		result, _, err := session.Check(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if result.Verdict() == check.Incomplete {
			got = result.NotChecked[0].Obstacle.String()
		}
		if got != test.want || result.Verdict() == check.Blocked {
			t.Errorf("%s: %s, with %+v and %+v", name, result.Verdict(), result.NotChecked, result.Findings)
		}
	}
}
