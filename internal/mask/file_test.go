package mask

import (
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// taughtBy returns a masker that knows some files, of which no owner renders any.
func taughtBy(files map[string]string) *Masker {
	never := func(string) bool { return false }
	return New(&repograph.Graph{WrittenSecrets: source.NewIndex(tree.FromMap(files), &memo.Cache{}, never, never).Secrets})
}

// secretFiles holds sets of files that put the marker into a Secret, under no telling name.
var secretFiles = map[string]map[string]string{
	"a Secret":          {"a.yaml": "kind: Secret\nstringData:\n  a: " + marker},
	"a misspelt Secret": {"a.yaml": "kind: Secert\nmetadata: {name: a}\na: " + marker},
	"base64":            {"a.yaml": "kind: Secret\ndata:\n  a: WnE4MXhISURERU5rMg=="},
	"a broken Secret":   {"a.yaml": "kind: Secret\nstringData:\n  a: " + marker + "\n b: c"},
	"after a fault":     {"a.yaml": "a: [\n---\nkind: Secret\nstringData:\n  a: " + marker},
	"a line of a value": {"a.yaml": "kind: Secret\nstringData:\n  a: |\n    first\n    " + marker},
	"like a variable":   {"a.yaml": "kind: Secret\nstringData:\n  a: ab${" + marker + "}"},
	"an anchor":         {"a.yaml": "x: &a " + marker + "\ny:\n  kind: Secret\n  stringData: {a: *a}"},
	"within a string":   {"a.yaml": "extra: |\n  kind: Secret\n  stringData:\n    a: " + marker},
	"a literal":         {"kustomization.yaml": "secretGenerator:\n- name: a\n  literals:\n  - a=" + marker},
	"variables":         {"kustomization.yaml": "secretGenerator: [{name: a, envs: [in/a.txt]}]", "in/a.txt": "b=c\na=" + marker},
	"a whole file":      {"kustomization.yml": "secretGenerator: [{name: a, files: [b=a.txt]}]", "a.txt": marker + "\n"},
	"a patch": {
		"kustomization.yaml": "patches: [{path: a.yaml, target: {kind: Secret}}]", "a.yaml": "- op: add\n  path: /data/a\n  value: " + marker,
	},
}

func TestCopiesOfEveryWrittenSecretAreHidden(t *testing.T) {
	t.Parallel()
	for name, files := range secretFiles {
		if got := taughtBy(files).Message("it joins with " + marker); got != "it joins with "+Placeholder {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestNoLineOfASecretIsShown(t *testing.T) {
	t.Parallel()
	for name, files := range secretFiles {
		for path, text := range files {
			lines := strings.Split(text, "\n")
			file := taughtBy(files).File(path, lines)
			for i, line := range lines {
				if got := file.Line(i+1, 1); strings.Contains(line, marker) && got != "" {
					t.Errorf("%s: got %q", name, got)
				}
			}
		}
	}
}

func TestOtherLinesAreShown(t *testing.T) {
	t.Parallel()
	lines := []string{
		"kind: Secret", "stringData: {a: b}", "---", "valuesFrom: [{kind: Secret, name: a}]", "db: {password: abc, size: 1}", "token:", "  abc",
	}
	file := new(Masker).File("a.yaml", lines)
	for _, test := range []struct {
		line, column int
		want         string
	}{
		{2, 1, ""}, {4, 1, lines[3]}, {5, 1, "db: {password: (masked), size: 1}"}, {5, 21, "db: {password: ***, size: 1}"},
		{7, 1, "  (masked)"}, {8, 1, ""},
	} {
		if got := file.Line(test.line, test.column); got != test.want {
			t.Errorf("line %d, column %d: got %q, want %q", test.line, test.column, got, test.want)
		}
	}
}

func TestOnlyTheLinesOfSecretsAreLeftOut(t *testing.T) {
	t.Parallel()
	inputs := map[string]string{
		"plain.yaml":    "kind: ConfigMap\ndata: {a: shown}\n---\ndata:\n  a: |\n    hidden\nkind: Secret\n# hidden\n---\nb: shown",
		"broken.yaml":   "a: shown\n---\nkind: \"Secret\"\ndata:\n  a: [hidden",
		"release.yaml":  "kind: HelmRelease\nvaluesFrom: [{kind: Secret, name: shown}]\nx: &x hidden\nextra:\n- kind: Secret\n  data:\n    a: *x\n    b: >\n      hidden\n      hidden\ndata: shown",
		"embedded.yaml": "a: shown\ntemplate: |\n  kind: Secret\n  data: {a: hidden}\nb: shown",
		"kustomization.yaml": "resources: [shown]\nsecretGenerator:\n- literals:\n  - a=hidden\n  files: [key=x/y/z/key.txt]\n  envs: [vars]\n" +
			"patches:\n- path: op.yaml\n  target: {kind: Secret}\n- patch: '[{op: add, path: /data/a, value: hidden}]'\n  target: {kind: Secret}",
		"x/y/z/key.txt": "hidden", "vars": "A=hidden", "op.yaml": "- {op: add, path: /data/a, value: hidden}", "other.txt": "shown",
		"templates/s.yaml": "{{ if .a }}\nkind: Secret\ndata:\n  a: {{ \"hidden\" | b64enc }}\n{{ end }}",
	}
	masker := taughtBy(inputs)
	for path, text := range inputs {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			got := masker.File(path, lines).Line(i+1, 1)
			if strings.Contains(got, "hidden") || strings.Contains(line, "shown") && got != line {
				t.Errorf("%s:%d: %q gives %q", path, i+1, line, got)
			}
		}
	}
}
