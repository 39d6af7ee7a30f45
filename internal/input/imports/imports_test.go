package imports

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
)

const start = "version: 1\ndate: 2026-03-01\n"

func TestParseNamesTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                        "f.yaml:1: it is empty",
		"just words":                              "f.yaml:1: it has no version",
		"# note\nversion: 2\nother: 1":            `f.yaml:2: this gitopsvet reads version 1 of an import, not "2"`,
		"version: 1":                              "f.yaml:1: it has no date",
		"version: 1\ndate: today":                 "f.yaml:2: expected a date",
		start + "secret: {}":                      `f.yaml:3: unknown key "secret"`,
		start + "argo:\n  cluster: {}":            `f.yaml:4: unknown key "cluster"`,
		start + "namespaces: hunter2":             "f.yaml:3: this value has the wrong type",
		start + "versions: {flux: latest}":        "f.yaml:3: expected a version",
		start + "secrets:\n  login: [user]":       "f.yaml:4: expected an object's name",
		start + "roots:\n  - {kind: Application}": "f.yaml:4: expected an object with",
		start + "roots:\n  -":                     "f.yaml:4: the kind",
		start + "roots:\n  - {apiVersion: v1, kind: Pod, metadata: {name: a, namespace: b}}": `f.yaml:4: the kind "Pod"`,
		start + "listed: &a [Secret]\nforbidden: *a":                                         "f.yaml:4: an import has no aliases",
		start + "date: 2026-03-02":                                                           "f.yaml:3: the key date is written twice",
		start + "---\n" + start:                                                              "f.yaml:4: a second document",
		start + "listed: []\n\tforbidden: []":                                                "f.yaml:4: ",
		start + strings.Repeat("#", MaxSize):                                                 "f.yaml: it is larger than 16 MiB",
	} {
		if _, err := Parse("f.yaml", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %s", text, err, want)
		}
	}
}

// The file in testdata has every key of version 1. It must open in every later release, so it never changes.
func TestVersion1(t *testing.T) {
	text, err := os.ReadFile("testdata/version1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for name, saved := range map[string]string{"plain": string(text), "from Windows": "\ufeff" + strings.ReplaceAll(string(text), "\n", "\r\n")} {
		file, err := Parse(name, []byte(saved))
		if err != nil {
			t.Fatal(err)
		}
		if again, _ := file.Encode(); string(again) != string(text) {
			t.Errorf("%s: %s", name, cmp.Diff(string(text), string(again)))
		}
	}
}

func TestAnyTextSurvives(t *testing.T) {
	for _, text := range []string{"", "yes", "1.10", "~", " a\nb", "\n\na", "\ta\n\tb", "a \n b \n\n", "a\r\nb", "2026-01-01", "<<", "é\u2028\x00"} {
		root := manifest.Fields{
			"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": manifest.Fields{"name": "a", "namespace": "b"},
			"spec": manifest.Fields{"sources": []any{manifest.Fields{"values": text}}},
		}
		file := &File{Version: Version, Date: "2026-03-01", Roots: []Manifest{{root}}, Values: map[Key]Texts{"a/b": {"c": Text(text)}}}
		encoded, _ := file.Encode()
		if read, err := Parse("f.yaml", encoded); err != nil || !cmp.Equal(file, read) {
			t.Errorf("%q: %v %s", text, err, cmp.Diff(file, read))
		}
	}
}

func TestOnlyWhatIsHiddenIsUnknown(t *testing.T) {
	name, _ := PathOf("prod")
	text := start + "configMaps: {a/b: [plain, hidden, forged, unread]}\n" +
		"values: {a/b: {plain: x, hidden: 'user:(masked)', forged: '" + unknown.New("x") + "'}}"
	imported, err := Load(tree.FromMap(map[string]string{name: text}), name)
	if err != nil {
		t.Fatal(err)
	}
	data := manifest.Child(manifest.FieldsOf(imported.Objects[0]), "data")
	for key, want := range map[string]bool{"plain": false, "hidden": true, "forged": false, "unread": true} {
		if unknown.Has(data[key].(string)) != want {
			t.Errorf("%s is %q", key, data[key])
		}
	}
}

func TestWrite(t *testing.T) {
	top, name := t.TempDir(), Dir+"/prod.yaml"
	for _, step := range []struct {
		file        File
		wantChanged bool
		wantDate    string
	}{
		{File{Date: "2026-03-01", Namespaces: []string{"a"}}, true, "2026-03-01"},
		{File{Date: "2026-04-01", Namespaces: []string{"a"}}, false, "2026-03-01"},
		{File{Date: "2026-05-01", Namespaces: []string{"b"}}, true, "2026-05-01"},
		{File{Date: "2026-06-01", Namespaces: []string{strings.Repeat("c", MaxSize)}}, false, "2026-05-01"},
	} {
		step.file.Version = Version
		changed, _ := step.file.Write(top, name)
		text, _ := os.ReadFile(filepath.Join(top, name))
		if changed != step.wantChanged || !strings.Contains(string(text), step.wantDate) {
			t.Errorf("the import of %s: changed is %v, and the file\n%s", step.file.Date, changed, text)
		}
	}
	if entries, _ := os.ReadDir(filepath.Join(top, Dir)); len(entries) != 1 {
		t.Errorf("it left %v", entries)
	}
}

func TestWriteStaysInTheRepository(t *testing.T) {
	top, outside := t.TempDir(), t.TempDir()
	if err := os.Symlink(outside, filepath.Join(top, ".gitopsvet")); err != nil {
		t.Skip(err)
	}
	_, err := (&File{Version: Version, Date: "2026-03-01"}).Write(top, Dir+"/prod.yaml")
	if entries, _ := os.ReadDir(outside); err == nil || len(entries) > 0 {
		t.Errorf("got %v, and it wrote %v", err, entries)
	}
}

func TestPathOf(t *testing.T) {
	for name, isValid := range map[string]bool{"prod": true, "eu-1.example.com": true, "": false, "..": false, ".a": false, "a/b": false, `a\b`: false} {
		if _, err := PathOf(name); (err == nil) != isValid {
			t.Errorf("%q: %v", name, err)
		}
	}
}
