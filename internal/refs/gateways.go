package refs

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/gitopsvet/gitopsvet/repograph"
)

var envoyProxy = kind("EnvoyProxy.gateway.envoyproxy.io")

// ofGateway also provides the Service that most implementations name after the Gateway and its class.
func ofGateway(s *supplier) {
	issuedSecrets("spec.listeners[].tls.certificateRefs[].name")(s)
	named(Service, "%-"+s.document().text("spec.gatewayClassName"), "cilium-gateway-%")(s)
	if s.index.isServedInOwnNamespace(s.object) {
		named(Service, "%")(s)
	}
}

// isServedInOwnNamespace reports whether Envoy Gateway serves a Gateway, in the mode in which it names the Service
// after the Gateway. That mode is set in its ConfigMap or, where its chart is not rendered, in its values.
func (x *Index) isServedInOwnNamespace(gateway *repograph.Object) bool {
	const mode = "GatewayNamespace"
	if len(x.graph.OfKind(gateway.ID.Cluster, envoyProxy)) == 0 && !x.isOfEnvoyClass(gateway) {
		return false
	}
	for _, object := range x.InCluster(gateway.ID.Cluster) {
		if object.ID.GroupKind() == configMap && bytes.Contains(object.Manifest.JSON, []byte("type: "+mode)) {
			return true
		}
		setsMode := func(key string, value field) bool { return key == "type" && value.String() == mode }
		if object.Owns != nil && !object.Owns.Complete() && x.valuesContain(object.Owns, setsMode) {
			return true
		}
	}
	return false
}

func (x *Index) isOfEnvoyClass(gateway *repograph.Object) bool {
	class := x.graph.Object(gatewayClass.Named(gateway.ID.Cluster, "", x.document(gateway).text("spec.gatewayClassName")))
	return class != nil && strings.HasPrefix(x.document(class).text("spec.controllerName"), envoyProxy.Group)
}

// ofEnvoyProxy provides the Service that it names. That lies in the controller's namespace or in the Gateway's, so it may be in any.
func ofEnvoyProxy(s *supplier) {
	service := s.document().at("spec.provider.kubernetes.envoyService")
	name := cmp.Or(service.text("name"), service.text("patch.value.metadata.name"))
	s.add(Service, "", name, Provision{reaches: everywhere})
}

func everywhere(namespace) bool { return true }
