package importer

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/internal/input/imports"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var update = flag.Bool("update", false, "rewrite testdata/import.yaml")

const version = `{"clientVersion": {"gitVersion": "v1.36.0"}, "serverVersion": {"gitVersion": "v1.34.3-eks-1"}}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func clusterObjects() []*repograph.Manifest {
	objects, fault := manifest.Parse(must(os.ReadFile("testdata/cluster.yaml")))
	if fault != nil {
		panic(fault)
	}
	return objects
}

func listOf(objects []*repograph.Manifest) []byte {
	items := []json.RawMessage{}
	for _, m := range objects {
		items = append(items, m.JSON)
	}
	return must(json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items}))
}

func record(s *Snapshot) *imports.File {
	file, _ := s.Record([]string{"git@git.example.com:acme/cluster.git"}, time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC))
	return file
}

func recordText(s *Snapshot) string { return string(must(record(s).Encode())) }

func saved(text string) *Snapshot { return must(ReadSaved("f", strings.NewReader(text))) }

func TestEveryFormOfOutputGivesOneFile(t *testing.T) {
	documents := version + "\n---\n" + string(must(os.ReadFile("testdata/cluster.yaml")))
	got := recordText(saved(documents))
	if strings.Contains(got, "MARKER") || strings.Contains(got, "from-git") {
		t.Errorf("it records a credential, or what git makes:\n%s", got)
	}
	if *update {
		must(0, os.WriteFile("testdata/import.yaml", []byte(got), 0o644))
	}
	want := string(must(os.ReadFile("testdata/import.yaml")))
	reversed := clusterObjects()
	slices.Reverse(reversed)
	list := version + "\n---\n" + string(must(yaml.JSONToYAML(listOf(reversed))))
	for name, text := range map[string]string{
		"documents":       documents,
		"a List":          list,
		"JSON values":     version + "\n" + string(listOf(reversed[:5])) + string(listOf(reversed[5:])),
		"CRLF and a BOM":  "\ufeff" + strings.ReplaceAll(list, "\n", "\r\n"),
		"from PowerShell": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(list)),
	} {
		if diff := cmp.Diff(want, recordText(saved(text))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestOtherOutputIsRefused(t *testing.T) {
	const secret = "apiVersion: v1\nitems:\n- {apiVersion: v1, kind: Secret, metadata: {name: a, namespace: b}, data: {a: MARKER}}\n"
	for text, want := range map[string]string{
		" \n":                                     "f is empty",
		"NAME   STATUS\nMARKER Active\n":          "f:1: this is not the output of `kubectl get -o yaml`: it is plain text or a table",
		"error: You must be logged in":            "no object with an apiVersion",
		"apiVersion: v1\nkind: Config":            "no object with an apiVersion",
		`["MARKER"]`:                              "not an object",
		`{"kind": "List", "items": [{"MARKER"`:    "f:1: this is not the output",
		"\x00\x01MARKER":                          "f:1: this is not the output",
		"a: *MARKER":                              "f:1: this is not the output",
		secret:                                    "cut short",
		secret + "kind: List\n" + secret:          "f:5: this is not the output of `kubectl get -o yaml`: a key is written twice",
		"{apiVersion: v1, kind: List, items: []}": "holds no object that an import records",
		"{apiVersion: v1, kind: Pod, metadata: {name: a}}":       "holds no object that an import records",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}": "has no namespace",
	} {
		_, err := ReadSaved("f", strings.NewReader(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "MARKER") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestWhichOwnersAreRoots(t *testing.T) {
	app := func(name, repository, metadata string) string {
		return fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s, namespace: argocd, %s}, "+
			"spec: {source: {repoURL: 'https://git.example.com/acme/%s'}}}\n---\n", name, metadata, repository)
	}
	by := func(owner string) string { return "labels: {app.kubernetes.io/instance: " + owner + "}" }
	const set = "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: set, namespace: argocd}}\n---\n"
	for name, c := range map[string]struct{ cluster, want string }{
		"a child is none":                      {app("root", "cluster", "") + app("child", "cluster", by("root")), "root"},
		"one applies itself":                   {app("root", "cluster", by("root")) + app("child", "other", by("root")), "root"},
		"two apply each other":                 {app("a", "cluster", by("b")) + app("b", "cluster", by("a")), "a b"},
		"Helm's label names no Application":    {app("root", "cluster", by("argocd-apps")), "root"},
		"another repository points at this":    {app("hub", "platform", "") + app("ours", "cluster", by("hub")) + app("theirs", "other", by("hub")), "hub ours"},
		"this repository has another URL here": {app("root", "mirror", "") + app("child", "mirror", by("root")), "root"},
		"a set stands for its Applications":    {set + app("made", "cluster", "ownerReferences: [{kind: ApplicationSet, name: set}]") + app("child", "cluster", by("made")), "set"},
	} {
		var roots []string
		for _, root := range record(saved(c.cluster)).Roots {
			roots = append(roots, manifest.Child(root.Fields, "metadata")["name"].(string))
		}
		if got := strings.Join(roots, " "); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestLargeSchemasAreLeftOut(t *testing.T) {
	crd := func(group string, size int) string {
		return fmt.Sprintf("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: as.%s}, spec: {group: %[1]s, names: {kind: A}, "+
			"versions: [{name: v1, served: true, schema: {openAPIV3Schema: {properties: {a: {pattern: %s}}}}}]}}\n---\n", group, strings.Repeat("a", size))
	}
	file, leftOut := saved(crd("large.io", maxSchemasSize)+crd("small.io", 1)).Record(nil, time.Now())
	if !slices.Equal(leftOut, []string{"large.io"}) || len(file.Schemas) != 1 || len(file.APIs) != 2 {
		t.Errorf("left out %v, with the schemas %v and the APIs %v", leftOut, file.Schemas, file.APIs)
	}
}

// serve answers as an API server that holds the test cluster. Refuse gives the status for a path, or 0.
func serve(t *testing.T, refuse func(path string) int) string {
	t.Helper()
	widget := must(manifest.New(manifest.Fields{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": manifest.Fields{"namespace": "a"}}))
	answers, lists, resources := map[string]any{"/version": map[string]string{"gitVersion": "v1.34.3"}}, map[string][]*repograph.Manifest{}, map[string][]any{}
	answers["/api"] = map[string]any{"versions": []string{"v1"}}
	var groups []any
	for _, m := range append(clusterObjects(), widget) {
		prefix, name := "/apis/"+m.APIVersion, strings.ToLower(m.Kind)+"s"
		if m.APIVersion == "v1" {
			prefix = "/api/v1"
		} else if resources[prefix] == nil {
			groups = append(groups, map[string]any{"name": manifest.Group(m.APIVersion), "versions": []any{map[string]string{"groupVersion": m.APIVersion, "version": filepath.Base(m.APIVersion)}}})
		}
		resources[prefix] = append(resources[prefix], map[string]any{"name": name, "kind": m.Kind, "namespaced": m.Namespace != ""})
		answers[prefix] = map[string]any{"groupVersion": m.APIVersion, "resources": resources[prefix]}
		for _, path := range []string{prefix + "/" + name, prefix + "/namespaces/" + m.Namespace + "/" + name} {
			lists[path] = append(lists[path], m)
		}
	}
	answers["/apis"] = map[string]any{"groups": groups}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("%s %s", r.Method, r.URL)
		}
		w.Header().Set("Content-Type", "application/json")
		if status := refuse(r.URL.Path); status != 0 {
			w.WriteHeader(status)
		} else if answer := answers[r.URL.Path]; answer != nil {
			_ = json.NewEncoder(w).Encode(answer)
		} else {
			_, _ = w.Write(listOf(lists[r.URL.Path]))
		}
	}))
	t.Cleanup(server.Close)
	return writeKubeconfig(t.TempDir(), server.URL)
}

func writeKubeconfig(dir, server string) string {
	name := filepath.Join(dir, "kubeconfig")
	text := "{apiVersion: v1, kind: Config, current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: '" + server + "'}}]}"
	return must(name, os.WriteFile(name, []byte(text), 0o600))
}

func read(t *testing.T, refusals map[string]int) (*Snapshot, error) {
	t.Helper()
	kubeconfig := serve(t, func(path string) int { return refusals[path] })
	return must(Connect(kubeconfig, "", t.TempDir())).Read(t.Context())
}

func TestAServerGivesTheSameFile(t *testing.T) {
	got := recordText(must(read(t, nil)))
	// Only discovery knows the controllers' own APIs, since the test cluster has no CRDs for them.
	got = strings.Join(slices.DeleteFunc(strings.SplitAfter(got, "\n"), func(line string) bool { return strings.Contains(line, ".io/v") && strings.HasSuffix(line, ": {}\n") }), "")
	if diff := cmp.Diff(string(must(os.ReadFile("testdata/import.yaml"))), got); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsForbiddenIsNamed(t *testing.T) {
	file := record(must(read(t, map[string]int{
		"/api/v1/secrets": http.StatusForbidden, "/api/v1/namespaces/flux-system/secrets": http.StatusForbidden,
		"/apis/apiextensions.k8s.io/v1/customresourcedefinitions": http.StatusForbidden,
	})))
	if !slices.Equal(file.Forbidden, []string{"CustomResourceDefinition", "Secret"}) || slices.Contains(file.Listed, "Secret") {
		t.Errorf("forbidden: %v, listed: %v", file.Forbidden, file.Listed)
	}
	if len(file.Argo.Clusters) != 1 || file.Secrets["flux-system/login"] != nil {
		t.Errorf("want only the Secrets of argocd, got %v", file.Secrets)
	}
	if !slices.Equal(file.APIs["example.com/v1"].Namespaced, []string{"Widget"}) || len(file.Schemas) > 0 {
		t.Errorf("want kinds without schemas, got %v and %v", file.APIs, file.Schemas)
	}
}

func TestAnyOtherFailureIsAnError(t *testing.T) {
	for want, refusals := range map[string]map[string]int{
		"refuses its credentials": {"/version": http.StatusUnauthorized},
		"listing secrets":         {"/api/v1/secrets": http.StatusInternalServerError},
		"argoproj.io/v1alpha1":    {"/apis/argoproj.io/v1alpha1": http.StatusServiceUnavailable},
	} {
		if _, err := read(t, refusals); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	must(read(t, map[string]int{"/apis/example.com/v1": http.StatusServiceUnavailable}))
}

// Connect contacts nothing, so these tests can't reach a cluster.
func TestWhichKubeconfig(t *testing.T) {
	repository, elsewhere := t.TempDir(), t.TempDir()
	inside, outside := writeKubeconfig(repository, "https://a.invalid"), writeKubeconfig(elsewhere, "https://a.invalid")
	link := filepath.Join(elsewhere, "link")
	if err := os.Symlink(inside, link); err != nil {
		t.Skip(err)
	}
	for _, c := range []struct{ variable, flag, context, want string }{
		{variable: outside},
		{variable: filepath.Join(elsewhere, "absent") + string(os.PathListSeparator) + outside},
		{variable: inside, flag: inside},
		{variable: inside, want: "lies in the repository"},
		{variable: outside + string(os.PathListSeparator) + link, want: "lies in the repository"},
		{variable: outside, context: "b", want: `no context "b"`},
		{variable: writeKubeconfig(t.TempDir(), ""), want: "server"},
		{variable: filepath.Join(elsewhere, "absent"), want: "found no kubeconfig"},
	} {
		t.Setenv("KUBECONFIG", c.variable)
		_, err := Connect(c.flag, c.context, repository)
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
