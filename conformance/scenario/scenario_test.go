package scenario

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParse(t *testing.T) {
	got, err := Parse([]byte("A comment.\nNames: shop blog\n-- both/a --\n1\n-- base/b --\n2\n-- past/b --\n0\n-- head/c --\n3\n"))
	want := &Scenario{Comment: "A comment.\n", Names: []string{"shop", "blog"}, Steps: []Tree{
		{"a": "1\n", "b": "0\n"}, {"a": "1\n", "b": "2\n"}, {"a": "1\n", "c": "3\n"},
	}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestParseRefusesFilesThatWouldBeIgnored(t *testing.T) {
	for _, text := range []string{"no files", "-- bsae/a --\n", "-- 1/a --\n-- 3/a --\n", "-- 1/a --\n-- head/a --\n"} {
		if _, err := Parse([]byte(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

var samples = map[string][]Tree{
	"two steps":               {{"a": "1\n", "dir/b": "2\n"}, {"a": "1\n", "c": "3\n"}},
	"four steps":              {{"a": "1\n"}, {"a": "2\n"}, {"a": "3\n", "b": "1\n"}, {"b": "1\n"}},
	"a step with no own file": {{"a": "1\n", "b": "1\n"}, {"a": "1\n"}, {"a": "1\n", "c": "1\n"}},
}

func TestTxtarRoundTrip(t *testing.T) {
	for name, steps := range samples {
		want := &Scenario{Comment: "A comment.\n", Names: []string{"shop"}, Steps: steps}
		got, err := Parse(want.Txtar())
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Error(name, err, diff)
		}
	}
}

func TestRepositoryRoundTrip(t *testing.T) {
	want, dir := &Scenario{Remote: "git@example.org:a/b.git", Steps: samples["four steps"]}, filepath.Join(t.TempDir(), "repo")
	if err := want.WriteRepository(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
	got, err := ReadRepository(t.Context(), dir, []string{"main~3", "main~2", "main~1", "main"})
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if text, err := os.ReadFile(filepath.Join(dir, "b")); string(text) != "1\n" {
		t.Errorf("head is not checked out: %v", err)
	}
	if err := want.WriteRepository(t.Context(), dir); err == nil {
		t.Error("an existing folder was written over")
	}
}

func TestDigestSeesContentPathAndStep(t *testing.T) {
	seen := map[string]bool{}
	for _, steps := range [][]Tree{{{"a": "1"}, {}}, {{"a": "2"}, {}}, {{"b": "1"}, {}}, {{}, {"a": "1"}}} {
		seen[(&Scenario{Steps: steps}).Digest()] = true
	}
	if len(seen) != 4 {
		t.Errorf("got %d digests for 4 scenarios", len(seen))
	}
}

func TestFindRoot(t *testing.T) {
	for _, test := range []struct{ files, root, want string }{
		{"apps/a.yaml bootstrap/root.yaml", "", "argocd bootstrap/root.yaml"},
		{"a/gotk-sync.yaml b/gotk-sync.yaml", "", "flux a/gotk-sync.yaml"},
		{"a/gotk-sync.yaml b/gotk-sync.yaml", "b/gotk-sync.yaml", "flux b/gotk-sync.yaml"},
		{"apps/a.yaml", "apps/a.yaml", "argocd apps/a.yaml"},
		{"apps/a.yaml", "", " "},
	} {
		tree := Tree{}
		for file := range strings.FieldsSeq(test.files) {
			tree[file] = ""
		}
		file, controller, err := (&Scenario{Root: test.root, Steps: []Tree{tree}}).FindRoot()
		if got := string(controller) + " " + file; got != test.want || (err != nil) != (file == "") {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}
