package schema

import (
	"fmt"
	"slices"
	"testing"
)

func TestUnserved(t *testing.T) {
	for _, c := range []struct{ kubernetes, apiVersion, kind, want string }{
		{"", "apps/v1", "Deployment", ""},
		{"", "apiregistration.k8s.io/v1", "APIService", ""},
		{"", "other.example.com/v1", "Thing", ""},
		{"", "example.com/v1", "Queue", ""},
		{"", "example.com/v2", "Queue", "certain: the cluster's CRD does not serve example.com/v2; use example.com/v1"},
		{"", "example.com/v1", "queue", "certain: example.com/v1 has no kind queue; did you mean Queue?"},
		{"", "v1", "Deployment", "certain: v1 has no kind Deployment; did you mean apps/v1?"},
		{"", "apps/v1", "Gadget", "possible: apps/v1 has no kind Gadget; check its kind and apiVersion"},
		{"1.24", "batch/v1beta1", "CronJob", ""},
		{"1.25", "batch/v1beta1", "CronJob", "certain: Kubernetes has not served batch/v1beta1 since 1.25; use batch/v1, and check the fields that differ there"},
		{"1.30", "policy/v1beta1", "PodSecurityPolicy", "certain: Kubernetes has not served policy/v1beta1 since 1.25; remove it: nothing takes its place"},
	} {
		graph, object := graphOf(t, crd(sized), document(c.apiVersion, c.kind, ""))
		graph.KubernetesVersion = c.kubernetes
		var got []string
		if u := NewSet(graph).Unserved(object, nil); u != nil {
			got = append(got, fmt.Sprintf("%s: %s; %s", map[bool]string{true: "certain", false: "possible"}[u.IsCertain], u.Message, u.Hint))
		}
		expect(t, c.apiVersion+" "+c.kind, got, c.want)
	}
}

func TestServedAPIs(t *testing.T) {
	for _, c := range []struct {
		version, api string
		want         bool
	}{
		{"v1.36.0", "apiregistration.k8s.io/v1", true},
		{"v1.36.0", "apiextensions.k8s.io/v1/CustomResourceDefinition", true},
		{"v1.36.0", "autoscaling/v2/HorizontalPodAutoscaler", true},
		{"v1.36.0", "policy/v1beta1", false},
		{"v1.36.0", "v1/PodList", false},
		{"v1.33.5", "resource.k8s.io/v1", false},
		{"v1.34.0-eks-1", "resource.k8s.io/v1", true},
	} {
		if got := slices.Contains(ServedAPIs(c.version), c.api); got != c.want {
			t.Errorf("%s serves %s: got %v", c.version, c.api, got)
		}
	}
}
