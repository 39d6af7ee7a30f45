package schema

import (
	"strings"
	"testing"
)

// Each kind starts from a valid object. A case replaces one piece of its text, and names the start of the one
// problem that this causes, or "" for none.
var builtInCases = []struct {
	valid string
	edits [][3]string
}{
	{
		document("apps/v1", "Deployment", `spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {
			metadata: {labels: {app: web}}, spec: {volumes: [{name: data, emptyDir: {}}], containers: [{name: main, image: web,
			env: [{name: A, value: a}], ports: [{containerPort: 80}], volumeMounts: [{name: data, mountPath: /data}],
			readinessProbe: {tcpSocket: {port: 80}}, resources: {requests: {cpu: 1}, limits: {cpu: 2}}}]}}}`),
		[][3]string{
			{"replicas: 1", "replica: 1", "spec.replica is not a known field; did you mean replicas?"},
			{"replicas: 1", "hostNetwork: true", "spec.hostNetwork is not a known field; check its indentation: it belongs at spec.template.spec.hostNetwork"},
			{"replicas: 1", "replicas: '1'", "spec.replicas must be a whole number, not a string"},
			{"replicas: 1", "replicas: -1", "spec.replicas must be at least 0"},
			{"replicas: 1", "replicas: 3000000000", "spec.replicas must be a number that fits in 32 bits"},
			{"replicas: 1", "replicas: null", ""},
			{"replicas: 1", "replicas: 'NOT_IN_GIT'", ""},
			{"replicas: 1", "strategy: {type: Recreate, rollingUpdate: {}}", "spec.strategy.rollingUpdate can't be set"},
			{"{labels: {app: web}}", "{labels: {app: api}}", "spec.selector does not match"},
			{"{labels: {app: web}}", "{labels: {app: 'NOT_IN_GIT'}}", ""},
			{"image: web,", "", "CONTAINER.image is required"},
			{"value: a", "value: 1", "CONTAINER.env[0].value must be a string, not a whole number; put the value in quotes"},
			{"value: a}", "value: a}, {name: A}", "CONTAINER.env[1] repeats name A"},
			{"value: a", "value: a, valueFrom: {secretKeyRef: {name: a, key: b}}", "CONTAINER.env[0].valueFrom can't be set"},
			{"containerPort: 80}", "containerPort: 80}, {containerPort: 80, protocol: TCP}", "CONTAINER.ports[1] repeats"},
			{"containerPort: 80}", "containerPort: 80}, {containerPort: 80, protocol: UDP}", ""},
			{"name: data, mountPath", "name: date, mountPath", `CONTAINER.volumeMounts[0].name names the volume "date"`},
			{"name: data, emptyDir", "name: 'NOT_IN_GIT', emptyDir", ""},
			{"emptyDir: {}", "emptyDir: {}, configMap: {name: a}", "spec.template.spec.volumes[0].configMap can't be set together"},
			{"tcpSocket: {port: 80}", "periodSeconds: 5", "CONTAINER.readinessProbe needs a handler"},
			{"cpu: 1", "cpu: 3", "CONTAINER.resources.requests.cpu is 3, which is above its limit of 2"},
			{"cpu: 1", "cpu: one", "CONTAINER.resources.requests.cpu must be a quantity"},
			{"cpu: 2", "cpu: 'NOT_IN_GIT'", ""},
		},
	},
	{
		document("batch/v1", "CronJob", `spec: {schedule: "0 3 * * *", jobTemplate: {spec: {template: {spec: {
			restartPolicy: Never, containers: [{name: main, image: web}]}}}}}`),
		[][3]string{
			{"0 3", "0 0 3", "spec.schedule is not a schedule"},
			{"0 3", "CRON_TZ=UTC 0 3", "spec.schedule can't hold a time zone"},
			{"0 3", "NOT_IN_GIT", ""},
			{"restartPolicy: Never,", "", "spec.jobTemplate.spec.template.spec.restartPolicy must be Never or OnFailure"},
			{"{name: web}", "{name: " + strings.Repeat("a", 53) + "}", "metadata.name has 53 characters"},
		},
	},
	{
		document("v1", "Service", "spec: {type: ClusterIP, ports: [{port: 80}]}"),
		[][3]string{
			{"{name: web}", "{name: web.shop}", `metadata.name can't be "web.shop"`},
			{"{name: web}", "{name: web, labels: {example.com/a: b c}}", `metadata.labels[example.com/a] can't be "b c"`},
			{"ClusterIP", "ClusterIp", `spec.type can't be "ClusterIp"; did you mean ClusterIP?`},
			{"{port: 80}", "{port: 80, name: a}, {port: 81}", "spec.ports[1].name is required"},
			{"port: 80", "port: 80, nodePort: 30080", "spec.ports[0].nodePort can't be set"},
			{"ClusterIP, ports: [{port: 80", "'NOT_IN_GIT', ports: [{nodePort: 30080, port: 80", ""},
			{"ports: [{port: 80}]", "clusterIP: None", ""},
		},
	},
	{
		document("networking.k8s.io/v1", "Ingress", `spec: {rules: [{host: a.example.com, http: {paths: [
			{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}`),
		[][3]string{
			{"a.example.com", "'https://a.example.com'", "spec.rules[0].host can't be"},
			{"a.example.com", "'*.example.com'", ""},
			{"pathType: Prefix,", "", "spec.rules[0].http.paths[0].pathType is required"},
		},
	},
	{
		document("networking.k8s.io/v1", "NetworkPolicy", "spec: {podSelector: {}, egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8}}]}]}"),
		[][3]string{{"/8", "", "spec.egress[0].to[0].ipBlock.cidr must be a range"}},
	},
	{
		document("v1", "PersistentVolumeClaim", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"),
		[][3]string{
			{"ReadWriteOnce", "", "spec.accessModes is required"},
			{"storage: 1Gi", "", "spec.resources.requests.storage is required"},
			{"1Gi", "'NOT_IN_GIT'", ""},
		},
	},
	{
		document("v1", "Secret", "type: kubernetes.io/tls, stringData: {tls.crt: a, tls.key: b}"),
		[][3]string{{", tls.key: b", "", "data[tls.key] is required"}, {"tls.key", "'NOT_IN_GIT'", ""}},
	},
	{
		document("v1", "ConfigMap", "data: {a: b}"),
		[][3]string{{"{a: b}", "{a/b: c}", `data[a/b] can't be "a/b"`}},
	},
	{
		document("rbac.authorization.k8s.io/v1", "ClusterRoleBinding",
			"roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: ServiceAccount, name: web, namespace: shop}]"),
		[][3]string{
			{"{name: web}", "{name: 'system:Web'}", ""},
			{"kind: ClusterRole,", "kind: Role,", `roleRef.kind can't be "Role"`},
			{", namespace: shop", "", "subjects[0].namespace is required"},
		},
	},
	{
		`{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {
			pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn-version: v1.30}}}`,
		[][3]string{
			{"baseline", "priviledged", `metadata.labels[pod-security.kubernetes.io/enforce] can't be "priviledged"; did you mean privileged?`},
			{"enforce: baseline", "audit: ''", `metadata.labels[pod-security.kubernetes.io/audit] can't be ""`},
			{"baseline", "'NOT_IN_GIT'", ""},
			{"v1.30", "'1.30'", "metadata.labels[pod-security.kubernetes.io/warn-version] must be latest or a version"},
			{"v1.30", "latest", ""},
			{"v1.30", "'NOT_IN_GIT'", ""},
		},
	},
}

func TestBuiltInKinds(t *testing.T) {
	for _, kind := range builtInCases {
		expect(t, kind.valid, problemsOf(t, kind.valid), "")
		for _, edit := range kind.edits {
			from, to, want := edit[0], edit[1], strings.Replace(edit[2], "CONTAINER", "spec.template.spec.containers[0]", 1)
			if strings.Count(kind.valid, from) != 1 {
				t.Fatalf("%q must occur once in %s", from, kind.valid)
			}
			got := problemsOf(t, strings.Replace(kind.valid, from, to, 1))
			if len(got) == 1 && want != "" && strings.HasPrefix(got[0], want) {
				continue
			}
			expect(t, from+" to "+to, got, want)
		}
	}
}
