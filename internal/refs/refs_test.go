package refs

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// graphOf returns a graph in which one owner applies some YAML documents, into the namespace shop unless they name one.
// A HelmRelease or an Application among them is an owner whose chart was not downloaded.
func graphOf(t *testing.T, documents string) *repograph.Graph {
	t.Helper()
	manifests, err := manifest.Parse([]byte(documents))
	if err != nil {
		t.Fatal(err)
	}
	graph, root := &repograph.Graph{}, &repograph.Owner{ID: kustomization.Named("", "flux-system", "root")}
	root.Object = &repograph.Object{ID: root.ID, Manifest: &repograph.Manifest{JSON: []byte("{}")}, Owns: root}
	owners := []*repograph.Owner{root}
	for _, m := range manifest.RedactAll(manifests) {
		object := &repograph.Object{ID: manifest.GroupKind(m).Named("", m.Namespace, m.Name), Manifest: m, Owner: root}
		if namespaced, _ := graph.Namespaced(object.ID.GroupKind()); namespaced && m.Namespace == "" {
			object.ID.Namespace = "shop"
		}
		if kind := object.ID.GroupKind(); kind == repograph.HelmRelease || kind == application {
			object.Owns = &repograph.Owner{
				ID: object.ID, Object: object, Destination: repograph.Destination{Namespace: object.ID.Namespace},
				Gaps: []repograph.Gap{{Remote: &repograph.Remote{Kind: repograph.RemoteChart, Name: "chart"}}},
			}
			owners = append(owners, object.Owns)
		}
		root.Objects = append(root.Objects, object)
	}
	for _, owner := range owners {
		graph.Add(owner)
	}
	return graph
}

// parseID reads KIND[.GROUP]/[NAMESPACE/]NAME.
func parseID(text string) repograph.ID {
	parts := strings.Split(text, "/")
	id := kind(parts[0]).Named("", "", parts[len(parts)-1])
	if len(parts) == 3 {
		id.Namespace = parts[1]
	}
	return id
}

// testCase is one section of a file in testdata: YAML documents, whose comments say what is expected of them.
type testCase struct {
	name, documents string
	// expected has the comments of the form "# word: text", as word and text.
	expected [][2]string
}

var expectation = regexp.MustCompile(`(?m)^# ([a-z]+): (.*)$`)

func readCases(t *testing.T, dir string) []testCase {
	t.Helper()
	names, _ := filepath.Glob(filepath.Join("testdata", dir, "*.txtar"))
	var cases []testCase
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, section := range archive.Files {
			c := testCase{name: section.Name, documents: string(section.Data)}
			for _, found := range expectation.FindAllStringSubmatch(c.documents, -1) {
				c.expected = append(c.expected, [2]string{found[1], strings.TrimSpace(found[2])})
			}
			if len(c.expected) == 0 {
				t.Fatalf("%s: %q expects nothing", name, c.name)
			}
			cases = append(cases, c)
		}
	}
	return cases
}

// requireCaseForEach fails for each kind of a table that no case holds.
func requireCaseForEach[Entry any](t *testing.T, table map[repograph.GroupKind]Entry, cases []testCase) {
	t.Helper()
	tested := map[repograph.GroupKind]bool{}
	for _, c := range cases {
		for object := range graphOf(t, c.documents).Objects() {
			tested[object.ID.GroupKind()] = true
		}
	}
	for kind := range table {
		if !tested[kind] {
			t.Errorf("no case has a %s.%s", kind.Kind, kind.Group)
		}
	}
}
