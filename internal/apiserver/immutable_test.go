package apiserver

import (
	"cmp"
	"regexp"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// variable is how the tests write an unknown value.
var variable = regexp.MustCompile(`\$\{\w+\}`)

func object(t *testing.T, kind, body string) *repograph.Object {
	t.Helper()
	body = variable.ReplaceAllStringFunc(body, unknown.New)
	manifests, err := manifest.Parse([]byte("{kind: " + repograph.ParseGroupKind(kind).Kind + ", " + body + "}"))
	if err != nil {
		t.Fatal(err)
	}
	return &repograph.Object{ID: repograph.ParseGroupKind(kind).Named("", "", "x"), Manifest: manifest.RedactAll(manifests)[0]}
}

func TestImmutableChange(t *testing.T) {
	pod := func(spec string) string { return "spec: {template: {spec: {" + spec + "}}}" }
	container := func(fields string) string { return pod("containers: [{name: a, " + fields + "}]") }
	const job, claim, first = "Job.batch", "PersistentVolumeClaim", "spec.template.spec.containers[0]"
	for name, c := range map[string]struct{ kind, before, after, want string }{
		"image":                   {job, container("image: a:1"), container("image: a:2"), first + ".image"},
		"default pull policy":     {job, container("image: a:1"), container("image: a:1, imagePullPolicy: IfNotPresent"), ""},
		"pull policy of latest":   {job, container("image: host:5000/a"), container("image: host:5000/a, imagePullPolicy: IfNotPresent"), first + ".imagePullPolicy"},
		"pull policy, hidden tag": {job, container("image: 'a:${TAG}'"), container("image: 'a:${TAG}', imagePullPolicy: Always"), ""},
		"empty values":            {job, container("image: a"), container("image: a, resources: {}, env: [], tty: false, args: null"), ""},
		"false that is no default": {
			job, container("image: a"), container("image: a, securityContext: {privileged: false}"), first + ".securityContext.privileged",
		},
		"equal quantity":         {job, container("resources: {limits: {cpu: 0.5}}"), container("resources: {limits: {cpu: 500m}}"), ""},
		"new limit":              {job, container("image: a"), container("image: a, resources: {limits: {cpu: 1}}"), first + ".resources.limits.cpu"},
		"env is no quantity":     {job, container("env: [{name: A, value: 1Gi}]"), container("env: [{name: A, value: 1024Mi}]"), first + ".env[0].value"},
		"value becomes variable": {job, container("image: a:1"), container("image: 'a:${TAG}'"), ""},
		"variable renamed":       {job, container("image: '${A}/a:1'"), container("image: '${B}/a:1'"), ""},
		"edit beside variable":   {job, container("image: '${HOST}/a:1'"), container("image: '${HOST}/a:2'"), first + ".image"},
		"line with variable":     {job, container("args: ['a ${X}; c']"), container("args: ['a ${X}; b ${Y}; c']"), first + ".args[0]"},
		"shell variable":         {job, container("args: [$A]"), container("args: [$B]"), first + ".args[0]"},
		"old account field":      {job, pod("serviceAccount: a"), pod("serviceAccountName: a"), ""},
		"pod label":              {job, "spec: {}", "spec: {template: {metadata: {labels: {protocol: TCP}}}}", "spec.template.metadata.labels.protocol"},
		"suspended":              {job, "spec: {suspend: true}", pod("nodeSelector: {a: b}"), ""},
		"default completions":    {job, "spec: {}", "spec: {completions: 1, backoffLimit: 2}", ""},
		"completions":            {job, "spec: {}", "spec: {completions: 2}", "spec.completions"},
		"elastic": {
			job, "spec: {completionMode: Indexed, completions: 1, parallelism: 1}", "spec: {completionMode: Indexed, completions: 2, parallelism: 2}", "",
		},
		"class spelt out":     {claim, "spec: {}", "spec: {storageClassName: a}", ""},
		"class removed":       {claim, "spec: {storageClassName: a}", "spec: {}", "spec.storageClassName"},
		"grows":               {claim, "spec: {resources: {requests: {storage: 1Gi}}}", "spec: {resources: {requests: {storage: 2Gi}}}", ""},
		"shrinks":             {claim, "spec: {resources: {requests: {storage: 1Gi}}}", "spec: {resources: {requests: {storage: 1G}}}", requestedStorage},
		"source respelt":      {claim, "spec: {dataSource: {name: a}}", "spec: {dataSourceRef: {name: a}}", ""},
		"source added":        {claim, "spec: {}", "spec: {dataSourceRef: {name: a}}", "spec.dataSourceRef.name"},
		"volume source":       {"PersistentVolume", "spec: {nfs: {server: a}}", "spec: {nfs: {server: b}}", "spec.nfs.server"},
		"volume size":         {"PersistentVolume", "spec: {capacity: {storage: 1Gi}}", "spec: {capacity: {storage: 2Gi}}", ""},
		"address pinned":      {"Service", "spec: {}", "spec: {clusterIP: 10.0.0.1}", ""},
		"address changed":     {"Service", "spec: {clusterIP: 10.0.0.2}", "spec: {clusterIP: 10.0.0.1}", "spec.clusterIP"},
		"headless dropped":    {"Service", "spec: {clusterIP: None}", "spec: {}", ""},
		"from external name":  {"Service", "spec: {type: ExternalName}", "spec: {clusterIP: None}", ""},
		"balancer class":      {"Service", "spec: {type: LoadBalancer}", "spec: {type: LoadBalancer, loadBalancerClass: a}", "spec.loadBalancerClass"},
		"becomes balancer":    {"Service", "spec: {}", "spec: {type: LoadBalancer, loadBalancerClass: a}", ""},
		"frozen data":         {"ConfigMap", "immutable: true, data: {a.txt: b}", "immutable: true, data: {a.txt: c}", "data[a.txt]"},
		"frozen with an edit": {"ConfigMap", "data: {a: b}", "immutable: true, data: {a: c}", ""},
		"frozen secret":       {"Secret", "immutable: true, stringData: {a: b}", "immutable: true, stringData: {a: c}", "stringData"},
		"secret encoded":      {"Secret", "immutable: true, stringData: {a: b}", "immutable: true, data: {a: Yg==}", ""},
		"secret re-encrypted": {"Secret", "immutable: true, data: {a: '${A}'}", "immutable: true, data: {a: '${B}'}", ""},
		"secret type":         {"Secret", "data: {}", "type: kubernetes.io/tls", "type"},
		"claim template defaults": {
			"StatefulSet.apps", "spec: {volumeClaimTemplates: [{spec: {}}]}",
			"spec: {volumeClaimTemplates: [{apiVersion: v1, kind: PersistentVolumeClaim, spec: {volumeMode: Filesystem}}]}", "",
		},
		"another group": {"Job.example.com", container("image: a:1"), container("image: a:2"), ""},
	} {
		change := &repograph.Change{Base: &repograph.Graph{}, Head: &repograph.Graph{}}
		refusal := ImmutableChange(change, object(t, c.kind, c.before), object(t, c.kind, c.after))
		if got := cmp.Or(refusal, &Refusal{}).Field; string(got) != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestDifference(t *testing.T) {
	for _, c := range []struct{ kind, a, b, want string }{
		{"ConfigMap", "metadata: {namespace: a}", "data: {}", ""},
		{"ConfigMap", "data: {a: b}", "data: {a: c}", "data.a"},
		{"Namespace", "metadata: {labels: {app.kubernetes.io/name: a}}", "metadata: {labels: {app.kubernetes.io/name: b}}", ""},
		{"Namespace", "metadata: {labels: {team: a}}", "metadata: {}", "metadata.labels.team"},
		{"Secret", "stringData: {a: b}", "stringData: {a: c}", "data"},
		{"Secret", "data: {a: '${A}'}", "data: {a: '${B}'}", ""},
	} {
		if got := Difference(object(t, c.kind, c.a).Manifest, object(t, c.kind, c.b).Manifest); string(got) != c.want {
			t.Errorf("%s against %s: got %q, want %q", c.a, c.b, got, c.want)
		}
	}
}
