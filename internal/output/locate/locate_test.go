package locate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

type files = map[string]string

const ownerFile = `kind: Kustomization
metadata: {name: app}
spec:
  chart: {spec: {version: 1.0.0}}
  template:
    metadata: {name: "{{name}}"}
  patches:
    - target: {kind: Job, name: "own.*"}
      patch: |
        - op: add
          path: /spec/limit
          value: 7
  resourcesTemplate: |
    kind: Job
    metadata:
      name: << inputs.name >>
`

func parsed(t *testing.T, text string) *repograph.Object {
	t.Helper()
	manifests, err := manifest.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	m := manifests[0]
	return &repograph.Object{ID: manifest.GroupKind(m).Named("prod", m.Namespace, m.Name), Manifest: m, Revision: repograph.Head}
}

// rendered makes a locator for one object, whose owner reads all the files.
func rendered(t *testing.T, inputs files, text string) (*Locator, *repograph.Object) {
	t.Helper()
	object := parsed(t, text)
	object.Owner = &repograph.Owner{Object: parsed(t, ownerFile), Objects: []*repograph.Object{object}, Inputs: slices.Sorted(maps.Keys(inputs))}
	object.Owner.Object.Manifest.Origin.Path, object.Owner.PatchFiles = "owner.yaml", []string{"a-patch.yaml"}
	graph, all := &repograph.Graph{}, files{"owner.yaml": ownerFile}
	graph.Add(object.Owner)
	maps.Copy(all, inputs)
	return New(&repograph.Change{Base: &repograph.Graph{}, Head: graph}, nil, tree.FromMap(all)), object
}

// underlined returns PATH:LINE and the text that a place covers.
func underlined(l *Locator, p Place) string {
	line := []rune(l.Lines(p.Revision, p.Path)[p.Line-1])
	return fmt.Sprintf("%s:%d %s", p.Path, p.Line, string(line[p.Column-1:p.Column-1+p.Width]))
}

func TestFind(t *testing.T) {
	job := func(name string) string { return "kind: Job\nmetadata:\n  name: " + name + "\n" }
	const patched = "{kind: Job, metadata: {name: x}, spec: {limit: 7}}"
	for name, c := range map[string]struct {
		inputs              files
		object, field, text string
		origin              repograph.Origin
		want                string
	}{
		"exact name first":     {inputs: files{"a.yaml": job("${APP}"), "b.yaml": job("x")}, object: job("x"), want: "b.yaml:3 x"},
		"variable then prefix": {inputs: files{"a.yaml": job("x"), "b.yaml": job("${APP}-x")}, object: job("db-x"), want: "b.yaml:3 ${APP}-x"},
		"longest affixed name": {inputs: files{"a.yaml": job("db") + "---\n" + job("db-load")}, object: job("dev-db-load"), want: "a.yaml:7 db-load"},
		"renamed by a patch":   {inputs: files{"a.yaml": job("old")}, object: job("new"), want: "a.yaml:3 old"},
		"object before patch":  {inputs: files{"a-patch.yaml": job("dev-x"), "b.yaml": job("x")}, object: job("dev-x"), want: "b.yaml:3 x"},
		"namespace": {
			inputs: files{"a.yaml": job("x") + "  namespace: a", "b.yaml": job("x") + "  namespace: b"}, object: job("x") + "  namespace: b", want: "b.yaml:3 x",
		},
		"list item": {inputs: files{"a.yaml": "kind: List\nitems:\n- {kind: Job, metadata: {é: é, name: &n 'x'}}"}, object: job("x"), want: "a.yaml:3 x"},
		"generated": {
			inputs: files{"kustomization.yaml": "configMapGenerator:\n- name: env"}, object: "{kind: ConfigMap, metadata: {name: env-8h2f}}", want: "kustomization.yaml:2 env",
		},
		"nearest field above": {inputs: files{"a.yaml": job("x") + "spec:\n  a: b"}, object: job("x"), field: "spec.c.d", want: "a.yaml:4 spec"},
		"key with dots":       {inputs: files{"a.yaml": job("x") + "  labels: {a.b/c: d}"}, object: job("x"), field: "metadata.labels[a.b/c]", want: "a.yaml:4 d"},
		"merge key":           {inputs: files{"a.yaml": job("x") + "a: &a\n  limit: 7\nspec: {<<: *a}"}, object: patched, field: "spec.limit", want: "a.yaml:5 7"},
		"moved item": {
			inputs: files{"a.yaml": job("x") + "after:\n- name: b"}, object: job("x") + "after: [{name: a}, {name: b}]", field: "after[1].name", want: "a.yaml:5 b",
		},
		"text in a block": {inputs: files{"a.yaml": job("x") + "run: |\n  a\n  b ${C}"}, object: job("x"), text: "${C", want: "a.yaml:6 ${C"},
		"patch file": {
			inputs: files{"a.yaml": job("x") + "spec: {limit: 1}", "a-patch.yaml": job("x") + "spec: {limit: 7}", "kustomization.yaml": "patches: [{path: a-patch.yaml}]"},
			object: patched, field: "spec.limit", want: "a-patch.yaml:4 7",
		},
		"patch in the owner":     {inputs: files{"a.yaml": job("owned")}, object: job("owned") + "spec: {limit: 7}", field: "spec.limit", want: "owner.yaml:12 7"},
		"patch of another":       {inputs: files{"a.yaml": job("x")}, object: patched, field: "spec.limit", want: "a.yaml:3 x"},
		"owner's template":       {object: job("x"), origin: repograph.Origin{Field: "spec.template"}, want: "owner.yaml:6 {{name}}"},
		"owner's template text":  {object: job("x"), origin: repograph.Origin{Field: "spec.resourcesTemplate"}, want: "owner.yaml:16 <<"},
		"remote template":        {object: job("x"), origin: repograph.Origin{Template: "db/templates/job.yaml"}, want: "owner.yaml:4 1.0.0"},
		"written nowhere at all": {object: job("x"), want: "owner.yaml:2 app"},
		"chart template": {
			inputs: files{"Chart.yaml": "", "templates/a.yaml": "{{- if .on }}\n" + job("{{ .name }}-a") + "---\n" + job("{{ .name }}-b") + "  labels: {{- include \"l\" . | nindent 4 }}\n    a: b\nspec:\n  limit: {{ .n }}\n{{- end }}"},
			object: job("db-b") + "spec: {limit: 7}", field: "spec.limit", origin: repograph.Origin{Path: "templates/a.yaml"}, want: "templates/a.yaml:12 {{ .n }}",
		},
	} {
		for _, windows := range []bool{false, true} {
			inputs := files{}
			for path, text := range c.inputs {
				if inputs[path] = text; windows {
					inputs[path] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
				}
			}
			l, object := rendered(t, inputs, c.object)
			object.Manifest.Origin = c.origin
			if got := underlined(l, l.Find(object.Ref(c.field).Narrow(c.text))); !strings.HasPrefix(got, c.want) {
				t.Errorf("%s (Windows: %t): got %q, want %q", name, windows, got, c.want)
			}
		}
	}
}

func TestEditsNeedAnExactPlace(t *testing.T) {
	const job = "kind: Job\nmetadata: {name: x, finalizers: [a]}\n"
	for name, c := range map[string]struct {
		inputs files
		want   bool
	}{
		"one document":  {files{"a.yaml": job}, true},
		"two that fit":  {files{"a.yaml": job, "b.yaml": job}, false},
		"only a patch":  {files{"a-patch.yaml": job}, false},
		"not in a file": {files{}, false},
	} {
		l, object := rendered(t, c.inputs, job)
		_, annotatable := l.Manifest(object.Ref(""))
		if exact := l.Find(object.Ref("metadata.finalizers[0]").Narrow("a")).Exact; exact != c.want || annotatable != c.want {
			t.Errorf("%s: text %t, annotation %t, want %t", name, exact, annotatable, c.want)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add("kind: Job\nmetadata: &a {name: x, <<: *a}\npatches:\n- patch: |\n    a: {{ b }}\n", "metadata.name")
	f.Add("kind: List\nitems: &a [{kind: List, items: *a}]\n", "a[0].b[")
	f.Fuzz(func(t *testing.T, text, field string) {
		l, object := rendered(t, files{"Chart.yaml": "", "a.yaml": text, "kustomization.yaml": text, "templates/a.yaml": text}, "{kind: Job, metadata: {name: x}}")
		place := l.Find(object.Ref(field).Narrow(field))
		if place.Path == "" || place.Line < 1 || place.Column < 1 || place.Width < 1 {
			t.Errorf("not a place: %+v", place)
		}
		l.Rewrites(object)
	})
}
