package repograph

import "strings"

// builtinGroups are the API groups of Kubernetes itself. What clusterKinds lacks of them is namespaced.
var builtinGroups = map[string]bool{
	"": true, "apps": true, "batch": true, "autoscaling": true, "policy": true, "networking.k8s.io": true,
	"rbac.authorization.k8s.io": true, "coordination.k8s.io": true, "discovery.k8s.io": true,
	"source.toolkit.fluxcd.io": true, "kustomize.toolkit.fluxcd.io": true, "helm.toolkit.fluxcd.io": true,
	"notification.toolkit.fluxcd.io": true, "image.toolkit.fluxcd.io": true, "monitoring.coreos.com": true,
}

var clusterGroups = map[string]bool{
	"admissionregistration.k8s.io": true, "apiextensions.k8s.io": true, "apiregistration.k8s.io": true,
	"certificates.k8s.io": true, "flowcontrol.apiserver.k8s.io": true, "node.k8s.io": true, "scheduling.k8s.io": true,
	"config.openshift.io": true, "console.openshift.io": true, "user.openshift.io": true,
	"constraints.gatekeeper.sh": true, "templates.gatekeeper.sh": true, "karpenter.sh": true, "pkg.crossplane.io": true,
}

var clusterKinds = kindSet(`
	Namespace Node PersistentVolume ComponentStatus PodSecurityPolicy.policy
	IngressClass.networking.k8s.io IPAddress.networking.k8s.io ServiceCIDR.networking.k8s.io
	ClusterRole.rbac.authorization.k8s.io ClusterRoleBinding.rbac.authorization.k8s.io
	StorageClass.storage.k8s.io CSIDriver.storage.k8s.io CSINode.storage.k8s.io VolumeAttachment.storage.k8s.io
	VolumeSnapshotContent.snapshot.storage.k8s.io SecurityContextConstraints.security.openshift.io
	CiliumClusterwideNetworkPolicy.cilium.io CiliumLoadBalancerIPPool.cilium.io CiliumL2AnnouncementPolicy.cilium.io
	CiliumBGPPeeringPolicy.cilium.io CiliumBGPClusterConfig.cilium.io CiliumBGPPeerConfig.cilium.io
	CiliumBGPAdvertisement.cilium.io CiliumCIDRGroup.cilium.io CiliumEgressGatewayPolicy.cilium.io
	NodeFeatureRule.nfd.k8s-sigs.io Bundle.trust.cert-manager.io Connector.tailscale.com ProxyGroup.tailscale.com
	GpuDevicePlugin.deviceplugin.intel.com ResourceFlavor.kueue.x-k8s.io Composition.apiextensions.crossplane.io
	CompositeResourceDefinition.apiextensions.crossplane.io`)

// namespacedKinds are common custom types, and those whose names would suggest the other scope.
var namespacedKinds = kindSet(`
	Application.argoproj.io ApplicationSet.argoproj.io AppProject.argoproj.io Rollout.argoproj.io
	Certificate.cert-manager.io Issuer.cert-manager.io ExternalSecret.external-secrets.io SecretStore.external-secrets.io
	HTTPRoute.gateway.networking.k8s.io Gateway.gateway.networking.k8s.io Cluster.postgresql.cnpg.io
	ResourceSet.fluxcd.controlplane.io FluxInstance.fluxcd.controlplane.io SealedSecret.bitnami.com
	ClusterServiceVersion.operators.coreos.com ClusterClass.cluster.x-k8s.io ClusterResourceSet.addons.cluster.x-k8s.io
	ClusterDeployment.hive.openshift.io ClusterPool.hive.openshift.io ClusterClaim.hive.openshift.io
	ClusterLogging.logging.openshift.io ClusterLogForwarder.logging.openshift.io
	ClusterLogForwarder.observability.openshift.io SecretProviderClass.secrets-store.csi.x-k8s.io`)

// Namespaced reports whether objects of a type live in a namespace. For a custom type whose CRD is
// not in git, the answer is a guess from its name, and known is false.
func (g *Graph) Namespaced(kind GroupKind) (namespaced, known bool) {
	if namespaced, defined := g.Scopes[kind]; defined {
		return namespaced, true
	}
	switch {
	case clusterKinds[kind] || clusterGroups[kind.Group]:
		return false, true
	case builtinGroups[kind.Group] || namespacedKinds[kind]:
		return true, true
	}
	prefixed := strings.HasPrefix(kind.Kind, "Cluster") && kind.Kind != "Cluster"
	return !prefixed && !strings.HasSuffix(kind.Kind, "Class"), false
}

// LacksNamespace reports whether an object needs a namespace and has none, so that it can't be applied.
// Whatever really applies an assumed root may give it one.
func (g *Graph) LacksNamespace(object *Object) bool {
	if object.ID.Namespace != "" || object.Owner.Assumed {
		return false
	}
	namespaced, known := g.Namespaced(object.ID.GroupKind())
	return namespaced && known
}
