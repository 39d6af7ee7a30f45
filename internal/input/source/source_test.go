package source

import (
	"slices"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
)

const claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\n"

func indexOf(files map[string]string) *Index {
	never := func(string) bool { return false }
	return NewIndex(tree.FromMap(files), &memo.Cache{}, never, never)
}

func TestRoles(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(claim)
	files, want := map[string]string{}, map[string]Role{}
	for _, file := range []struct {
		name, text string
		role       Role
	}{
		{"app/kustomization.yaml", "patches: [{path: more.yaml}]\nconfigMapGenerator: [{name: a, files: [x=notes.md]}]", Kustomization},
		{"app/more.yaml", claim, Patch},
		{"app/notes.md", "Hello", Values},
		{"app/README.md", claim, Prose},
		{"app/plain.yaml", claim, Manifest},
		{"app/spaced.yaml", "\"apiVersion\" : v1\nkind   : ConfigMap\n", Manifest},
		{"app/windows.yaml", utf16, Manifest},
		{"app/tab.yaml", claim + "\tspec: {}\n", Manifest},
		{"app/in-a-comment.yaml", "# apiVersion: v1\n# kind: Secret\nsize: 1\n", Tool},
		{"app/for-terraform.yaml", "{{ if .on }}\n" + claim + "{{ end }}\n", Template},
		{"app/run.sh", claim, Tool},
		{"templates/plain.yaml", claim, Manifest},
		{"chart/Chart.yaml", "apiVersion: v2\nname: db\n", Values},
		{"chart/values-prod.yaml", "size: 1", Values},
		{"chart/templates/storage/claim.yaml", claim, Template},
	} {
		files[file.name], want[file.name] = file.text, file.role
	}
	x := indexOf(files)
	for name, role := range want {
		if got := x.File(name); got.Role != role || got.Evidence == "" {
			t.Errorf("%s is %s (%s), want %s", name, got.Role, got.Evidence, role)
		}
	}
}

func TestTypesOfWhatDoesNotParse(t *testing.T) {
	for text, want := range map[string]Type{
		"{{- range .apps }}\napiVersion: {{ include \"api\" . }}\nkind: Application\n{{- end }}": {"", "Application"},
		"apiVersion: {{ .api }}\nkind: Application\n":                                            {"", "Application"},
		"spec:\n  kind: Inner\n bad: [\nkind: Outer\napiVersion: a.io/v1\n":                      {"a.io/v1", "Outer"},
	} {
		if got := Parse([]byte(text)).Types; !slices.Equal(got, []Type{want}) {
			t.Errorf("%q has the types %v, want %v", text, got, want)
		}
	}
}

func TestABlobIsParsedOnce(t *testing.T) {
	x := indexOf(map[string]string{"a.yaml": claim, "b/c.yml": claim})
	if x.Content("a.yaml") != x.Content("b/c.yml") {
		t.Error("two files of one content were parsed apart")
	}
}

func TestAFileCannotWriteAnUnknownValue(t *testing.T) {
	if m := Parse([]byte(claim + "spec: " + unknown.New("X"))).Documents[0]; unknown.In(m.JSON) {
		t.Errorf("got %s", m.JSON)
	}
}
