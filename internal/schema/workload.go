package schema

import (
	"slices"
	"strings"

	"github.com/robfig/cron/v3"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// longRunning checks what Deployments, StatefulSets and DaemonSets have in common.
func (r *rules) longRunning(selector *metav1.LabelSelector, template *corev1.PodTemplateSpec, claims []string) {
	r.labelsAndAnnotations("spec.template.metadata", &template.ObjectMeta)
	r.pod("spec.template.spec", &template.Spec, claims)
	if policy := template.Spec.RestartPolicy; policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure {
		r.badValue("spec.template.spec.restartPolicy", policy, "must be Always in a %s", r.manifest.Kind)
	}
	r.selector("spec.selector", selector)
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	isUnsure := slices.ContainsFunc(r.unknown, func(field repograph.Path) bool { return field.Within("spec.template.metadata.labels") })
	switch {
	case selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0:
		r.missing("spec.selector")
	case err == nil && !isUnsure && !parsed.Matches(labels.Set(template.Labels)):
		p := Problem{Field: "spec.selector", Message: "does not match the labels of the pod template", Hint: "give the template every label that the selector asks for"}
		if len(template.Labels) == 0 {
			p.Kind = MissingField
		}
		r.add(p)
	}
}

func (r *rules) amount(field repograph.Path, amount *intstr.IntOrString) {
	switch {
	case amount == nil:
	case amount.Type == intstr.Int:
		atLeast(r, field, &amount.IntVal, 0)
	case len(validation.IsValidPercent(amount.StrVal)) > 0:
		r.badValue(field, amount.StrVal, "must be a number without quotes, or a percentage")
	}
}

func isZero(amount *intstr.IntOrString) bool {
	return amount != nil && (amount.String() == "0" || amount.String() == "0%")
}

func (r *rules) deployment(spec *appsv1.DeploymentSpec) {
	r.longRunning(spec.Selector, &spec.Template, nil)
	atLeast(r, "spec.replicas", spec.Replicas, 0)
	atLeast(r, "spec.revisionHistoryLimit", spec.RevisionHistoryLimit, 0)
	atLeast(r, "spec.minReadySeconds", &spec.MinReadySeconds, 0)
	atLeast(r, "spec.progressDeadlineSeconds", spec.ProgressDeadlineSeconds, spec.MinReadySeconds+1)
	choice(r, "spec.strategy.type", spec.Strategy.Type, "Recreate", "RollingUpdate")
	switch rolling := spec.Strategy.RollingUpdate; {
	case rolling == nil:
	case spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType:
		r.add(Problem{Field: "spec.strategy.rollingUpdate", Text: "rollingUpdate", Message: "can't be set with the type Recreate"})
	case isZero(rolling.MaxSurge) && isZero(rolling.MaxUnavailable):
		r.badValue("spec.strategy.rollingUpdate", nil, "can't have 0 for both maxSurge and maxUnavailable")
	default:
		r.amount("spec.strategy.rollingUpdate.maxSurge", rolling.MaxSurge)
		r.amount("spec.strategy.rollingUpdate.maxUnavailable", rolling.MaxUnavailable)
	}
}

func (r *rules) statefulSet(spec *appsv1.StatefulSetSpec) {
	var claims []string
	for at, claim := range each("spec.volumeClaimTemplates", spec.VolumeClaimTemplates) {
		claims = append(claims, claim.Name)
		r.claim(at+".spec", &claim.Spec)
	}
	r.longRunning(spec.Selector, &spec.Template, claims)
	atLeast(r, "spec.replicas", spec.Replicas, 0)
	r.text("spec.serviceName", spec.ServiceName, dnsLabel)
	choice(r, "spec.podManagementPolicy", spec.PodManagementPolicy, "OrderedReady", "Parallel")
	choice(r, "spec.updateStrategy.type", spec.UpdateStrategy.Type, "RollingUpdate", "OnDelete", "Recreate")
	if spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType && spec.UpdateStrategy.RollingUpdate != nil {
		r.badValue("spec.updateStrategy.rollingUpdate", nil, "can't be set with the type OnDelete")
	}
	policy := valueOf(spec.PersistentVolumeClaimRetentionPolicy)
	choice(r, "spec.persistentVolumeClaimRetentionPolicy.whenDeleted", policy.WhenDeleted, "Retain", "Delete")
	choice(r, "spec.persistentVolumeClaimRetentionPolicy.whenScaled", policy.WhenScaled, "Retain", "Delete")
}

func (r *rules) daemonSet(spec *appsv1.DaemonSetSpec) {
	r.longRunning(spec.Selector, &spec.Template, nil)
	choice(r, "spec.updateStrategy.type", spec.UpdateStrategy.Type, "RollingUpdate", "OnDelete")
	if spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType {
		r.amount("spec.updateStrategy.rollingUpdate.maxUnavailable", valueOf(spec.UpdateStrategy.RollingUpdate).MaxUnavailable)
	}
}

func (r *rules) job(field repograph.Path, spec *batchv1.JobSpec) {
	r.labelsAndAnnotations(field+".template.metadata", &spec.Template.ObjectMeta)
	r.pod(field+".template.spec", &spec.Template.Spec, nil)
	if policy := spec.Template.Spec.RestartPolicy; policy == "" || policy == corev1.RestartPolicyAlways {
		r.badValue(field+".template.spec.restartPolicy", nil, "must be Never or OnFailure in a Job")
	}
	atLeast(r, field+".backoffLimit", spec.BackoffLimit, 0)
	atLeast(r, field+".completions", spec.Completions, 0)
	atLeast(r, field+".parallelism", spec.Parallelism, 0)
	atLeast(r, field+".activeDeadlineSeconds", spec.ActiveDeadlineSeconds, 0)
	atLeast(r, field+".ttlSecondsAfterFinished", spec.TTLSecondsAfterFinished, 0)
}

func (r *rules) cronJob(spec *batchv1.CronJobSpec) {
	r.job("spec.jobTemplate.spec", &spec.JobTemplate.Spec)
	choice(r, "spec.concurrencyPolicy", spec.ConcurrencyPolicy, "Allow", "Forbid", "Replace")
	atLeast(r, "spec.successfulJobsHistoryLimit", spec.SuccessfulJobsHistoryLimit, 0)
	atLeast(r, "spec.failedJobsHistoryLimit", spec.FailedJobsHistoryLimit, 0)
	atLeast(r, "spec.startingDeadlineSeconds", spec.StartingDeadlineSeconds, 0)
	if spec.Schedule == "" {
		r.missing("spec.schedule")
	} else if strings.Contains(spec.Schedule, "TZ") {
		r.badValue("spec.schedule", spec.Schedule, "can't hold a time zone; that goes in spec.timeZone")
	} else if _, err := cron.ParseStandard(spec.Schedule); err != nil {
		r.badValue("spec.schedule", spec.Schedule, "is not a schedule: %v", err)
	}
}

func (r *rules) disruptionBudget(spec *policyv1.PodDisruptionBudgetSpec) {
	if spec.MinAvailable != nil && spec.MaxUnavailable != nil {
		r.badValue("spec.maxUnavailable", spec.MaxUnavailable.String(), "can't be set together with minAvailable")
	}
	r.amount("spec.minAvailable", spec.MinAvailable)
	r.amount("spec.maxUnavailable", spec.MaxUnavailable)
	r.selector("spec.selector", spec.Selector)
}

func (r *rules) autoscaler(spec *autoscalingv2.HorizontalPodAutoscalerSpec) {
	r.required("spec.scaleTargetRef.kind", spec.ScaleTargetRef.Kind)
	r.required("spec.scaleTargetRef.name", spec.ScaleTargetRef.Name)
	atLeast(r, "spec.minReplicas", spec.MinReplicas, 0)
	atLeast(r, "spec.maxReplicas", &spec.MaxReplicas, max(valueOf(spec.MinReplicas), 1))
	for at, metric := range each("spec.metrics", spec.Metrics) {
		r.oneOf(at+".type", string(metric.Type), "Resource", "ContainerResource", "Pods", "Object", "External")
		r.exactlyOne(at, *metric, "the source that its type names")
		if resource := metric.Resource; resource != nil {
			r.required(at+".resource.name", string(resource.Name))
			r.oneOf(at+".resource.target.type", string(resource.Target.Type), "Utilization", "AverageValue", "Value")
			atLeast(r, at+".resource.target.averageUtilization", resource.Target.AverageUtilization, 1)
			if len(setFields(resource.Target)) == 0 {
				r.missing(at + ".resource.target.averageUtilization")
			}
		}
	}
}
