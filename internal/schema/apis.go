package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// builtInKinds lists the kinds of Kubernetes itself, in every version that we have a name for.
var builtInKinds = sync.OnceValue(func() []schema.GroupVersionKind {
	// Two parts of the API server keep their types outside client-go.
	kinds := []schema.GroupVersionKind{
		{Group: repograph.CRD.Group, Version: "v1", Kind: repograph.CRD.Kind},
		{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"},
	}
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		if _, isObject := goType.FieldByName("ObjectMeta"); isObject {
			kinds = append(kinds, kind)
		}
	}
	return kinds
})

// subresourceKinds are the kinds that discovery lists under an API although they are no objects of it.
var subresourceKinds = []string{
	"apps/v1/Scale", "v1/Scale", "v1/Eviction", "v1/TokenRequest", "v1/NodeProxyOptions", "v1/ServiceProxyOptions",
	"v1/PodAttachOptions", "v1/PodExecOptions", "v1/PodPortForwardOptions", "v1/PodProxyOptions",
}

// ServedAPIs returns what a cluster of a version of Kubernetes serves by default, as Helm's Capabilities spell it:
// each stable group/version, and each group/version/Kind.
func ServedAPIs(kubernetesVersion string) []string {
	apis := slices.Clone(subresourceKinds)
	release, _, _ := strings.Cut(kubernetesVersion, "-") // v1.33.1-eks-1 is no pre-release
	for _, kind := range builtInKinds() {
		apiVersion := kind.GroupVersion().String()
		isStable := !strings.Contains(kind.Version, "alpha") && !strings.Contains(kind.Version, "beta")
		if isStable && !isBefore(release, introducedIn(apiVersion, kind.Kind)) {
			apis = append(apis, apiVersion, apiVersion+"/"+kind.Kind)
		}
	}
	slices.Sort(apis)
	return slices.Compact(apis)
}

// introducedIn returns the first version of Kubernetes that serves a kind, or "" if its Go type does not say.
func introducedIn(apiVersion, kind string) string {
	t := goType(apiVersion, kind)
	if t == nil {
		return ""
	}
	dated, isDated := reflect.New(t).Interface().(interface{ APILifecycleIntroduced() (int, int) })
	if !isDated {
		return ""
	}
	major, minor := dated.APILifecycleIntroduced()
	return fmt.Sprintf("%d.%d", major, minor)
}
