package fix

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func setOf(files map[string]string) *Set {
	return NewSet(func(path string) ([]byte, error) {
		if content, ok := files[path]; ok {
			return []byte(content), nil
		}
		return nil, fs.ErrNotExist
	})
}

func annotation(line, column int, key, value string) check.PlacedEdit {
	return check.PlacedEdit{At: check.Span{Path: "f", Line: line, Column: column}, Annotation: repograph.Annotation{Key: key, Value: value}}
}

func replacement(line, column int, oldText, newText string) check.PlacedEdit {
	return check.PlacedEdit{At: check.Span{Path: "f", Line: line, Column: column}, OldText: oldText, NewText: newText}
}

func edited(t *testing.T, content string, edits ...check.PlacedEdit) string {
	t.Helper()
	set := setOf(map[string]string{"f": content})
	if err := set.Add(edits); err != nil {
		t.Fatal(err)
	}
	for _, file := range set.Files() {
		return string(file.After)
	}
	return content
}

var variants = map[string]func(string) string{
	"clean":            func(s string) string { return s },
	"crlf":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"bom":              func(s string) string { return byteOrderMark + s },
	"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
}

func TestAnnotationKeepsEveryOtherByte(t *testing.T) {
	guard := annotation(1, 1, "x.io/prune", "disabled")
	for name, test := range map[string]struct {
		before, after string
		edit          check.PlacedEdit
	}{
		"no annotations": {
			"metadata:\n  name: é # mine\n  labels:\n    a: b\nspec:   {}\n",
			"metadata:\n  name: é # mine\n  annotations:\n    x.io/prune: disabled\n  labels:\n    a: b\nspec:   {}\n", guard,
		},
		"wide indent at the end of the file": {
			"metadata:\n    name: &app 'db'\n",
			"metadata:\n    name: &app 'db'\n    annotations:\n        x.io/prune: disabled\n", guard,
		},
		"beside others": {
			"metadata:\n  annotations:\n    # why\n    a: \"b\"\n    c: |\n      d\n",
			"metadata:\n  annotations:\n    # why\n    a: \"b\"\n    x.io/prune: disabled\n    c: |\n      d\n", guard,
		},
		"beside long values only": {
			"metadata:\n  annotations: # all\n    a: one\n      two\n",
			"metadata:\n  annotations: # all\n    x.io/prune: disabled\n    a: one\n      two\n", guard,
		},
		"empty annotations": {
			"metadata:\n  annotations:\n  name: db\n",
			"metadata:\n  annotations:\n    x.io/prune: disabled\n  name: db\n", guard,
		},
		"null annotations": {
			"metadata:\n  annotations: null # none\n",
			"metadata:\n  annotations: # none\n    x.io/prune: disabled\n", guard,
		},
		"empty braces": {"metadata:\n  annotations: {}\n", "metadata:\n  annotations: {\"x.io/prune\": \"disabled\"}\n", guard},
		"flow":         {"metadata: { name: db }\n", "metadata: { annotations: {x.io/prune: disabled}, name: db }\n", guard},
		"json": {
			"{\n  \"metadata\": {\n    \"name\": \"db\"\n  }\n}\n",
			"{\n  \"metadata\": {\n    \"annotations\": {\"x.io/prune\": \"disabled\"},\n    \"name\": \"db\"\n  }\n}\n", guard,
		},
		"no metadata":    {"kind: Job\n", "kind: Job\nmetadata:\n  annotations:\n    x.io/prune: disabled\n", annotation(1, 1, "x.io/prune", "disabled")},
		"another value":  {"metadata:\n  annotations:\n    x.io/prune: 'on' # hm\n", "metadata:\n  annotations:\n    x.io/prune: 'disabled' # hm\n", guard},
		"an empty value": {"metadata:\n  annotations:\n    x.io/prune:\n", "metadata:\n  annotations:\n    x.io/prune: disabled\n", guard},
		"a folded value": {
			"metadata:\n  annotations:\n    paths: >-\n      .;\n      /a\n\n  name: db\n",
			"metadata:\n  annotations:\n    paths: .;/a;/b\n\n  name: db\n", annotation(1, 1, "paths", ".;/a;/b"),
		},
		"a value that reads as a boolean": {
			"metadata:\n  name: db\n", "metadata:\n  name: db\n  annotations:\n    a: \"on\"\n", annotation(1, 1, "a", "on"),
		},
		"sync options are merged": {
			"metadata:\n  annotations:\n    " + syncOptions + ": Validate=false, Prune=confirm\n",
			"metadata:\n  annotations:\n    " + syncOptions + ": Validate=false, Prune=false,Delete=false\n",
			annotation(1, 1, syncOptions, "Prune=false,Delete=false"),
		},
		"an item of a later document": {
			"metadata: {name: a}\n---\n---\nitems:\n- metadata:\n    name: b\n",
			"metadata: {name: a}\n---\n---\nitems:\n- metadata:\n    name: b\n    annotations:\n      a: b\n", annotation(5, 3, "a", "b"),
		},
	} {
		for variant, save := range variants {
			t.Run(name+"/"+variant, func(t *testing.T) {
				got := edited(t, save(test.before), test.edit)
				if diff := cmp.Diff(save(test.after), got); diff != "" {
					t.Fatal(diff)
				}
				if again := edited(t, got, test.edit); again != got {
					t.Errorf("a second run gave %q", again)
				}
			})
		}
	}
}

func TestEditsOfOneFileKeepTheirPlaces(t *testing.T) {
	before := "metadata:\n  name: a # é old/x old/y\n---\nmetadata:\n  name: b\n"
	want := "metadata:\n  name: a # é newer/x newer/y\n  annotations:\n    p: q\n    r: s\n---\nmetadata:\n  name: b\n  annotations:\n    p: q\n"
	for variant, save := range variants {
		got := edited(t, save(before), annotation(1, 1, "p", "q"), replacement(2, 15, "old", "newer"), annotation(4, 1, "p", "q"),
			replacement(2, 21, "old", "newer"), replacement(2, 15, "old", "newer"), annotation(1, 1, "r", "s"))
		if diff := cmp.Diff(save(want), got); diff != "" {
			t.Errorf("%s: %s", variant, diff)
		}
	}
}

func TestARemedyIsTakenWholeOrNotAtAll(t *testing.T) {
	for name, test := range map[string]struct {
		content string
		edit    check.PlacedEdit
		want    error
	}{
		"other text":        {"a: b\n", replacement(1, 4, "c", "d"), errMoved},
		"past the end":      {"a: b\n", replacement(9, 9, "c", "d"), errMoved},
		"overlap":           {"a: b\n", replacement(1, 1, "a: b", "ab"), errCollision},
		"no mapping there":  {"a: b\n", annotation(1, 4, "k", "v"), errMoved},
		"template":          {"a: b\n{{- if .x }}\nc: d\n", annotation(1, 1, "k", "v"), errNotYAML},
		"shared by anchor":  {"a: b\nmetadata:\n  annotations: &all\n    c: d\nspec: *all\n", annotation(1, 1, "k", "v"), errEntangled},
		"taken from anchor": {"a: &all {c: d}\nmetadata:\n  annotations: *all\n", annotation(1, 1, "k", "v"), errEntangled},
		"merged from above": {"a: &all {annotations: {c: d}}\nmetadata:\n  <<: *all\n", annotation(1, 1, "k", "v"), errEntangled},
	} {
		set := setOf(map[string]string{"f": test.content})
		err := set.Add([]check.PlacedEdit{replacement(1, 1, "a", "z"), test.edit})
		if err == nil || !strings.HasSuffix(err.Error(), test.want.Error()) || len(set.Files()) > 0 {
			t.Errorf("%s: got %v and %d changed files, want %v and none", name, err, len(set.Files()), test.want)
		}
	}
}

func TestGitAppliesThePatch(t *testing.T) {
	for variant, save := range variants {
		for _, name := range []string{"plain.yaml", "my file.yaml", "ünï.yaml"} {
			dir, before := t.TempDir(), save("kind: Job\nmetadata:\n  name: db\n")
			file := File{Path: name, Before: []byte(before), After: []byte(edited(t, before, annotation(1, 1, "a", "b")))}
			write(t, filepath.Join(dir, name), before, 0o600)
			patch, err := file.Patch()
			if err != nil {
				t.Fatal(err)
			}
			apply := exec.CommandContext(t.Context(), "git", "apply")
			apply.Dir, apply.Stdin, apply.Env = dir, strings.NewReader(patch), []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=none"}
			if out, err := apply.CombinedOutput(); err != nil {
				t.Fatalf("%s, %s: %s\n%s", variant, name, out, patch)
			}
			if got := read(t, filepath.Join(dir, name)); got != string(file.After) {
				t.Errorf("%s, %s: got %q", variant, name, got)
			}
		}
	}
}

func TestPatchNeverShowsASecretValue(t *testing.T) {
	for before, printable := range map[string]bool{
		"kind: Secret\nmetadata:\n  name: db\nstringData:\n  password: hunter2\n":          true,
		"kind: Secret\nstringData:\n  key: |\n    a\n    hunter2\nmetadata:\n  name: db\n": true,
		"kind: Secret\nmetadata:\n  name: db\nstringData: {password: hunter2}\n":           false,
	} {
		patch, err := File{Path: "f", Before: []byte(before), After: []byte(edited(t, before, annotation(1, 1, "a", "b")))}.Patch()
		if strings.Contains(patch, "hunter2") || printable != (err == nil) {
			t.Errorf("%q gave %v and\n%s", before, err, patch)
		}
	}
}

func write(t *testing.T, path, content string, mode fs.FileMode) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
