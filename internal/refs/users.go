package refs

import (
	"github.com/gitopsvet/gitopsvet/repograph"
)

// user describes where the objects of one kind name others.
type user struct {
	// pod is the path of its pod template.
	pod        repograph.Path
	references []reference
	// hosts are the paths below which a string may hold the DNS name of a Service.
	hosts []repograph.Path
}

// reference is a field that names an object. It is a string, or a mapping with a name and perhaps a
// kind, a namespace and the flag optional.
type reference struct {
	path repograph.Path
	// to holds the kinds that the mapping can choose among, the default first.
	to kinds
	// name is the mapping's key for the name, if that is not "name".
	name string
	// parts are the mapping's paths to keys, ports or listeners of the target.
	parts []repograph.Path
	need  Need
}

var (
	oneKey      = []repograph.Path{"key"}
	listedKeys  = []repograph.Path{"items[].key"}
	onePort     = []repograph.Path{"port"}
	ingressPort = []repograph.Path{"port.number", "port.name"}
)

// podReferences start at a pod's spec.
var podReferences = []reference{
	{path: "serviceAccountName", to: kinds{ServiceAccount}},
	{path: "priorityClassName", to: kinds{priorityClass}},
	{path: "runtimeClassName", to: kinds{runtimeClass}},
	{path: "imagePullSecrets[]", to: kinds{secret}, need: Expected},
	{path: "volumes[].persistentVolumeClaim", to: kinds{claim}, name: "claimName"},
	{path: "volumes[].secret", to: kinds{secret}, name: "secretName", parts: listedKeys},
	{path: "volumes[].configMap", to: kinds{configMap}, parts: listedKeys},
	{path: "volumes[].projected.sources[].secret", to: kinds{secret}, parts: listedKeys},
	{path: "volumes[].projected.sources[].configMap", to: kinds{configMap}, parts: listedKeys},
	{path: "volumes[].csi.nodePublishSecretRef", to: kinds{secret}},
	{path: "volumes[].csi.volumeAttributes.secretProviderClass", to: kinds{secretProviderClass}},
}

// containerReferences start at a container.
var containerReferences = []reference{
	{path: "envFrom[].secretRef", to: kinds{secret}},
	{path: "envFrom[].configMapRef", to: kinds{configMap}},
	{path: "env[].valueFrom.secretKeyRef", to: kinds{secret}, parts: oneKey},
	{path: "env[].valueFrom.configMapKeyRef", to: kinds{configMap}, parts: oneKey},
}

var (
	secretProviderClass = kind("SecretProviderClass.secrets-store.csi.x-k8s.io")

	workload = user{pod: "spec.template"}
	route    = user{references: []reference{
		{path: "spec.parentRefs[]", to: kinds{Gateway}, parts: []repograph.Path{"sectionName"}},
		{path: "spec.rules[].backendRefs[]", to: kinds{Service}, parts: onePort},
	}}
	// A binding to an account that is gone does no harm of itself.
	binding = user{references: []reference{
		{path: "roleRef", to: kinds{role, clusterRole}},
		{path: "subjects[]", to: kinds{ServiceAccount}, need: Expected},
	}}
	webhooks = user{references: []reference{
		{path: "webhooks[].clientConfig.service", to: kinds{Service}, parts: onePort},
	}}
	fluxSource = user{references: []reference{
		{path: "spec.secretRef", to: kinds{secret}},
		{path: "spec.certSecretRef", to: kinds{secret}},
		{path: "spec.verify.secretRef", to: kinds{secret}},
	}}
	fluxOwnerReferences = []reference{
		{path: "spec.kubeConfig.secretRef", to: kinds{secret}, parts: oneKey},
	}
	stores = kinds{secretStore, clusterSecretStore}
)

// users is the table of what each kind uses. A custom kind that it lacks is searched for the usual keys.
var users = map[repograph.GroupKind]user{
	deployment:                  workload,
	statefulSet:                 {pod: "spec.template", references: []reference{claimClass("spec.volumeClaimTemplates[]")}},
	kind("DaemonSet.apps"):      workload,
	kind("ReplicaSet.apps"):     workload,
	kind("Rollout.argoproj.io"): workload,
	repograph.Job:               workload,
	kind("CronJob.batch"):       {pod: "spec.jobTemplate.spec.template"},
	pod:                         {},

	configMap:      {hosts: []repograph.Path{"data"}},
	Service:        {hosts: []repograph.Path{"spec.externalName"}},
	ServiceAccount: {references: []reference{{path: "imagePullSecrets[]", to: kinds{secret}, need: Expected}}},
	claim: {references: []reference{
		claimClass(""),
		{path: "spec.volumeName", to: kinds{PersistentVolume}},
	}},
	kind("RoleBinding.rbac.authorization.k8s.io"):                       binding,
	kind("ClusterRoleBinding.rbac.authorization.k8s.io"):                binding,
	kind("MutatingWebhookConfiguration.admissionregistration.k8s.io"):   webhooks,
	kind("ValidatingWebhookConfiguration.admissionregistration.k8s.io"): webhooks,

	// An ingress controller serves its default certificate in place of a missing one.
	ingress: {references: []reference{
		{path: "spec.rules[].http.paths[].backend.service", to: kinds{Service}, parts: ingressPort},
		{path: "spec.defaultBackend.service", to: kinds{Service}, parts: ingressPort},
		{path: "spec.tls[].secretName", to: kinds{secret}, need: Expected},
		{path: "spec.ingressClassName", to: kinds{ingressClass}, need: Expected},
	}},
	Gateway: {references: []reference{
		{path: "spec.listeners[].tls.certificateRefs[]", to: kinds{secret}},
		{path: "spec.gatewayClassName", to: kinds{gatewayClass}},
	}},
	kind("HTTPRoute.gateway.networking.k8s.io"): route,
	kind("GRPCRoute.gateway.networking.k8s.io"): route,
	kind("TLSRoute.gateway.networking.k8s.io"):  route,
	kind("TCPRoute.gateway.networking.k8s.io"):  route,
	kind("UDPRoute.gateway.networking.k8s.io"):  route,
	kind("IngressRoute.traefik.io"): {references: []reference{
		{path: "spec.routes[].services[]", to: kinds{Service}, parts: onePort},
		{path: "spec.routes[].middlewares[]", to: kinds{middleware}},
		{path: "spec.tls.secretName", to: kinds{secret}, need: Expected},
	}},
	kind("Route.route.openshift.io"): {references: []reference{{path: "spec.to", to: kinds{Service}}}},

	externalSecret: {hosts: []repograph.Path{"spec.target.template.data"}, references: []reference{
		{path: "spec.secretStoreRef", to: stores},
		{path: "spec.data[].sourceRef.storeRef", to: stores},
		{path: "spec.dataFrom[].sourceRef.storeRef", to: stores},
		{path: "spec.target.template.templateFrom[].configMap", to: kinds{configMap}, parts: listedKeys},
	}},
	clusterExternalSecret: {references: []reference{{path: "spec.externalSecretSpec.secretStoreRef", to: stores}}},
	certificate:           {references: []reference{{path: "spec.issuerRef", to: kinds{issuer, clusterIssuer}}}},

	kind("ScheduledBackup.postgresql.cnpg.io"): {references: []reference{ofPostgres}},
	kind("Database.postgresql.cnpg.io"):        {references: []reference{ofPostgres}},
	kind("Pooler.postgresql.cnpg.io"):          {references: []reference{ofPostgres}},
	kind("ReplicationSource.volsync.backube"): {references: []reference{
		{path: "spec.sourcePVC", to: kinds{claim}, need: Expected},
		{path: "spec.restic.repository", to: kinds{secret}},
		{path: "spec.kopia.repository", to: kinds{secret}},
	}},

	repograph.HelmRelease: {references: fluxOwnerReferences},
	kustomization:         {references: fluxOwnerReferences},
	kind("GitRepository.source.toolkit.fluxcd.io"):  fluxSource,
	kind("OCIRepository.source.toolkit.fluxcd.io"):  fluxSource,
	kind("HelmRepository.source.toolkit.fluxcd.io"): fluxSource,
	kind("Bucket.source.toolkit.fluxcd.io"):         fluxSource,
	kind("Provider.notification.toolkit.fluxcd.io"): {references: fluxSource.references, hosts: []repograph.Path{"spec.address"}},
	kind("Receiver.notification.toolkit.fluxcd.io"): fluxSource,
}

var (
	pod        = kind("Pod")
	ofPostgres = reference{path: "spec.cluster", to: kinds{postgresCluster}}
)

// claimClass is only Expected, since a PersistentVolumeClaim that is bound needs its class no more.
func claimClass(holder repograph.Path) reference {
	return reference{path: holder.Key("spec", "storageClassName"), to: kinds{storageClass}, need: Expected}
}
