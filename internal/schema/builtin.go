package schema

import (
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// checkBuiltIn applies the rules of one built-in kind.
func (r *rules) checkBuiltIn(fields manifest.Fields) {
	switch r.manifest.APIVersion + " " + r.manifest.Kind {
	case "v1 Namespace":
		r.namespace(r.manifest.Labels)
	case "v1 Pod":
		r.pod("spec", &decode[corev1.Pod](fields).Spec, nil)
	case "apps/v1 Deployment":
		r.deployment(&decode[appsv1.Deployment](fields).Spec)
	case "apps/v1 StatefulSet":
		r.statefulSet(&decode[appsv1.StatefulSet](fields).Spec)
	case "apps/v1 DaemonSet":
		r.daemonSet(&decode[appsv1.DaemonSet](fields).Spec)
	case "batch/v1 Job":
		r.job("spec", &decode[batchv1.Job](fields).Spec)
	case "batch/v1 CronJob":
		r.cronJob(&decode[batchv1.CronJob](fields).Spec)
	case "v1 Service":
		r.service(&decode[corev1.Service](fields).Spec)
	case "networking.k8s.io/v1 Ingress":
		r.ingress(&decode[networkingv1.Ingress](fields).Spec)
	case "networking.k8s.io/v1 NetworkPolicy":
		r.networkPolicy(&decode[networkingv1.NetworkPolicy](fields).Spec)
	case "v1 ConfigMap":
		r.configMap(decode[corev1.ConfigMap](fields))
	case "v1 Secret":
		r.secret(decode[corev1.Secret](fields))
	case "v1 PersistentVolumeClaim":
		r.claim("spec", &decode[corev1.PersistentVolumeClaim](fields).Spec)
	case "v1 PersistentVolume":
		r.persistentVolume(&decode[corev1.PersistentVolume](fields).Spec)
	case "storage.k8s.io/v1 StorageClass":
		r.storageClass(decode[storagev1.StorageClass](fields))
	case "policy/v1 PodDisruptionBudget":
		r.disruptionBudget(&decode[policyv1.PodDisruptionBudget](fields).Spec)
	case "autoscaling/v2 HorizontalPodAutoscaler":
		r.autoscaler(&decode[autoscalingv2.HorizontalPodAutoscaler](fields).Spec)
	case "rbac.authorization.k8s.io/v1 Role", "rbac.authorization.k8s.io/v1 ClusterRole":
		r.role(decode[rbacv1.Role](fields).Rules)
	case "rbac.authorization.k8s.io/v1 RoleBinding", "rbac.authorization.k8s.io/v1 ClusterRoleBinding":
		r.binding(decode[rbacv1.RoleBinding](fields))
	case "admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration", "admissionregistration.k8s.io/v1 MutatingWebhookConfiguration":
		r.webhooks(decode[admissionv1.ValidatingWebhookConfiguration](fields).Webhooks)
	}
}

// each yields the field and the address of each item of a list.
func each[T any](field repograph.Path, items []T) iter.Seq2[repograph.Path, *T] {
	return func(yield func(repograph.Path, *T) bool) {
		for i := range items {
			if !yield(field.Index(i), &items[i]) {
				return
			}
		}
	}
}

// choice reports a value that is set and is none of the choices.
func choice[T ~string](r *rules, field repograph.Path, value T, choices ...string) {
	if value != "" {
		r.oneOf(field, string(value), choices...)
	}
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func atLeast[T int32 | int64](r *rules, field repograph.Path, value *T, least T) {
	if value != nil && *value < least {
		r.badValue(field, *value, "must be at least %d", least)
	}
}

// unique reports a value that an earlier item had.
func (r *rules) unique(field repograph.Path, value string, seen map[string]bool) {
	if seen[value] && value != "" {
		r.add(Problem{Field: field, Text: value, Message: "repeats " + quote(value), Hint: "rename or remove one of the two"})
	}
	seen[value] = true
}

// setFields returns the JSON names of the pointers that are set in a struct.
func setFields(union any) []string {
	var names []string
	for field, value := range reflect.ValueOf(union).Fields() {
		if value.Kind() == reflect.Pointer && !value.IsNil() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			names = append(names, name)
		}
	}
	return names
}

// atMostOne reports a struct of alternatives that has several, and returns how many it has.
func (r *rules) atMostOne(field repograph.Path, union any) int {
	names := setFields(union)
	if len(names) > 1 {
		r.add(Problem{Field: field.Key(names[1]), Text: names[1], Message: "can't be set together with " + names[0], Hint: "remove one; a patch does that with null"})
	}
	return len(names)
}

// exactlyOne is atMostOne where one is required. What names the alternatives.
func (r *rules) exactlyOne(field repograph.Path, union any, what string) {
	if r.atMostOne(field, union) == 0 {
		r.add(Problem{Kind: MissingField, Field: field, Message: "needs " + what})
	}
}

func sortedKeys[K ~string, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
