package schema

import (
	"cmp"
	"fmt"
	"net"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gitopsvet/gitopsvet/repograph"
)

func (r *rules) service(spec *corev1.ServiceSpec) {
	kind := cmp.Or(spec.Type, corev1.ServiceTypeClusterIP)
	choice(r, "spec.type", kind, "ClusterIP", "NodePort", "LoadBalancer", "ExternalName")
	choice(r, "spec.sessionAffinity", spec.SessionAffinity, "None", "ClientIP")
	choice(r, "spec.externalTrafficPolicy", spec.ExternalTrafficPolicy, "Cluster", "Local")
	choice(r, "spec.internalTrafficPolicy", valueOf(spec.InternalTrafficPolicy), "Cluster", "Local")
	choice(r, "spec.ipFamilyPolicy", valueOf(spec.IPFamilyPolicy), "SingleStack", "PreferDualStack", "RequireDualStack")
	r.labels("spec.selector", spec.Selector)
	isInternal := kind == corev1.ServiceTypeClusterIP && !r.isUnknownAt("spec.type")
	switch isHeadless := spec.ClusterIP == corev1.ClusterIPNone; {
	case kind == corev1.ServiceTypeExternalName:
		r.required("spec.externalName", strings.TrimSuffix(spec.ExternalName, "."), subdomain)
	case isHeadless && (kind == corev1.ServiceTypeNodePort || kind == corev1.ServiceTypeLoadBalancer):
		r.badValue("spec.clusterIP", spec.ClusterIP, "can't be None in a Service of the type %s", kind)
	case !isHeadless && len(spec.Ports) == 0 && !r.isUnknownAt("spec.clusterIP"):
		r.missing("spec.ports")
	case isInternal && spec.ExternalTrafficPolicy != "" && len(spec.ExternalIPs) == 0 && !r.isUnknownAt("spec.externalIPs"):
		r.badValue("spec.externalTrafficPolicy", spec.ExternalTrafficPolicy, "may be set only in a Service that can be reached from outside")
	}
	names, numbers := map[string]bool{}, map[string]bool{}
	for at, port := range each("spec.ports", spec.Ports) {
		if len(spec.Ports) > 1 {
			r.required(at+".name", port.Name)
		}
		r.text(at+".name", port.Name, dnsLabel)
		r.unique(at+".name", port.Name, names)
		r.portNumber(at+".port", port.Port)
		r.protocol(at, port.Protocol)
		if port.Port != 0 {
			r.unique(at+".port", fmt.Sprint(port.Port, "/", cmp.Or(port.Protocol, corev1.ProtocolTCP)), numbers)
		}
		if target := port.TargetPort; target != intstr.FromInt32(0) && target != intstr.FromString("") {
			r.port(at+".targetPort", target)
		}
		if port.NodePort != 0 && isInternal {
			r.badValue(at+".nodePort", port.NodePort, "can't be set in a Service of the type ClusterIP")
		}
	}
}

func (r *rules) isUnknownAt(field repograph.Path) bool {
	for _, unknown := range r.unknown {
		if unknown.Within(field) {
			return true
		}
	}
	return false
}

var hostName = textRule{
	func(host string) []string { return validation.IsDNS1123Subdomain(strings.TrimPrefix(host, "*.")) },
	"a DNS name in lower case, with no scheme, port or path",
}

func (r *rules) ingress(spec *networkingv1.IngressSpec) {
	if spec.DefaultBackend != nil {
		r.backend("spec.defaultBackend", spec.DefaultBackend)
	} else if len(spec.Rules) == 0 {
		r.missing("spec.rules")
	}
	r.text("spec.ingressClassName", valueOf(spec.IngressClassName), subdomain)
	for at, tls := range each("spec.tls", spec.TLS) {
		r.text(at+".secretName", tls.SecretName, subdomain)
		for at, host := range each(at+".hosts", tls.Hosts) {
			r.text(at, *host, hostName)
		}
	}
	for at, rule := range each("spec.rules", spec.Rules) {
		if r.text(at+".host", rule.Host, hostName); net.ParseIP(rule.Host) != nil {
			r.badValue(at+".host", rule.Host, "must be a DNS name, not an address")
		}
		if rule.HTTP != nil && len(rule.HTTP.Paths) == 0 {
			r.missing(at + ".http.paths")
		}
		for at, path := range each(at+".http.paths", valueOf(rule.HTTP).Paths) {
			kind := valueOf(path.PathType)
			r.required(at+".pathType", string(kind))
			choice(r, at+".pathType", kind, "Exact", "Prefix", "ImplementationSpecific")
			if path.Path != "" || kind == networkingv1.PathTypeExact || kind == networkingv1.PathTypePrefix {
				r.absolute(at+".path", path.Path)
			}
			r.backend(at+".backend", &path.Backend)
		}
	}
}

func (r *rules) backend(field repograph.Path, backend *networkingv1.IngressBackend) {
	if r.exactlyOne(field, *backend, "a service"); backend.Service == nil {
		return
	}
	r.required(field+".service.name", backend.Service.Name, dnsLabel)
	switch port := backend.Service.Port; {
	case port.Name == "":
		r.portNumber(field+".service.port.number", port.Number)
	case port.Number != 0:
		r.badValue(field+".service.port", nil, "takes a name or a number, not both")
	default:
		r.text(field+".service.port.name", port.Name, portName)
	}
}

func (r *rules) networkPolicy(spec *networkingv1.NetworkPolicySpec) {
	r.selector("spec.podSelector", &spec.PodSelector)
	for at, kind := range each("spec.policyTypes", spec.PolicyTypes) {
		r.oneOf(at, string(*kind), "Ingress", "Egress")
	}
	for at, rule := range each("spec.ingress", spec.Ingress) {
		r.policyRule(at, "from", rule.From, rule.Ports)
	}
	for at, rule := range each("spec.egress", spec.Egress) {
		r.policyRule(at, "to", rule.To, rule.Ports)
	}
}

func (r *rules) policyRule(field repograph.Path, direction string, peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) {
	for at, port := range each(field+".ports", ports) {
		if r.protocol(at, valueOf(port.Protocol)); port.Port != nil {
			r.port(at+".port", *port.Port)
		}
	}
	for at, peer := range each(field.Key(direction), peers) {
		r.selector(at+".podSelector", peer.PodSelector)
		r.selector(at+".namespaceSelector", peer.NamespaceSelector)
		if peer.IPBlock != nil || len(setFields(*peer)) == 0 {
			r.exactlyOne(at, *peer, "a selector or an ipBlock")
		}
		if block := peer.IPBlock; block != nil {
			if _, _, err := net.ParseCIDR(block.CIDR); err != nil {
				r.badValue(at+".ipBlock.cidr", block.CIDR, "must be a range of addresses, such as 10.0.0.0/8")
			}
		}
	}
}
