package refs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/repograph"
)

var (
	mutatingWebhook = kind("MutatingWebhookConfiguration.admissionregistration.k8s.io")
	// mutatingPolicies are those of Kubernetes, Kyverno and Gatekeeper.
	mutatingPolicies = kinds{
		kind("MutatingAdmissionPolicy.admissionregistration.k8s.io"), kind("MutatingPolicy.policies.kyverno.io"),
		kind("ClusterPolicy.kyverno.io"), kind("Policy.kyverno.io"), kind("Assign.mutations.gatekeeper.sh"),
	}
	// mutatorChart matches the name of a chart that installs a webhook for Kustomizations.
	mutatorChart = regexp.MustCompile(`kustomiz[\w-]*mutat[\w-]*$`)
)

// VariableInjector returns a webhook or policy that may add postBuild variables to the Kustomizations
// of a cluster, or nil. Known is false where only the name of an unrendered chart suggests one.
func (x *Index) VariableInjector(cluster string) (injector *repograph.Object, known bool) {
	for _, webhook := range x.graph.OfKind(cluster, mutatingWebhook) {
		if slices.Contains(x.document(webhook).texts("webhooks[].rules[].apiGroups[]"), kustomization.Group) {
			return webhook, true
		}
	}
	for _, kind := range mutatingPolicies {
		for _, policy := range x.graph.OfKind(cluster, kind) {
			if x.setsVariables(policy) {
				return policy, true
			}
		}
	}
	for _, owner := range x.graph.Owners {
		if owner.Destination.Cluster == cluster && slices.ContainsFunc(owner.Gaps, isMutatorChart) {
			return owner.Object, false
		}
	}
	return nil, false
}

// setsVariables reports whether a policy writes postBuild. A rule of Kyverno that only validates does not.
func (x *Index) setsVariables(policy *repograph.Object) bool {
	document := x.document(policy)
	mutations := slices.Concat(
		document.all("spec.rules[].mutate"), document.all("spec.mutations"), document.all("spec.location"))
	return slices.ContainsFunc(mutations, func(mutation field) bool {
		return mutation.contains(func(key string, value field) bool {
			return strings.Contains(key, "postBuild") || strings.Contains(value.String(), "postBuild")
		})
	})
}

func isMutatorChart(gap repograph.Gap) bool {
	remote := gap.Remote
	return remote != nil && (mutatorChart.MatchString(remote.Name) || mutatorChart.MatchString(remote.URL))
}
