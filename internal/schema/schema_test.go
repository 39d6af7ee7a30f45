package schema

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// notInGit is a value that only the cluster knows.
var notInGit = unknown.New("VALUE")

// graphOf returns a graph in which one owner applies some documents, and the last of them.
// In the documents, NOT_IN_GIT stands for such a value.
func graphOf(tb testing.TB, documents ...string) (*repograph.Graph, *repograph.Object) {
	tb.Helper()
	text := strings.ReplaceAll(strings.Join(documents, "\n---\n"), "NOT_IN_GIT", notInGit)
	manifests, err := manifest.Parse([]byte(text))
	if err != nil {
		tb.Fatal(err)
	}
	graph, owner := &repograph.Graph{}, &repograph.Owner{}
	for _, m := range manifest.RedactAll(manifests) {
		id := manifest.GroupKind(m).Named("", m.Namespace, m.Name)
		handling := repograph.Handling{Apply: repograph.ServerSideApply}
		owner.Objects = append(owner.Objects, &repograph.Object{ID: id, Manifest: m, Owner: owner, Handling: handling})
	}
	graph.Add(owner)
	return graph, owner.Objects[len(owner.Objects)-1]
}

// problemsOf checks the last document, and returns each problem as MESSAGE or MESSAGE; HINT.
func problemsOf(t *testing.T, documents ...string) []string {
	t.Helper()
	graph, object := graphOf(t, documents...)
	return problemsIn(t, graph, object)
}

func problemsIn(t *testing.T, graph *repograph.Graph, object *repograph.Object) []string {
	t.Helper()
	_, problems := NewSet(graph).Check(object)
	var texts []string
	for _, p := range problems {
		if !strings.HasPrefix(p.Message, subject(p.Field)+" ") {
			t.Errorf("the problem %q is at %s", p.Message, p.Field)
		}
		texts = append(texts, strings.TrimSuffix(p.Message+"; "+p.Hint, "; "))
	}
	return texts
}

// expect compares problems with the one text, or the several lines, that a case wants.
func expect(t *testing.T, name string, got []string, want string) {
	t.Helper()
	if diff := cmp.Diff(want, strings.Join(got, "\n")); diff != "" {
		t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

func document(apiVersion, kind, body string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: web}, %s}", apiVersion, kind, body)
}

func TestSecretValuesAreNeverQuoted(t *testing.T) {
	for _, body := range []string{
		"data: {password: hunter2!}", "stringData: {password: 20260131}", "stringData: [hunter2]",
		"stringdata: {password: hunter2}", "immutable: hunter2", "password: hunter2",
	} {
		graph, secret := graphOf(t, document("v1", "Secret", body))
		_, problems := NewSet(graph).Check(secret)
		if text := fmt.Sprint(problems); len(problems) == 0 || strings.Contains(text, "hunter2") || strings.Contains(text, "20260131") {
			t.Errorf("%s: got %s", body, text)
		}
	}
}

func TestProblemsAreBounded(t *testing.T) {
	ports := strings.Repeat("{port: a},", 3*maxProblems)
	if got := problemsOf(t, document("v1", "Service", "spec: {ports: ["+ports+"]}")); len(got) != maxProblems {
		t.Errorf("got %d problems, want %d", len(got), maxProblems)
	}
}
