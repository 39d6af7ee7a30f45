package helm

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/helm/helmtest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

type files = map[string]string

// downloads holds remote charts by "name version".
type downloads map[string]files

func (d downloads) Digest(r repograph.Remote) string { return fmt.Sprint(d[r.Name+" "+r.Version]) }

func (d downloads) Open(r repograph.Remote) (*tree.Tree, error) {
	if chart, ok := d[r.Name+" "+r.Version]; ok {
		return tree.FromMap(chart), nil
	}
	return nil, tree.ErrNotFetched
}

func metadata(name string, dependencies ...string) string {
	return fmt.Sprintf("apiVersion: v2\nname: %s\nversion: 1.0.0\ndependencies: [%s]\n", name, strings.Join(dependencies, ", "))
}

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func viewOf(chart files, remotes tree.Remotes) *tree.View {
	all := files{"app/Chart.yaml": metadata("app")}
	maps.Copy(all, chart)
	return tree.NewView(tree.FromMap(all), remotes)
}

// outline returns a line for each object, gap and failure.
func outline(build memo.Build) string {
	var lines []string
	for _, m := range build.Manifests {
		line := m.Name + " in " + m.Origin.Path + m.Origin.Template
		if m.NameVaries {
			line += " varies"
		}
		lines = append(lines, line)
	}
	for _, gap := range build.Gaps {
		lines = append(lines, "gap: "+gap.Reason)
	}
	if f := build.Failure; f != nil {
		lines = append(lines, fmt.Sprintf("%s:%d fails: %s", f.Path, f.Line, strings.TrimPrefix(f.Message, f.Path+": ")))
	}
	return strings.Join(lines, "\n")
}

func TestRender(t *testing.T) {
	const (
		a       = "app/templates/a.yaml"
		redis   = "{name: redis, version: 1.x, repository: 'https://charts.example.org', condition: redis.enabled}"
		noRedis = "gap: chart https://charts.example.org/redis 1.x: not downloaded; run gitopsvet fetch"
	)
	remoteRedis := files{"Chart.yaml": metadata("redis"), "templates/r.yaml": configMap("{{ .Chart.Name }}")}
	tests := map[string]struct {
		chart     files
		release   Release
		downloads downloads
		want      string
	}{
		"values, notes and CRDs": {
			chart: files{
				a: configMap("{{ .Release.Name }}-{{ .Values.x }}-{{ .Values.z }}"), "app/values.yaml": "\ufeffx: a\r\nz: b\r\n",
				"app/templates/NOTES.txt": "hello", "app/crds/c.yaml": configMap("crd"),
			},
			release: Release{Name: "r", Values: Values{"z": "c"}},
			want:    "crd in app/crds/c.yaml\nr-a-c in " + a,
		},
		"helmignore": {
			chart: files{a: configMap("a"), "app/templates/old/b.yaml": "{{ broken", "app/.helmignore": "old/\n"},
			want:  "a in " + a,
		},
		"Files": {
			chart: files{a: configMap(`{{ .Files.Get "name.txt" }}`), "app/name.txt": "named"},
			want:  "named in " + a,
		},
		"Files through tpl": {
			chart: files{a: configMap(`{{ tpl .Values.x . }}`), "app/name.txt": "named", "app/values.yaml": `x: '{{ .Files.Get "name.txt" }}'`},
			want:  "named in " + a,
		},
		"file dependency under two aliases": {
			chart: files{
				"app/Chart.yaml": metadata("app", "{name: lib, version: 1.x, repository: 'file://../lib', alias: one}", "{name: lib, version: 1.0.0, repository: 'file://../lib', alias: two}"),
				"lib/Chart.yaml": metadata("lib"), "lib/templates/l.yaml": configMap("{{ .Chart.Name }}"),
			},
			want: "one in lib/templates/l.yaml\ntwo in lib/templates/l.yaml",
		},
		"missing file dependency": {
			chart: files{"app/Chart.yaml": metadata("app", "{name: lib, version: 1.x, repository: 'file://../lib'}")},
			want:  "app/Chart.yaml:0 fails: dependency lib: lib does not exist",
		},
		"vendored directory": {
			chart: files{"app/Chart.yaml": metadata("app", redis), "app/charts/redis/Chart.yaml": metadata("redis"), "app/charts/redis/templates/r.yaml": configMap("r")},
			want:  "r in app/charts/redis/templates/r.yaml",
		},
		"vendored archive": {
			chart: files{"app/Chart.yaml": metadata("app", redis), "app/charts/redis-1.0.0.tgz": string(helmtest.Archive("redis", remoteRedis))},
			want:  "redis in app/charts/redis/templates/r.yaml",
		},
		"fetched dependency at its locked version": {
			chart:     files{"app/Chart.yaml": metadata("app", redis), "app/Chart.lock": "dependencies: [{name: redis, version: 1.0.0}]"},
			downloads: downloads{"redis 1.0.0": remoteRedis},
			want:      "redis in app/charts/redis/templates/r.yaml",
		},
		"absent dependency": {
			chart: files{"app/Chart.yaml": metadata("app", redis), a: configMap("a"), "app/templates/b.yaml": configMap(`{{ include "redis.name" . }}`)},
			want:  "a in " + a + "\n" + noRedis + "\ngap: app/templates/b.yaml needs a dependency that is not downloaded",
		},
		"defaults of an absent dependency": {
			chart: files{"app/Chart.yaml": metadata("app", redis), a: configMap(`{{ .Values.redis.service.name }}`)},
			want:  noRedis + "\ngap: " + a + " needs a dependency that is not downloaded",
		},
		"own fault beside an absent dependency": {
			chart: files{"app/Chart.yaml": metadata("app", redis), a: configMap(`{{ .Values.image.name }}`)},
			want:  a + ":4 fails: .Values.image.name: nil pointer evaluating interface {}.name",
		},
		"disabled absent dependency": {
			chart: files{"app/Chart.yaml": metadata("app", redis), a: configMap("a"), "app/values.yaml": "redis: {enabled: false}"},
			want:  "a in " + a,
		},
		"fault in a helper": {
			chart: files{a: configMap(`{{ include "x" . }}`), "app/templates/_h.tpl": "{{- define \"x\" -}}\n\n{{ .Values.a.b }}{{ end }}"},
			want:  "app/templates/_h.tpl:3 fails: .Values.a.b: nil pointer evaluating interface {}.b",
		},
		"required":    {chart: files{a: configMap(`{{ required "set the name" .Values.name }}`)}, want: a + ":4 fails: set the name"},
		"parse error": {chart: files{a: "\n{{ nope }}"}, want: a + `:2 fails: function "nope" not defined`},
		"broken output": {
			chart: files{a: "{{- if true }}\n{{- end }}\n" + configMap("a: b")},
			want:  a + ":6 fails: its output is not a valid manifest: mapping values are not allowed in this context",
		},
		"broken values": {chart: files{"app/values.yaml": "a: 1\n---\nb: c: d\n"}, want: "app/values.yaml:3 fails: mapping values are not allowed in this context"},
		"a failure hides values": {
			chart:   files{a: `{{ fail (printf "%s is weak" .Values.password) }}`},
			release: Release{Values: Values{"password": "hunter2"}},
			want:    a + ":1 fails: (a value) is weak",
		},
		"random name": {
			chart: files{a: configMap("a-{{ randAlpha 3 }}") + "---\n" + configMap("b") + "data: {x: {{ uuidv4 }}, y: {{ (genCA \"x\" 1).Cert | b64enc }}}"},
			want:  "a-ran in " + a + " varies\nb in " + a,
		},
		"dated name":              {chart: files{a: configMap(`a-{{ now | date "2006" }}`)}, want: "a-2023 in " + a + " varies"},
		"revision when templated": {chart: files{a: configMap("a-{{ .Release.Revision }}")}, want: "a-1 in " + a},
		"revision when installed": {chart: files{a: configMap("a-{{ .Release.Revision }}")}, release: Release{Installed: true}, want: "a-1 in " + a + " varies"},
		"lookup when installed": {
			chart:   files{a: `{{ required "no secret" (lookup "v1" "Secret" "a" "b").data }}`},
			release: Release{Installed: true},
			want:    "gap: chart app reads the cluster with lookup, and fails without it",
		},
		"a chart that insists on a CRD": {
			chart: files{a: `{{ if not (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1") }}{{ fail "no CRD" }}{{ end }}` + configMap("a")},
			want:  "a in " + a,
		},
		"built-in kinds": {chart: files{a: configMap(`a{{ .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}`)}, want: "atrue in " + a},
		"endless include": {
			chart: files{a: `{{ define "x" }}{{ include "x" . }}{{ end }}{{ include "x" . }}`},
			want:  "gap: chart app nests its templates too deeply",
		},
		"endless tpl": {
			chart: files{a: `{{ tpl .Values.x . }}`, "app/values.yaml": `x: "{{ tpl .Values.x . }}"`},
			want:  "gap: chart app nests its templates too deeply",
		},
		"endless loop in tpl": {
			chart: files{a: `{{ tpl "{{ range 99999999999 }}{{ end }}" . }}`},
			want:  "gap: chart app takes more than 1000000 steps to render",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			build := Render(viewOf(test.chart, test.downloads), "app", test.release)
			if diff := cmp.Diff(test.want, outline(build)); diff != "" {
				t.Errorf("(-want +got):\n%s\n%s", diff, outline(build))
			}
			if again := Render(viewOf(test.chart, test.downloads), "app", test.release); !cmp.Equal(build, again) {
				t.Errorf("a second render differs:\n%s", cmp.Diff(build, again))
			}
		})
	}
}

func TestFilesThatNoTemplateCanReadAreNoInputs(t *testing.T) {
	view := viewOf(files{"app/templates/a.yaml": configMap("a"), "app/README.md": "", "app/values-prod.yaml": ""}, nil)
	Render(view, "app", Release{})
	if diff := cmp.Diff([]string{"app/Chart.yaml", "app/templates/a.yaml"}, view.Inputs()); diff != "" {
		t.Error(diff)
	}
}
