package refs

import "testing"

func TestAServiceAndItsPods(t *testing.T) {
	graph := graphOf(t, `
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: http}, {port: 9090}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    metadata: {labels: {app: web, tier: front}}
    spec: {containers: [{name: main, image: "web:81", args: ["--metrics=:9090"], ports: [{name: http, containerPort: 8080}]}]}
---
{apiVersion: v1, kind: Pod, metadata: {name: other-labels, labels: {app: api}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: elsewhere, namespace: blog, labels: {app: web}}}
`)
	index, service := NewIndex(graph), graph.Object(parseID("Service/shop/web"))
	selected := index.Selected(service)
	if len(selected) != 1 || selected[0].Of.ID.Kind != "Deployment" {
		t.Fatalf("it selects %v", selected)
	}
	pods := selected[0]
	if !pods.Declares("http") || !pods.Declares("8080") || pods.Declares("9090") {
		t.Errorf("they declare %v and %v", pods.Names, pods.Numbers)
	}
	if !pods.Mentions("9090") || pods.Mentions("909") || pods.Mentions("81") {
		t.Error("an argument mentions a port, and a part of a number or an image's tag does not")
	}
	want := []TargetPort{
		{Port: "http", Named: true, At: service.At("spec.ports[0].targetPort")}, {Port: "9090", At: service.At("spec.ports[1].port")},
	}
	if got := index.TargetPorts(service); len(got) != 2 || got[0] != want[0] || got[1] != want[1] {
		t.Errorf("its target ports are %v", got)
	}
	if got := index.Images(pods.Of); len(got) != 1 || got[0].At.Field != "spec.template.spec.containers[0].image" {
		t.Errorf("its images are %v", got)
	}
}
