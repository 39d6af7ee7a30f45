package refs

import (
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/repograph"
)

var kind = repograph.ParseGroupKind

// Kinds that the rules treat apart.
var (
	Service          = kind("Service")
	ServiceAccount   = kind("ServiceAccount")
	PersistentVolume = kind("PersistentVolume")
	Gateway          = kind("Gateway.gateway.networking.k8s.io")
)

var (
	secret    = repograph.Secret
	configMap = repograph.ConfigMap
	claim     = repograph.Claim

	deployment    = kind("Deployment.apps")
	statefulSet   = kind("StatefulSet.apps")
	ingress       = kind("Ingress.networking.k8s.io")
	role          = kind("Role.rbac.authorization.k8s.io")
	clusterRole   = kind("ClusterRole.rbac.authorization.k8s.io")
	storageClass  = kind("StorageClass.storage.k8s.io")
	ingressClass  = kind("IngressClass.networking.k8s.io")
	priorityClass = kind("PriorityClass.scheduling.k8s.io")
	runtimeClass  = kind("RuntimeClass.node.k8s.io")
	gatewayClass  = kind("GatewayClass.gateway.networking.k8s.io")

	externalSecret        = kind("ExternalSecret.external-secrets.io")
	clusterExternalSecret = kind("ClusterExternalSecret.external-secrets.io")
	secretStore           = kind("SecretStore.external-secrets.io")
	clusterSecretStore    = kind("ClusterSecretStore.external-secrets.io")
	certificate           = kind("Certificate.cert-manager.io")
	issuer                = kind("Issuer.cert-manager.io")
	clusterIssuer         = kind("ClusterIssuer.cert-manager.io")
	postgresCluster       = kind("Cluster.postgresql.cnpg.io")
	middleware            = kind("Middleware.traefik.io")

	kustomization    = kind("Kustomization.kustomize.toolkit.fluxcd.io")
	externalArtifact = kind("ExternalArtifact.source.toolkit.fluxcd.io")
	application      = kind("Application.argoproj.io")
)

type kinds = []repograph.GroupKind

// confusedKinds are the pairs of which people write one for the other.
var confusedKinds = []kinds{
	{secret, configMap}, {secretStore, clusterSecretStore}, {issuer, clusterIssuer}, {role, clusterRole},
}

// platformKinds usually come with the cluster, so git need not hold the one that is named.
var platformKinds = kinds{
	storageClass, ingressClass, priorityClass, runtimeClass, gatewayClass, clusterRole, PersistentVolume,
}

// ComesWithCluster reports whether objects of a kind are usually there before git applies anything.
func ComesWithCluster(kind repograph.GroupKind) bool { return slices.Contains(platformKinds, kind) }

// IsCustom reports whether a kind needs a CustomResourceDefinition, as far as its group tells.
func IsCustom(kind repograph.GroupKind) bool {
	return strings.Contains(kind.Group, ".") && !strings.HasSuffix(kind.Group, ".k8s.io")
}

// passiveGroups and passiveKinds configure a controller, which creates nothing for them that another object names.
var (
	passiveGroups = []string{
		"toolkit.fluxcd.io", "fluxcd.controlplane.io", "cilium.io", "traefik.io", "traefik.containo.us",
		"networking.istio.io", "security.istio.io", "external-secrets.io", "cert-manager.io", "kyverno.io",
		"externaldns.k8s.io", "gateway.envoyproxy.io",
	}
	passiveKinds = []string{
		"ServiceMonitor", "PodMonitor", "PrometheusRule", "Probe", "ScrapeConfig", "AlertmanagerConfig",
		"GrafanaDashboard", "GrafanaDatasource", "GrafanaFolder", "ScaledObject", "NetworkPolicy",
		"Application", "ApplicationSet", "AppProject",
	}
)

// isUnknownOperator reports whether an operator that the tables lack may create objects for one of this kind.
func isUnknownOperator(kind repograph.GroupKind) bool {
	if !IsCustom(kind) || slices.Contains(passiveKinds, kind.Kind) {
		return false
	}
	inGroup := func(group string) bool { return strings.HasSuffix(kind.Group, group) }
	_, isUser := users[kind]
	return !isUser && makers[kind].provide == nil && !slices.ContainsFunc(passiveGroups, inGroup)
}

// isBuiltIn reports whether Kubernetes itself creates an object.
func isBuiltIn(id repograph.ID) bool {
	switch id.GroupKind() {
	case repograph.Namespace:
		return slices.Contains([]string{"default", "kube-system", "kube-public", "kube-node-lease"}, id.Name)
	case ServiceAccount:
		return id.Name == "default"
	case configMap:
		return id.Name == "kube-root-ca.crt" || id.Name == "openshift-service-ca.crt"
	case Service:
		return id.Short() == "default/kubernetes" || id.Short() == "kube-system/kube-dns"
	case role:
		return id.Name == "extension-apiserver-authentication-reader"
	case clusterRole:
		return strings.HasPrefix(id.Name, "system:") ||
			slices.Contains([]string{"cluster-admin", "admin", "edit", "view"}, id.Name)
	case priorityClass:
		return strings.HasPrefix(id.Name, "system-")
	}
	return false
}
