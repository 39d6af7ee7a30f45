package refs

import (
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
)

// VariableInjector returns a webhook or policy that may add postBuild variables to the Kustomizations of a cluster, or nil.
func (x *Index) VariableInjector(cluster string) *repograph.Object {
	for _, webhook := range x.graph.OfKind(cluster, mutatingWebhook) {
		if slices.Contains(x.document(webhook).texts("webhooks[].rules[].apiGroups[]"), kustomization.Group) {
			return webhook
		}
	}
	for _, kind := range mutatingPolicies {
		for _, policy := range x.graph.OfKind(cluster, kind) {
			if x.setsVariables(policy) {
				return policy
			}
		}
	}
	return nil
}

// MayInject reports whether a chart that is not rendered may hold a webhook that gives a Kustomization some variable.
// The evidence is that it is installed beside Flux, and is handed a ConfigMap or Secret that defines the variable.
func (x *Index) MayInject(owner *repograph.Owner, variable string) bool {
	home := repograph.Destination{Cluster: owner.ID.Cluster, Namespace: owner.Root().ID.Namespace}
	var sources []string
	for _, kind := range configuration {
		for _, name := range x.Names(kind.Named(home.Cluster, home.Namespace, "")) {
			if x.mayDefine(kind.Named(home.Cluster, home.Namespace, name), variable) {
				sources = append(sources, name)
			}
		}
	}
	namesSource := func(_ string, value field) bool { return slices.Contains(sources, value.String()) }
	return slices.ContainsFunc(x.graph.Owners, func(release *repograph.Owner) bool {
		return release.Destination == home && !release.Complete() && x.valuesContain(release, namesSource)
	})
}

// mayDefine reports whether a ConfigMap or Secret has a key. If git does not show its keys, a Kustomization must take variables from it.
func (x *Index) mayDefine(source repograph.ID, variable string) bool {
	isForVariables := func(use Use) bool { return use.Form == OwnerReference && use.By.ID.GroupKind() == kustomization }
	return slices.ContainsFunc(x.Providers(source), func(p Provision) bool {
		return slices.Contains(p.Parts, variable) || p.Parts == nil && slices.ContainsFunc(x.Users(source), isForVariables)
	})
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
