package reach

import (
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/repograph"
)

func chartOf(name, template string) *chart.Chart {
	return &chart.Chart{
		Metadata:  &chart.Metadata{Name: name},
		Templates: []*common.File{{Name: "templates/all.yaml", Data: []byte(template)}},
		Files:     []*common.File{{Name: "files/page", Data: []byte("{{ .Values.inFile }}")}},
	}
}

func readsOf(t *testing.T, c *chart.Chart, written string) Reads {
	t.Helper()
	var values map[string]any
	if err := yaml.Unmarshal([]byte(written), &values); err != nil {
		t.Fatal(err)
	}
	reads, isKnown := Of(Chart{
		Chart: c, Text: func(file *common.File) []byte { return file.Data },
		IsAbsent: func(sub *chart.Chart) bool { return sub.Name() == "absent" },
	}, values)
	if !isKnown {
		t.Fatal("it gave up")
	}
	return reads
}

func expect(t *testing.T, reads Reads, read, unread string) {
	t.Helper()
	for value := range strings.FieldsSeq(read) {
		if key := reads.Unread(repograph.Path(value)); key != "" {
			t.Errorf("%s is read, but got the unread key %s", value, key)
		}
	}
	for value := range strings.FieldsSeq(unread) {
		if reads.Unread(repograph.Path(value)) == "" {
			t.Errorf("%s is taken to be read", value)
		}
	}
}

func TestTemplates(t *testing.T) {
	const values = `{a: {x: 1, z: 1, m: {x: 1}}, b: {x: 1, z: 1}, l: [{x: 1, z: 1}], which: a, text: "{{ .Values.b.z }}", inFile: 1}`
	for _, c := range []struct{ name, template, read, unread string }{
		{"fields", `{{ .Values.a.x }}{{ $.Values.b.z }}`, "a.x b.z", "a.z a.m.x b.x which inFile"},
		{"branch that is off", `{{ if false }}{{ .Values.a.x }}{{ else }}{{ (.Values.b).x }}{{ end }}`, "a.x b.x", "a.z"},
		{"test of a mapping", `{{ if and .Values.a (not (empty .Values.b)) }}{{ end }}`, "", "a.x b.x"},
		{"printed whole", `{{ toYaml .Values.a | nindent 2 }}`, "a.z a.m.x", "b.x"},
		{"with", `{{ with .Values.a }}{{ .x }}{{ else }}{{ .Values.b.x }}{{ end }}`, "a.x b.x", "a.z b.z"},
		{"range", `{{ range .Values.l }}{{ .x }}{{ end }}{{ range $k, $v := .Values.a }}{{ $v.x }}{{ end }}`, "l[0].x a.z a.m.x", "l[0].z"},
		{"assignment", `{{ $v := .Values.a }}{{ if true }}{{ $v = .Values.b }}{{ end }}{{ $v.x }}`, "a.x b.x", "a.z b.z"},
		{"shadow", `{{ $v := .Values.a }}{{ with $v := .Values.b }}{{ $v.z }}{{ end }}{{ $v.x }}`, "a.x b.z", "a.z b.x"},
		{"constant key", `{{ index .Values "a" "x" }}{{ dig "b" "z" 0 .Values }}{{ hasKey .Values.a "m" }}`, "a.x b.z", "a.z b.x a.m.x"},
		{"computed key", `{{ (get .Values .Values.which).x }}`, "a.x b.x", "a.z b.z"},
		{"key from a list", `{{ range list "a" }}{{ (index $.Values .).x }}{{ end }}`, "a.x", "a.z"},
		{"include", `{{ define "d" }}k: {{ .of.x }}{{ end }}{{ include "d" (dict "of" .Values.a "root" $) }}`, "a.x", "a.z b.x"},
		{"template", `{{ define "d" }}{{ .x }}{{ template "d" .m }}{{ end }}{{ template "d" .Values.a }}`, "a.x a.m.x", "a.z"},
		{"nobody calls it", `{{ define "d" }}{{ .Values.a.x }}{{ end }}`, "", "a.x"},
		{"computed name", `{{ define "d.a" }}{{ .x }}{{ end }}{{ include (printf "d.%s" .Values.which) .Values.b }}`, "b.x", "b.z"},
		{"missing definition", `{{ include "library.name" .Values.a }}`, "a.z", "b.x"},
		{"by way of YAML", `{{ define "d" }}{{ toYaml . }}{{ end }}{{ (include "d" .Values.a | fromYaml).x }}`, "a.x", "a.z"},
		{"among other YAML", `{{ define "d" }}k: {{ toJson . }}{{ end }}{{ (include "d" .Values.a | fromYaml).k.x }}`, "a.x", "b.x"},
		{"merge", `{{ (mustMergeOverwrite (deepCopy .Values.a) .Values.b).x }}`, "a.x b.x", "a.z b.z"},
		{"merge in place", `{{ $d := dict }}{{ $_ := merge $d .Values.a }}{{ $d.x }}`, "a.x", "a.z"},
		{"set", `{{ .Values.c.x }}{{ $_ := set .Values "c" .Values.b }}`, "b.x", "b.z"},
		{"pick", `{{ pick .Values.a "m" | toYaml }}`, "a.m.x", "a.x"},
		{"default", `{{ (.Values.a | default .Values.b).x }}`, "a.x b.x", "a.z"},
		{"tpl", `{{ tpl .Values.text . }}`, "b.z", "b.x inFile"},
		{"tpl of a file", `{{ tpl (.Files.Get "files/page") . }}`, "inFile", "b.z"},
		{"method", `{{ .Values.AsMap.a }}`, "a.x", ""},
	} {
		t.Run(c.name, func(t *testing.T) { expect(t, readsOf(t, chartOf("app", c.template), values), c.read, c.unread) })
	}
}

func TestDependencies(t *testing.T) {
	wrapper := chartOf("wrapper", `{{ .Subcharts.second.Values.z }}`)
	wrapper.AddDependency(chartOf("web", `{{ .Values.x }}`), chartOf("absent", ""))
	wrapper.Metadata.Dependencies = []*chart.Dependency{
		{Name: "web", Alias: "first", Condition: "first.enabled, use.web"},
		{Name: "web", Alias: "second", ImportValues: []any{"shared"}},
		{Name: "absent"},
	}
	reads := readsOf(t, wrapper, `{first: {x: 1, z: 1}, second: {x: 1, z: 1, enabled: true}, web: {x: 1}, x: 1}`)
	expect(t, reads, "first.x second.x second.z first.enabled use.web second.exports.shared.k absent.any global.any first.global.any tags.any",
		"web.x x first.z second.enabled use.other")
}

func TestMeant(t *testing.T) {
	c := chartOf("app", `{{ .Values.worker.memory }}{{ .Values.api.container.memory }}{{ .Values.api.port }}{{ toYaml .Values.api.limits }}`)
	reads := readsOf(t, c, `{worker: {container: {memory: 1}}, api: {container: {}, limits: {}}}`)
	for value, want := range map[repograph.Path]repograph.Path{
		"worker.container.memory": "worker.memory", "wroker.memory": "worker", "port": "api.port", "limits.cpu": "api.limits.cpu",
		"memory": "", "other": "",
	} {
		if got := reads.Meant(reads.Unread(value), value); got != want {
			t.Errorf("%s: got %q, want %q", value, got, want)
		}
	}
}
