package refs

import (
	"strings"
	"testing"
)

// Git does not say what these operators create, so the most that is known is who may create an object.
func TestOperatorsThatTheTablesLack(t *testing.T) {
	const (
		queue     = "{apiVersion: example.com/v1, kind: Queue, metadata: {name: orders}"
		composite = `{apiVersion: apiextensions.crossplane.io/v1, kind: CompositeResourceDefinition, metadata: {name: q}, spec: {group: example.com}}`
		role      = "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: setup}, rules: [{resources: [secrets], verbs: "
	)
	for name, c := range map[string]struct{ documents, secret, maker string }{
		"named after the object":    {queue + "}", "shop/orders-login", "Queue, by name"},
		"named after its kind":      {queue + "}", "shop/queue-login", "Queue, by name"},
		"named in its spec":         {queue + ", spec: {output: login}}", "shop/login", "Queue, by name"},
		"only read by it":           {queue + ", spec: {existingSecret: login}}", "shop/login", ""},
		"unrelated":                 {queue + "}", "shop/login", ""},
		"in another namespace":      {queue + "}", "blog/orders-login", ""},
		"a kind that makes nothing": {"{apiVersion: monitoring.coreos.com/v1, kind: PodMonitor, metadata: {name: orders}}", "shop/orders-login", ""},
		"kro composes anything":     {"{apiVersion: kro.run/v1alpha1, kind: WebApp, metadata: {name: web}}", "shop/login", "WebApp"},
		"kro, in another namespace": {"{apiVersion: kro.run/v1alpha1, kind: WebApp, metadata: {name: web}}", "blog/login", ""},
		"Crossplane does too":       {composite + "\n---\n" + queue + "}", "shop/login", "Queue"},
		"a Role may create it":      {role + "[create]}]}", "shop/login", "Role"},
		"a Role may only read it":   {role + "[get]}]}", "shop/login", ""},
	} {
		var got []string
		for _, maker := range NewIndex(graphOf(t, c.documents)).UnseenMakers(parseID("Secret/" + c.secret)) {
			got = append(got, maker.By.ID.Kind+map[bool]string{true: ", by name"}[maker.Named])
		}
		if strings.Join(got, " and ") != c.maker {
			t.Errorf("%s: got %q, want %q", name, got, c.maker)
		}
	}
}
