package refs

import "testing"

func TestVariableInjector(t *testing.T) {
	const webhook, kyverno = "admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration", "kyverno.io/v1, kind: ClusterPolicy"
	for _, c := range []struct {
		kind, body string
		want       bool
	}{
		{webhook, "webhooks: [{rules: [{apiGroups: [kustomize.toolkit.fluxcd.io]}]}]", true},
		{webhook, "webhooks: [{rules: [{apiGroups: [apps]}]}]", false},
		{kyverno, "spec: {rules: [{mutate: {patchStrategicMerge: {spec: {postBuild: {substitute: {A: b}}}}}}]}", true},
		{kyverno, "spec: {rules: [{validate: {pattern: {spec: {postBuild: {substitute: {A: b}}}}}}]}", false},
		{"mutations.gatekeeper.sh/v1, kind: Assign", "spec: {location: spec.postBuild.substitute.A}", true},
		{"mutations.gatekeeper.sh/v1, kind: Assign", "spec: {location: spec.interval}", false},
		{"admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicy", "spec: {mutations: [{jsonPatch: {expression: /spec/postBuild}}]}", true},
	} {
		graph := graphOf(t, "{apiVersion: "+c.kind+", metadata: {name: a}, "+c.body+"}")
		if injector := NewIndex(graph).VariableInjector(""); (injector != nil) != c.want {
			t.Errorf("%s, %s: got %v", c.kind, c.body, injector)
		}
	}
}
