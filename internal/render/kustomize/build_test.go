package kustomize

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
)

func viewOf(archive string) *tree.View {
	files := map[string][]byte{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		files[file.Name] = file.Data
	}
	return tree.NewView(tree.FromMap(files), nil)
}

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\n"
}

// summary words a build in one line.
func summary(build memo.Build) string {
	var parts []string
	for _, m := range build.Manifests {
		parts = append(parts, m.Namespace+"/"+m.Name)
	}
	for _, gap := range build.Gaps {
		parts = append(parts, "gap: "+gap.Reason)
	}
	if f := build.Failure; f != nil {
		parts = append(parts, fmt.Sprintf("%s:%d:%s: %s", f.Path, f.Line, f.Text, f.Message))
	}
	return strings.Join(parts, "; ")
}

func aliasBomb() string {
	var text strings.Builder
	text.WriteString(configMap("a") + "x0: &x0 [1, 1]\n")
	for i := 1; i < 40; i++ {
		fmt.Fprintf(&text, "x%d: &x%d [*x%d, *x%d]\n", i, i, i-1, i-1)
	}
	return text.String()
}

func baseBomb() string {
	var text strings.Builder
	text.WriteString("-- app/kustomization.yaml --\nresources: [../0]\n-- 40/kustomization.yaml --\nresources: []\n")
	for i := range 40 {
		fmt.Fprintf(&text, "-- %d/kustomization.yaml --\nresources: [../%d, ../%d/]\n", i, i+1, i+1)
	}
	return text.String()
}

func TestBuild(t *testing.T) {
	const list = "-- app/kustomization.yaml --\n"
	a := "-- app/a.yaml --\n" + configMap("a")
	for name, test := range map[string]struct{ files, want string }{
		"generated": {a + "-- app/.x/b.yml --\n" + configMap("b") + "-- app/c.json --\n{}\n", "/b; /a"},
		"generated stops at a kustomization": {
			"-- app/x/kustomization.yaml --\nresources: []\n-- app/x/a.yaml --\n" + configMap("a"), "",
		},
		"empty top":     {list + "# nothing\n" + a, ""},
		"empty base":    {list + "resources: [x]\n-- app/x/kustomization.yaml --\n# nothing\n", "app/x/kustomization.yaml:0:: kustomization.yaml is not valid: kustomization.yaml is empty"},
		"unknown field": {list + "resources: [x]\n-- app/x/kustomization.yaml --\nresource: []\n", `app/x/kustomization.yaml:0:resource: kustomization.yaml is not valid: unknown field "resource"`},
		"missing file":  {list + "resources: [b.yaml]\n" + a, "app/kustomization.yaml:0:b.yaml: app/b.yaml does not exist"},
		"outside":       {list + "resources: [../../etc/passwd]\n", "app/kustomization.yaml:0:../../etc/passwd: ../../etc/passwd lies outside the repository"},
		"absolute":      {list + "resources: [/0/app/a.yaml]\n" + a, "app/kustomization.yaml:0:/0/app/a.yaml: /0/app/a.yaml lies outside the repository"},
		"cycle":         {list + "resources: [../b]\n-- b/kustomization.yaml --\nresources: [../app]\n", "b/kustomization.yaml:0:../app: ../app includes the directory that includes it"},
		"syntax":        {a + "data:\n  a: 1\n b: 2\n", "app/a.yaml:5:: a.yaml is not a valid manifest: did not find expected key"},
		"repeated key":  {a + "data: {a: x}\ndata: {b: x}\n", "app/a.yaml:5:: a.yaml has the key data twice"},
		"duplicate":     {a + "-- app/b.yaml --\n" + configMap("a"), "app/b.yaml:1:a: ConfigMap a is listed twice"},
		"duplicate after namespace": {
			list + "namespace: shop\nresources: [a.yaml, b.yaml]\n" + a + "-- app/b.yaml --\n" + configMap("a, namespace: other"),
			"app/kustomization.yaml:0:namespace:: `namespace` gives two objects the same identity: ConfigMap a",
		},
		"duplicate after the namespace of a base": {
			list + "resources: [x]\n-- app/x/kustomization.yaml --\nnamespace: shop\nresources: [../a.yaml, b.yaml]\n" + a +
				"-- app/x/b.yaml --\n" + configMap("a, namespace: other"),
			"app/x/kustomization.yaml:0:namespace:: `namespace` gives two objects the same identity: ConfigMap a",
		},
		"patch of nothing": {
			list + "resources: [a.yaml]\npatches: [{path: p.yaml}]\n" + a + "-- app/p.yaml --\n" + configMap("b"),
			"app/p.yaml:1:b: a patch changes ConfigMap b, which the build does not have",
		},
		"patch of a remote object": {
			list + "resources: [a.yaml, 'https://u:pw@example.com/x.yaml']\npatches: [{path: p.yaml}]\n" + a + "-- app/p.yaml --\n" + configMap("b"),
			"/a; gap: https://example.com/x.yaml is remote: not downloaded; run gitopsvet fetch",
		},
		"plugin": {
			list + "resources: [a.yaml]\ngenerators: [g.yaml]\n" + a + "-- app/g.yaml --\napiVersion: viaduct.ai/v1\nkind: ksops\nmetadata: {name: g}\n",
			"/a; gap: g.yaml needs the plugin ksops, which is not run",
		},
		"inline transformer": {
			list + "resources: [a.yaml]\ntransformers: ['{apiVersion: builtin, kind: PrefixTransformer, metadata: {name: p}, prefix: x-, fieldSpecs: [{path: metadata/name}]}']\n" + a,
			"/x-a",
		},
		"alias bomb": {"-- app/a.yaml --\n" + aliasBomb(), "gap: a.yaml: the document nests deeper than 500 or expands to more than 2000000 values"},
		"base bomb":  {baseBomb(), "gap: its build has more than 5000 documents, or includes its bases too often"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := summary(Build(viewOf(test.files), Spec{Dir: "app", Generate: true})); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestOverlayOverwritesTheTopFile(t *testing.T) {
	view := viewOf("-- kustomization.yaml --\nresources: [a.yaml]\nnamespace: old\nnamePrefix: old-\n-- a.yaml --\n" + configMap("a"))
	build := Build(view, Spec{Dir: ".", Overlay: types.Kustomization{Namespace: "new", NamePrefix: "new-"}})
	if got := summary(build); got != "new/new-a" {
		t.Errorf("got %s", got)
	}
}

func TestFailuresNeverQuoteASecret(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {password: hunter2}\n"
	for _, files := range []string{
		"secretGenerator: [{name: s, literals: [hunter2]}]\n",
		"secretGenerator: [{name: s, literals: [a=hunter2, a=hunter2]}]\n",
		"secretGenerator: [{name: s, literals: hunter2}]\n",
		"resources: [s.yaml]\n-- s.yaml --\nstringData: {password: hunter2}\n",
		"resources: [s.yaml]\n-- s.yaml --\nhunter2\n",
		"resources: [s.yaml]\npatches: [{patch: 'stringData: {password: hunter2}'}]\n-- s.yaml --\n" + secret,
		"resources: [s.yaml]\npatches: [{target: {kind: Secret}, patch: '- {op: add, path: /x/y, value: hunter2}'}]\n-- s.yaml --\n" + secret,
		"resources: [s.yaml]\nreplacements: [{source: {kind: Secret, fieldPath: stringData.password, options: {delimiter: x, index: 3}}, targets: []}]\n-- s.yaml --\n" + secret,
	} {
		build := Build(viewOf("-- kustomization.yaml --\n"+files), Spec{Dir: "."})
		if got := summary(build); build.Failure == nil || strings.Contains(got, "hunter2") {
			t.Errorf("%s\ngave %s", files, got)
		}
	}
}

func TestNamedPatches(t *testing.T) {
	var files strings.Builder
	files.WriteString("-- kustomization.yaml --\nresources: [a.yaml]\nnamePrefix: x-\npatches:\n")
	for _, name := range []string{"a", "x-a", "gone", "nothing"} {
		patch := "{kind: Any, metadata: {name: any, labels: {a: b}}}"
		if name == "gone" {
			patch = "{$patch: delete, kind: Any, metadata: {name: any}}"
		}
		fmt.Fprintf(&files, "- {target: {name: %s}, patch: %q}\n", name, "---\n"+patch)
	}
	var matched []string
	for _, patch := range Build(viewOf(files.String()+"-- a.yaml --\n"+configMap("a")+"---\n"+configMap("gone")), Spec{Dir: "."}).Patches {
		matched = append(matched, fmt.Sprint(patch.Name, " ", patch.Matched))
	}
	if diff := cmp.Diff([]string{"a true", "x-a false", "gone true", "nothing false"}, matched); diff != "" {
		t.Error(diff)
	}
}

func TestParseRemote(t *testing.T) {
	for entry, want := range map[string]string{
		"github.com/acme/x/deploy?ref=v1":               "git https://github.com/acme/x v1 /deploy",
		"https://example.com/a/b/c.git//deploy?ref=v1":  "git https://example.com/a/b/c.git v1 deploy",
		"git@example.com:acme/x.git/deploy":             "git git@example.com:acme/x.git  /deploy",
		"https://example.com/o/p/_git/x/d?version=main": "git https://example.com/o/p/_git/x main /d",
		"https://example.com/acme/x/main/crds.yaml":     "file https://example.com/acme/x/main/crds.yaml  ",
	} {
		remote, below := parseRemote(entry)
		if got := strings.Join([]string{string(remote.Kind), remote.URL, remote.Version, below}, " "); got != want {
			t.Errorf("%s: got %q, want %q", entry, got, want)
		}
	}
}

func documents(build memo.Build) []string {
	var texts []string
	for _, m := range build.Manifests {
		texts = append(texts, string(m.JSON))
	}
	slices.Sort(texts)
	return texts
}

func TestAFoldedScalarIsWhatTheControllerApplies(t *testing.T) {
	view := viewOf("-- a.yaml --\n" + configMap("a") + "data:\n  a: >-\n    one\n      two\n")
	if got := documents(Build(view, Spec{Dir: ".", Generate: true})); !strings.Contains(got[0], `"one\n\n  two"`) {
		t.Errorf("got %s", got)
	}
}

func TestManagedByLabelNamesKustomize(t *testing.T) {
	view := viewOf("-- kustomization.yaml --\nresources: [a.yaml]\nbuildMetadata: [managedByLabel]\n-- a.yaml --\n" + configMap("a"))
	build := Build(view, Spec{Dir: "."})
	if len(build.Manifests) != 1 {
		t.Fatal(summary(build))
	}
	if got := build.Manifests[0].Labels["app.kubernetes.io/managed-by"]; got != "kustomize-v5" {
		t.Errorf("the label is %q", got)
	}
}
