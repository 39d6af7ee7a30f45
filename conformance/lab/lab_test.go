package lab

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/conformance/outcome"
)

// parse returns an object as the API server's client decodes it, with whole numbers as int64.
func parse(t *testing.T, text string) object {
	t.Helper()
	o := object{&unstructured.Unstructured{}}
	data, err := yaml.YAMLToJSON([]byte("{apiVersion: v1, " + text + "}"))
	if err != nil || o.UnmarshalJSON(data) != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return o
}

func TestStatusOfArgoCD(t *testing.T) {
	const app, synced = "kind: Application, ", "sync: {status: Synced}"
	const behind = "sync: {status: OutOfSync}, resources: [{status: OutOfSync}]"
	const running = "operationState: {phase: Running, message: Waiting for x}"
	const failed = "operationState: {phase: Failed, message: refused, operation: {initiatedBy: {automated: true}}}"
	for _, test := range []struct {
		object        string
		activity      activity
		failure, hang string
	}{
		{app + "status: {" + synced + "}", idle, "", ""},
		{app + "status: {}", busy, "", ""},
		{app + "metadata: {annotations: {argocd.argoproj.io/refresh: normal}}, status: {" + synced + "}", busy, "", ""},
		{app + `metadata: {annotations: {argocd.argoproj.io/skip-reconcile: "true"}}, status: {}`, idle, "", ""},
		{app + "operation: {}, status: {" + behind + "}", busy, "", ""},
		{app + "operation: {}, status: {" + behind + ", operationState: {phase: Running, finishedAt: now}}", waiting, "", ""},
		{app + "operation: {}, status: {" + behind + ", " + running + "}", waiting, "", "syncing: Waiting for x"},
		{app + "status: {" + synced + ", " + running + "}", idle, "", ""},
		{app + "spec: {syncPolicy: {automated: {selfHeal: true}}}, status: {" + behind + "}", waiting, "", ""},
		{app + "status: {" + behind + ", " + failed + "}", idle, "refused", ""},
		{app + "status: {" + synced + ", " + failed + "}", idle, "", ""},
		{app + "status: {" + synced + ", conditions: [{type: ComparisonError, message: no path}]}", idle, "no path", ""},
		{app + "status: {" + synced + ", conditions: [{type: SharedResourceWarning, message: shared}]}", idle, "", ""},
		{"kind: ApplicationSet", busy, "", ""},
		{`kind: ApplicationSet, status: {conditions: [{type: ErrorOccurred, status: "True", message: bad}]}`, idle, "bad", ""},
	} {
		got := argoCD{}.read(&Trial{view: newView()}, parse(t, test.object))
		if got.activity != test.activity || got.failure != test.failure || got.hang != test.hang {
			t.Errorf("%s: got %+v", test.object, got)
		}
	}
}

func TestStatusOfFlux(t *testing.T) {
	const ready = `conditions: [{type: Ready, status: "True", observedGeneration: 1}]`
	const failing = `conditions: [{type: Ready, status: "False", message: no path, observedGeneration: 1}]`
	const asked = "metadata: {generation: 1, annotations: {reconcile.fluxcd.io/requestedAt: a}}"
	for _, test := range []struct {
		object   string
		activity activity
		failure  string
	}{
		{"metadata: {generation: 1}", busy, ""},
		{"metadata: {generation: 1}, status: {" + ready + "}", idle, ""},
		{"metadata: {generation: 2}, status: {" + ready + "}", busy, ""},
		{asked + ", status: {" + failing + "}", busy, "no path"},
		{asked + ", status: {lastHandledReconcileAt: a, " + failing + "}", idle, "no path"},
		{asked + ", spec: {suspend: true}, status: {" + failing + "}", idle, ""},
	} {
		got := flux{}.read(&Trial{view: newView()}, parse(t, "kind: Kustomization, "+test.object))
		if got.activity != test.activity || got.failure != test.failure {
			t.Errorf("%s: got %+v", test.object, got)
		}
	}
}

func TestALateAnswerDoesNotUndoNews(t *testing.T) {
	v := newView()
	at := func(uid, version string) object {
		return parse(t, "kind: Secret, metadata: {name: a, uid: "+uid+", resourceVersion: '"+version+"'}")
	}
	v.see(at("old", "10"), false)
	v.see(at("old", "9"), false)
	if o, _ := v.get("Secret//a"); o.version() != 10 {
		t.Errorf("got version %d", o.version())
	}
	v.see(at("old", "11"), true)
	v.see(at("old", "10"), false)
	if len(v.list()) != 0 {
		t.Error("a deleted object came back")
	}
	v.see(at("new", "12"), false)
	v.see(at("old", "11"), true)
	if len(v.list()) != 1 {
		t.Error("the deletion of its predecessor took an object")
	}
}

func TestDepth(t *testing.T) {
	v := newView()
	for want, text := range []string{
		"kind: Application, metadata: {name: root, annotations: {argocd.argoproj.io/tracking-id: 'root:x'}}",
		"kind: ApplicationSet, metadata: {name: set, annotations: {argocd.argoproj.io/tracking-id: 'root:x'}}",
		"kind: Application, metadata: {name: shop, ownerReferences: [{kind: ApplicationSet, name: set}]}",
	} {
		o := parse(t, text)
		v.see(o, false)
		if got := depth(v, o); got != want {
			t.Errorf("%s: got %d, want %d", o.id(), got, want)
		}
	}
}

func TestDifference(t *testing.T) {
	applies := status{applies: []outcome.ID{"kept"}}
	before := snapshot{"kept": {uid: "1"}, "changed": {uid: "2"}, "gone": {uid: "3", status: status{failure: "old"}}, "again": {uid: "4"}}
	after := snapshot{
		"kept": {uid: "1"}, "changed": {uid: "2", content: "new", status: applies}, "again": {uid: "5", status: applies},
		"new": {uid: "6", status: status{failure: "at http://127.0.0.1:80/ (retried 2 times).", generatedBy: "set"}},
	}
	want := outcome.Outcome{
		Kept: []outcome.ID{"kept"}, Changed: []outcome.ID{"changed"}, Created: []outcome.ID{"new"}, Deleted: []outcome.ID{"gone"},
		Recreated: []outcome.ID{"again"}, TroubledBefore: []outcome.ID{"gone"}, Shared: []outcome.ID{"kept"},
		Troubles: []outcome.Trouble{{Object: "new", Message: "at http:///", Involves: []outcome.ID{"set"}}},
	}
	if diff := cmp.Diff(want, difference(before, after)); diff != "" {
		t.Error(diff)
	}
}

func TestSuffixGoesOnWholeNamesOnly(t *testing.T) {
	trial := &Trial{names: namesPattern([]string{"shop", "flux-system"}), suffix: "q0007"}
	const text = "apps/shop/shop-data workshop flux-system"
	got := trial.addSuffix(text)
	if got != "apps/shopq0007/shopq0007-data workshop flux-systemq0007" || trial.dropSuffix(got) != text {
		t.Error(got)
	}
}

func TestSpellings(t *testing.T) {
	got := spellings("git@example.com:a/b.git").ReplaceAllString(
		"https://example.com/a/b ssh://git@example.com/a/b.git git@example.com:a/b.git https://example.com/a/bc", "LAB")
	if got != "LAB LAB LAB https://example.com/a/bc" {
		t.Error(got)
	}
}

func TestOnlyPatchParameters(t *testing.T) {
	got, err := onlyPatchParameters(strings.NewReader(`{"openapi": "3", "components": {}, "paths": {"/a": {"get": {}, "patch":
		{"x-kubernetes-group-version-kind": {"kind":"A"}, "parameters": [{"name": "fieldValidation", "in": "query", "description": "x"}]}}}}`))
	want := `{"openapi":"3","paths":{"/a":{"patch":{"x-kubernetes-group-version-kind":{"kind":"A"},` +
		`"parameters":[{"name":"fieldValidation","in":"query"}]}}}}`
	if string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}
