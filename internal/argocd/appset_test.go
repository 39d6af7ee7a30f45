package argocd

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
)

func TestGenerators(t *testing.T) {
	const goMode, clustersGap = "goTemplate: true", "gap: its clusters generator..."
	git := func(settings string) string { return "{git: " + from(settings) + "}" }
	list := func(elements string) string { return "{list: {elements: [" + elements + "]}}" }
	matrix := func(first, second string) string { return "{matrix: {generators: [" + first + ", " + second + "]}}" }
	merge := func(key, first, second string) string {
		return "{merge: {mergeKeys: [" + key + "], generators: [" + first + ", " + second + "]}}"
	}
	many := list(strings.Repeat("{}, ", 150))
	repository := files{
		"web/a.yaml": configMap("a"), "team/One_A/x.txt": "x", "team/two/deep/x.txt": "x", "team/.hidden/x.txt": "x",
		"env/dev/config.json": `{"size": {"cpu": 2}}`, "env/prod/eu/config.json": `[{"size": {"cpu": 4}}, {"size": {"cpu": 8}}]`, "bad/config.json": "a: [",
	}
	for _, test := range []struct {
		name, generators, template, spec string
		want                             []string
	}{
		{"list", list("{a: x, values: {b: z}}"), "{{a}}-{{ values.b }}", "", lines("x-z")},
		{"an unknown parameter stays", list("{a: x}"), "{{a}}-{{c}}", "", lines("gap: it generates an Application whose name Kubernetes refuses: x-{{c}}")},
		{"a number in a list", list("{a: 1}"), "x", "", lines("fails: a of a list element is not a string...")},
		{"elementsYaml", `{list: {elements: [{a: 1}], elementsYaml: "[{a: 2}]"}}`, "x{{.a}}", goMode, lines("x1", "x2")},
		{"a selector", "{list: {elements: [{a: x}, {a: z}]}, selector: {matchExpressions: [{key: a, operator: NotIn, values: [x]}]}}", "{{a}}", "", lines("z")},
		{"a generator's template", "{list: {elements: [{a: x}], template: {metadata: {name: 'own-{{a}}'}, spec: {project: ''}}}}", "{{a}}", "", lines("own-x")},
		{"one name twice", list("{a: x}, {a: z}"), "same", "", lines("same", "gap: it generates Application same more than once...")},
		{"a missing key", list("{a: x}"), "{{.b}}", goMode + ", goTemplateOptions: [missingkey=error]", lines(`fails: its template fails: at <.b>: map has no entry for key "b"`)},
		{"functions", list("{a: Feat/One.Two}"), "{{ normalize .a }}--{{ slugify 9 .a }}--{{ (fromYaml (toYaml .)).a | base | lower }}", goMode, lines("feat-one.two--feat-one--one.two")},
		{"a template that never ends", list("{}"), "{{ range 9999999999 }}{{ end }}", goMode, lines("gap: it takes more than...")},

		{"directories", git("directories: [{path: team/*}]"), "{{path[0]}}-{{path.basenameNormalized}}", "", lines("team-one-a", "team-two")},
		{"exclude wins", git("directories: [{path: team/two, exclude: true}, {path: '*/t*'}, {path: team/*/*}]"), "{{index .path.segments 2}}", goMode, lines("deep")},
		{"a prefix and values", git("pathParamPrefix: p, values: {v: 'v-{{.p.path.basename}}'}, directories: [{path: team/two}]"), "{{.values.v}}", goMode, lines("v-two")},
		{"files, where * crosses slashes", git("files: [{path: 'env/*.json'}]"), "{{path.basename}}-{{size.cpu}}", "", lines("dev-2", "eu-4", "eu-8")},
		{"excluded files", git("files: [{path: env}, {path: 'env/prod/*', exclude: true}]"), "{{.path.filenameNormalized}}-{{.size.cpu}}", goMode, lines("config.json-2")},
		{"a broken file", git("files: [{path: bad/config.json}]"), "x", "", lines("fails: bad/config.json...")},

		{"the first child shapes the second", matrix(list("{e: dev}, {e: prod}"), git("files: [{path: 'env/{{.e}}/*'}]")), "{{.e}}{{.size.cpu}}", goMode, lines("dev2", "prod4", "prod8")},
		{"the first child wins", matrix(list("{a: {b: x}}"), list("{a: {b: z, c: z}}")), "{{.a.b}}{{.a.c}}", goMode, lines("xz")},
		{"without Go templates they clash", matrix(list("{a: x}"), list("{a: z}")), "x", "", lines("fails: the two generators of its matrix give a different values")},
		{"too many", matrix(many, many), "x", goMode, lines(fmt.Sprintf("gap: it generates more than %d Applications", maxRows))},
		{"merge", merge("k", list("{k: a, v: x}, {k: b, v: x}"), list("{k: b, v: z}, {k: c, v: z}")), "{{k}}{{v}}", "", lines("ax", "bz")},
		{"a merge key twice", merge("k", list("{k: a}, {k: a}"), list("")), "x", "", lines(`fails: one generator of its merge gives the key ["a"] twice`)},

		{"all clusters", "{clusters: {}}", "{{name}}", "", lines("edge", "in-cluster", clustersGap)},
		{"registered clusters", "{clusters: {selector: {matchLabels: {env: prod}}}}", "{{.name}}-{{.metadata.labels.env}}", goMode, lines("edge-prod", clustersGap)},
		{"a stand-in", "{clusters: {selector: {matchLabels: {env: dev}}}}", "{{name}}-{{metadata.labels.env}}-{{metadata.labels.x}}", "", lines("${cluster}-dev-${metadata.labels.x}", clustersGap)},
		{"listed clusters", merge("name", "{clusters: {selector: {matchLabels: {env: dev}}, values: {v: x}}}", list("{name: lab, values.v: z}, {name: edge, values.v: z}")),
			"{{name}}-{{values.v}}", "", lines("${cluster}-x", "lab-z", clustersGap)},
		{"pull requests", "{pullRequest: {github: {}}}", "pr-{{.branch | lower}}", goMode + ", goTemplateOptions: [missingkey=error]", lines("pr-${branch}", "gap: its pullRequest generator asks a server")},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := output(ownerNamed(t, graphOf(rooted(repository.with(files{
				"apps/set.yaml":  appSet(test.generators, fmt.Sprintf("%q", test.template), "path: web", test.spec),
				"apps/edge.yaml": clusterSecret("edge", "https://edge", "env: prod"),
			}))), "set"))
			for i := range got {
				got[i] = strings.TrimPrefix(got[i], "argocd/")
			}
			expect(t, got, test.want...)
		})
	}
}

func TestAssumedApplications(t *testing.T) {
	const generator = "{merge: {mergeKeys: [name], generators: [{clusters: {selector: {matchLabels: {env: dev}}, values: {dir: %s}}}, {list: {elements: [{name: lab, values.dir: gone}]}}]}}"
	for _, test := range []struct{ name, dir, path, want string }{
		{"a default that exists", "web", "{{values.dir}}", "x/a in clusters(env=dev)"},
		{"a default that no cluster need use", "none", "{{values.dir}}", "gap: with the settings that git holds, path none does not exist"},
		{"a literal path", "web", "none", "fails: path none does not exist"},
		{"a broken kustomization", "broken", "{{values.dir}}", "fails: ..."},
	} {
		t.Run(test.name, func(t *testing.T) {
			set := appSet(fmt.Sprintf(generator, test.dir), `"{{name}}"`, fmt.Sprintf("path: %q", test.path))
			graph := graphOf(files{
				"set.yaml":   strings.Replace(set, "name: in-cluster, namespace: ns", `server: "{{server}}", namespace: x`, 1),
				"web/a.yaml": configMap("a"), "broken/kustomization.yaml": "resources: [gone.yaml]",
			})
			expect(t, output(ownerNamed(t, graph, unknown.New("cluster"))), test.want)
			if slices.Contains(output(ownerNamed(t, graph, "set")), "argocd/lab") {
				t.Error("a listed cluster whose path does not exist has an Application")
			}
		})
	}
}

func TestTemplatePatch(t *testing.T) {
	const patch = `templatePatch: "{metadata: {finalizers: [other]}, spec: {project: changed, syncPolicy: {automated: {prune: {{ .prune }} } } } }"`
	generated := ownerNamed(t, graphOf(files{
		"set.yaml": appSet("{list: {elements: [{prune: true}]}}", "shop", "path: .", "goTemplate: true", patch),
	}), "shop")
	expect(t, generated.Object.Manifest.Finalizers, "other", cascadeFinalizer)
	if project := appOf(generated.Object.Manifest).Project; project != "default" || !generated.Prunes {
		t.Errorf("the project is %s and Prunes is %v, want default and true", project, generated.Prunes)
	}
}

func TestACachedSetFollowsItsClustersAndFiles(t *testing.T) {
	for _, test := range []struct {
		generator, name string
		first, second   files
	}{
		{
			"{matrix: {generators: [{list: {elements: [{a: b}]}}, {clusters: {selector: {matchLabels: {env: dev}}}}]}}", `"{{name}}"`,
			files{"apps/one.yaml": clusterSecret("one", "https://one", "env: dev")}, files{"apps/two.yaml": clusterSecret("two", "https://two", "env: dev")},
		},
		{
			"{matrix: {generators: [{list: {elements: [{a: b}]}}, {git: " + from(`directories: [{path: "web/*"}]`) + "}]}}", `"{{path.basename}}"`,
			files{"web/one/a.yaml": configMap("a")}, files{"web/two/a.yaml": configMap("b")},
		},
	} {
		loader := newLoader()
		generated := func(f files) []string {
			lines := output(ownerNamed(t, loader.Graph(t.Context(), tree.FromMap(f)), "set"))
			return slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "gap: ") })
		}
		before := rooted(files{"apps/set.yaml": appSet(test.generator, test.name, "path: lib"), "lib/a.yaml": configMap("a")}).with(test.first)
		expect(t, generated(before), "argocd/one")
		expect(t, generated(before.with(test.second)), "argocd/one", "argocd/two")
	}
}
