package argocd

import (
	"context"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

func TestSources(t *testing.T) {
	plain := files{"web/a.yaml": configMap("a"), "web/sub/b.yml": configMap("b"), "web/notes.yaml": "just: data", "web/c.txt": configMap("c")}
	overlay := plain.with(files{"web/kustomization.yaml": "{namePrefix: own-, resources: [a.yaml]}"})
	chart := files{
		"web/Chart.yaml": chartYAML, "web/values.yaml": "{a: chart, b: chart, c: chart, d: chart}",
		"web/templates/a.yaml": configMap(`"{{ .Release.Name }}-{{ .Values.a }}-{{ .Values.b }}-{{ .Values.c }}-{{ .Values.d }}"`),
		"env/1.yaml":           "{b: one, c: one, d: one}", "env/2.yaml": "{b: two}",
	}
	lent := func(source string) string {
		return "sources: [" + source + ", " + from("ref: values") + "]"
	}
	for _, test := range []struct {
		name, source, spec string
		files              files
		want               []string
	}{
		{"a directory", "path: web", "", plain, lines("ns/a")},
		{"recurse", "path: ./web/, directory: {recurse: true}", "", plain, lines("ns/a", "ns/b")},
		{"exclude wins", `path: web, directory: {recurse: true, include: "{*.yml,a.yaml}", exclude: "*b*"}`, "", plain, lines("ns/a")},
		{"a malformed pattern", `path: web, directory: {include: "[a"}`, "", plain, nil},
		{"the skip marker", "path: web", "", files{"web/a.yaml": "# +argocd:skip-file-rendering\n" + configMap("a")}, nil},
		{"JSON", "path: web", "", files{"web/a.json": "\ufeff{\n\t\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\", \"metadata\": {\"name\": \"a\"}}"}, lines("ns/a")},
		{"broken JSON", "path: web", "", files{"web/a.json": `{"kind": `}, lines("fails: web/a.json: it is not one valid JSON value")},
		{"broken YAML that is no manifest", "path: web", "", files{"web/a.yaml": "a: ["}, nil},
		{"a document without a kind", "path: web", "", files{"web/a.yaml": configMap("a") + "---\na: b"}, lines("fails: web/a.yaml: a document has no kind")},
		{"jsonnet", "path: web", "", plain.with(files{"web/b.jsonnet": "{apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'b'}}"}), lines("ns/a", "ns/b")},
		{"a plugin", "path: web, plugin: {name: cue}", "", plain, lines("gap: the plugin cue renders web: git does not define it")},
		{"a file for a path", "path: web/a.yaml", "", plain, lines("fails: path web/a.yaml is a file")},
		{"a path outside", "path: ../web", "", plain, lines("fails: path ../web is outside the repository")},
		{"a variable that nothing fills in", `path: "web/${ENV}"`, "", plain, lines("fails: path web/${ENV} does not exist")},

		{"empty options decide nothing", "path: web, helm: {}, directory: {recurse: false}", "", overlay, lines("ns/own-a")},
		{"directory options turn kustomize off", "path: web, directory: {recurse: true}", "", overlay, lines("ns/a", "ns/b")},
		{"so a kustomization is applied as it is", "path: web, directory: {recurse: true}", "",
			files{"web/kustomization.yaml": "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}"}, lines("fails: web/kustomization.yaml is read as a plain manifest...")},
		{"two tools", "path: web, helm: {releaseName: a}, kustomize: {namespace: b}", "", overlay, lines("fails: its source sets both kustomize and helm")},
		{"kustomize options overwrite", "path: web, kustomize: {namePrefix: app-, namespace: other}", "", overlay, lines("other/app-a")},
		{"override files beat them, but can't move the source", "path: web, kustomize: {namePrefix: app-, namespace: other}", "", overlay.with(files{
			"web/.argocd-source.yaml": "{path: x, kustomize: {namePrefix: all-, nameSuffix: -all}}", "web/.argocd-source-shop.yaml": "kustomize: {nameSuffix: -mine}",
		}), lines("other/all-a-mine")},

		{"files, then values, then parameters", `path: web, helm: {valueFiles: [../env/1.yaml, /env/2.yaml], values: "{c: inline, d: inline}", parameters: [{name: d, value: "$ARGOCD_APP_NAMESPACE"}]}`,
			"", chart, lines("ns/shop-chart-two-inline-ns")},
		{"valuesObject replaces values", `path: web, helm: {releaseName: r, values: "a: text", valuesObject: {b: object}}`, "", chart, lines("ns/r-chart-object-chart-chart")},
		{"a named file keeps its place after a glob", `path: web, helm: {valueFiles: ["/env/*.yaml", /env/1.yaml]}`, "", chart, lines("ns/shop-chart-one-one-one")},
		{"a comma stays in a parameter", `path: web, helm: {parameters: [{name: a, value: "x,b=y"}]}`, "", chart, lines("ns/shop-x,b=y-chart-chart-chart")},
		{"a file parameter", `path: web, helm: {fileParameters: [{name: a, path: a.txt}]}`, "", chart.with(files{"web/a.txt": "file"}), lines("ns/shop-file-chart-chart-chart")},
		{"a missing values file", "path: web, helm: {valueFiles: [gone.yaml]}", "", chart, lines("fails: values file web/gone.yaml does not exist")},
		{"values from a Helm plugin", `path: web, helm: {valueFiles: ["s3://a.yaml"]}`, "", chart, lines("gap: the Helm plugin for s3:// reads its values")},
		{"an encrypted values file that is missing", `path: web, helm: {valueFiles: ["secrets+age-import://key?a.yaml"]}`, "", chart, lines("fails: values file web/a.yaml does not exist")},
		{"values from a web server", `path: web, helm: {valueFiles: ["https://me:pw@example.org/a.yaml"]}`, "", chart, lines("gap: values file https://example.org/a.yaml...")},

		{"sources beat source", "path: gone", lent(from("path: web, helm: {valueFiles: [$values/env/2.yaml]}")), chart, lines("ns/shop-chart-two-chart-chart")},
		{"an unknown ref", "", lent(from("path: web, helm: {valueFiles: [$value/env/2.yaml]}")), chart, lines("fails: no source has ref: value")},
		{"a remote chart", "", lent(`{repoURL: registry.example.org/charts, chart: web, targetRevision: "<2", helm: {valueFiles: [own.yaml, $values/env/2.yaml]}}`), chart,
			lines("gap: chart oci://registry.example.org/charts/web <2...")},
		{"a remote chart's missing values", "", lent(`{repoURL: "https://example.org", chart: web, helm: {valueFiles: [$values/gone.yaml]}}`), chart,
			lines("fails: values file gone.yaml does not exist")},
		{"the last source wins", "", "sources: [" + from("path: web") + ", " + from("path: web/sub") + "]", plain.with(files{"web/sub/a.yaml": configMap("a, namespace: ns")}), lines("ns/a", "ns/b")},
		{"the hydrator beats both", "path: gone", "sourceHydrator: {drySource: " + from("path: web") + "}", plain, lines("ns/a")},

		{"a cluster by its server", "path: web", `destination: {server: "https://edge:6443/", namespace: x}`, plain, lines("x/a in edge:6443")},
		{"a registered cluster", "path: web", `destination: {server: "https://edge:6443", namespace: x}`,
			plain.with(files{"apps/edge.yaml": clusterSecret("edge", "https://edge:6443", "")}), lines("x/a in edge")},
		{"another name of its own cluster", "path: web", "destination: {name: home, namespace: x}",
			plain.with(files{"apps/home.yaml": clusterSecret("home", localServer, "")}), lines("x/a")},
		{"that name, registered by hand", "path: web", "destination: {name: home, namespace: x}",
			plain.with(files{"setup/home.yaml": clusterSecret("home", localServer, "")}), lines("x/a")},
	} {
		t.Run(test.name, func(t *testing.T) {
			graph := graphOf(rooted(test.files.with(files{"apps/shop.yaml": app("shop", test.source, test.spec)})))
			expect(t, output(ownerNamed(t, graph, "shop")), test.want...)
		})
	}
}

func TestPinnedSources(t *testing.T) {
	old := tree.FromMap(files{"web/Chart.yaml": chartYAML, "web/templates/a.yaml": configMap(`"old-{{ .Values.a }}"`), "env.yaml": "a: old"})
	for _, test := range []struct {
		name, chartRef, valuesRef string
		want, inputs              []string
	}{
		{"both", "v1", "v1", lines("ns/old-old"), nil},
		{"the chart", "v1", "main", lines("ns/old-new"), lines("env.yaml")},
		{"the values", "main", "v1", lines("ns/new-old"), lines("web/Chart.yaml", "web/templates/a.yaml")},
		{"a ref that the clone lacks", "v2", "main", lines("gap: it follows v2, which this clone does not have"), nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			loader := newLoader()
			loader.Repo.AtRef = func(ref string) *tree.Tree { return map[string]*tree.Tree{"v1": old}[ref] }
			shop := ownerNamed(t, loader.Graph(context.Background(), tree.FromMap(files{
				"web/Chart.yaml": chartYAML, "web/templates/a.yaml": configMap(`"new-{{ .Values.a }}"`), "env.yaml": "a: new",
				"shop.yaml": app("shop", "", "sources: ["+from("path: web, helm: {valueFiles: [$v/env.yaml]}, targetRevision: "+test.chartRef)+
					", "+from("ref: v, targetRevision: "+test.valuesRef)+"]"),
			})), "shop")
			expect(t, output(shop), test.want...)
			expect(t, shop.Inputs, test.inputs...)
		})
	}
}

func TestCommitInAName(t *testing.T) {
	shop := ownerNamed(t, graphOf(files{
		"shop.yaml":      app("shop", "path: web, helm: {parameters: [{name: sha, value: $ARGOCD_APP_REVISION}]}"),
		"web/Chart.yaml": chartYAML, "web/templates/a.yaml": configMap(`"a-{{ trunc 8 .Values.sha }}"`) + configMap("b"),
	}), "shop")
	for _, object := range shop.Objects {
		if got := object.Manifest.NameVaries; got != strings.HasPrefix(object.ID.Name, "a-") {
			t.Errorf("NameVaries of %s is %v", object.ID, got)
		}
	}
}

func TestParseImage(t *testing.T) {
	for text, want := range map[string]types.Image{
		"web:2":                 {Name: "web", NewTag: "2"},
		"host:5000/web":         {Name: "host:5000/web"},
		"web=host:5000/web:2":   {Name: "web", NewName: "host:5000/web", NewTag: "2"},
		"web=other@sha256:abcd": {Name: "web", NewName: "other", Digest: "sha256:abcd"},
	} {
		if got := parseImage(text); got != want {
			t.Errorf("parseImage(%q) = %+v, want %+v", text, got, want)
		}
	}
}
