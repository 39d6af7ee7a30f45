package schema

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
)

func (r *rules) role(policy []rbacv1.PolicyRule) {
	for at, rule := range each("rules", policy) {
		switch isURL := len(rule.NonResourceURLs) > 0; {
		case len(rule.Verbs) == 0:
			r.missing(at + ".verbs")
		case isURL && (r.manifest.Kind == "Role" || len(rule.APIGroups)+len(rule.Resources) > 0):
			r.badValue(at+".nonResourceURLs", nil, "needs a rule of its own, in a ClusterRole")
		case !isURL && len(rule.APIGroups) == 0:
			r.missing(at + ".apiGroups")
		case !isURL && len(rule.Resources) == 0:
			r.missing(at + ".resources")
		}
	}
}

func (r *rules) binding(binding *rbacv1.RoleBinding) {
	isNamespaced, roles := r.manifest.Kind == "RoleBinding", []string{"ClusterRole"}
	if isNamespaced {
		roles = append(roles, "Role")
	}
	r.oneOf("roleRef.kind", binding.RoleRef.Kind, roles...)
	r.required("roleRef.name", binding.RoleRef.Name, segment)
	choice(r, "roleRef.apiGroup", binding.RoleRef.APIGroup, rbacv1.GroupName)
	for at, subject := range each("subjects", binding.Subjects) {
		r.oneOf(at+".kind", subject.Kind, rbacv1.ServiceAccountKind, rbacv1.UserKind, rbacv1.GroupKind)
		if r.required(at+".name", subject.Name); subject.Kind != rbacv1.ServiceAccountKind {
			choice(r, at+".apiGroup", subject.APIGroup, rbacv1.GroupName)
			continue
		}
		if r.text(at+".name", subject.Name, subdomain); subject.APIGroup != "" {
			r.badValue(at+".apiGroup", subject.APIGroup, "must be empty for a ServiceAccount")
		}
		if !isNamespaced {
			r.required(at+".namespace", subject.Namespace)
		}
	}
}

func (r *rules) webhooks(hooks []admissionv1.ValidatingWebhook) {
	names := map[string]bool{}
	for at, hook := range each("webhooks", hooks) {
		r.required(at+".name", hook.Name, subdomain)
		r.unique(at+".name", hook.Name, names)
		r.oneOf(at+".sideEffects", string(valueOf(hook.SideEffects)), "None", "NoneOnDryRun")
		choice(r, at+".failurePolicy", valueOf(hook.FailurePolicy), "Ignore", "Fail")
		choice(r, at+".matchPolicy", valueOf(hook.MatchPolicy), "Exact", "Equivalent")
		r.exactlyOne(at+".clientConfig", hook.ClientConfig, "a service or a url")
		r.selector(at+".namespaceSelector", hook.NamespaceSelector)
		r.selector(at+".objectSelector", hook.ObjectSelector)
		if len(hook.AdmissionReviewVersions) == 0 {
			r.missing(at + ".admissionReviewVersions")
		}
		for at, rule := range each(at+".rules", hook.Rules) {
			if len(rule.Operations) == 0 || len(rule.APIGroups) == 0 || len(rule.APIVersions) == 0 || len(rule.Resources) == 0 {
				r.add(Problem{Kind: MissingField, Field: at, Message: "needs operations, apiGroups, apiVersions and resources"})
			}
			for at, operation := range each(at+".operations", rule.Operations) {
				r.oneOf(at, string(*operation), "CREATE", "UPDATE", "DELETE", "CONNECT", "*")
			}
		}
	}
}
