package schema

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// pod checks a pod's spec. Claims are the names of a StatefulSet's claim templates.
func (r *rules) pod(field repograph.Path, spec *corev1.PodSpec, claims []string) {
	volumes := map[string]bool{}
	for at, volume := range each(field+".volumes", spec.Volumes) {
		r.required(at+".name", volume.Name, dnsLabel)
		if !slices.Contains(claims, volume.Name) { // the claim takes its place
			r.unique(at+".name", volume.Name, volumes)
			r.volume(at, &volume.VolumeSource)
		}
	}
	mountable, names := slices.Concat(sortedKeys(volumes), claims), map[string]bool{}
	for at, container := range each(field+".containers", spec.Containers) {
		r.unique(at+".name", container.Name, names)
		r.container(at, container, mountable)
	}
	for at, container := range each(field+".initContainers", spec.InitContainers) {
		r.unique(at+".name", container.Name, names)
		r.container(at, container, mountable)
		if container.RestartPolicy == nil && (container.LivenessProbe != nil || container.ReadinessProbe != nil || container.StartupProbe != nil || container.Lifecycle != nil) {
			r.badValue(at, nil, "may have probes and hooks only with restartPolicy: Always")
		}
	}
	if len(spec.Containers) == 0 {
		r.missing(field + ".containers")
	}
	choice(r, field+".restartPolicy", spec.RestartPolicy, "Always", "OnFailure", "Never")
	choice(r, field+".dnsPolicy", spec.DNSPolicy, "ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")
	if spec.DNSPolicy == corev1.DNSNone && len(valueOf(spec.DNSConfig).Nameservers) == 0 {
		r.missing(field + ".dnsConfig.nameservers")
	}
	r.text(field+".serviceAccountName", spec.ServiceAccountName, subdomain)
	r.text(field+".priorityClassName", spec.PriorityClassName, subdomain)
	r.text(field+".hostname", spec.Hostname, dnsLabel)
	r.labels(field+".nodeSelector", spec.NodeSelector)
	if context := spec.SecurityContext; context != nil {
		r.identity(field+".securityContext", context.RunAsUser, context.RunAsGroup, context.SeccompProfile)
		atLeast(r, field+".securityContext.fsGroup", context.FSGroup, 0)
		choice(r, field+".securityContext.fsGroupChangePolicy", valueOf(context.FSGroupChangePolicy), "OnRootMismatch", "Always")
	}
	r.scheduling(field, spec)
}

func (r *rules) identity(field repograph.Path, user, group *int64, seccomp *corev1.SeccompProfile) {
	atLeast(r, field+".runAsUser", user, 0)
	atLeast(r, field+".runAsGroup", group, 0)
	if seccomp != nil {
		r.oneOf(field+".seccompProfile.type", string(seccomp.Type), "RuntimeDefault", "Unconfined", "Localhost")
	}
}

func (r *rules) volume(field repograph.Path, source *corev1.VolumeSource) {
	r.atMostOne(field, *source)
	switch {
	case source.Secret != nil:
		r.required(field+".secret.secretName", source.Secret.SecretName)
		r.projectedFiles(field+".secret", source.Secret.DefaultMode, source.Secret.Items)
	case source.ConfigMap != nil:
		r.required(field+".configMap.name", source.ConfigMap.Name)
		r.projectedFiles(field+".configMap", source.ConfigMap.DefaultMode, source.ConfigMap.Items)
	case source.PersistentVolumeClaim != nil:
		r.required(field+".persistentVolumeClaim.claimName", source.PersistentVolumeClaim.ClaimName)
	case source.HostPath != nil:
		r.required(field+".hostPath.path", source.HostPath.Path)
		choice(r, field+".hostPath.type", valueOf(source.HostPath.Type), "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket", "CharDevice", "BlockDevice")
	case source.NFS != nil:
		r.required(field+".nfs.server", source.NFS.Server)
		r.absolute(field+".nfs.path", source.NFS.Path)
	case source.CSI != nil:
		r.required(field+".csi.driver", source.CSI.Driver)
	}
}

func (r *rules) absolute(field repograph.Path, value string) {
	if r.required(field, value); value != "" && !path.IsAbs(value) {
		r.badValue(field, value, "must start with /")
	}
}

func (r *rules) relative(field repograph.Path, value string) {
	if path.IsAbs(value) || slices.Contains(strings.Split(value, "/"), "..") {
		r.badValue(field, value, "must be a relative path with no ..")
	}
}

func (r *rules) projectedFiles(field repograph.Path, mode *int32, items []corev1.KeyToPath) {
	if mode != nil && (*mode < 0 || *mode > 0o777) {
		r.add(Problem{Field: field + ".defaultMode", Message: "must be between 0 and 0777", Hint: "write a mode in octal with a leading zero, as in 0755"})
	}
	for at, item := range each(field+".items", items) {
		r.required(at+".key", item.Key)
		r.required(at+".path", item.Path)
		r.relative(at+".path", item.Path)
	}
}

func (r *rules) scheduling(field repograph.Path, spec *corev1.PodSpec) {
	for at, toleration := range each(field+".tolerations", spec.Tolerations) {
		r.text(at+".key", toleration.Key, labelKey)
		choice(r, at+".operator", toleration.Operator, "Equal", "Exists", "Lt", "Gt")
		choice(r, at+".effect", toleration.Effect, "NoSchedule", "PreferNoSchedule", "NoExecute")
		switch exists := toleration.Operator == corev1.TolerationOpExists; {
		case exists && toleration.Value != "":
			r.badValue(at+".value", toleration.Value, "must be empty with the operator Exists")
		case !exists && toleration.Key == "":
			r.missing(at + ".key")
		case toleration.TolerationSeconds != nil && toleration.Effect != corev1.TaintEffectNoExecute:
			r.badValue(at+".effect", toleration.Effect, "must be NoExecute with tolerationSeconds")
		}
	}
	for at, spread := range each(field+".topologySpreadConstraints", spec.TopologySpreadConstraints) {
		atLeast(r, at+".maxSkew", &spread.MaxSkew, 1)
		r.required(at+".topologyKey", spread.TopologyKey)
		r.oneOf(at+".whenUnsatisfiable", string(spread.WhenUnsatisfiable), "DoNotSchedule", "ScheduleAnyway")
		r.selector(at+".labelSelector", spread.LabelSelector)
	}
	affinity := valueOf(spec.Affinity)
	r.nodeAffinity(field+".affinity.nodeAffinity", valueOf(affinity.NodeAffinity))
	r.podAffinity(field+".affinity.podAffinity", valueOf(affinity.PodAffinity))
	r.podAffinity(field+".affinity.podAntiAffinity", corev1.PodAffinity(valueOf(affinity.PodAntiAffinity)))
}

const hardAffinity, softAffinity = ".requiredDuringSchedulingIgnoredDuringExecution", ".preferredDuringSchedulingIgnoredDuringExecution"

func (r *rules) nodeAffinity(field repograph.Path, affinity corev1.NodeAffinity) {
	checkTerm := func(field repograph.Path, term *corev1.NodeSelectorTerm) {
		for at, expression := range each(field+".matchExpressions", term.MatchExpressions) {
			r.required(at+".key", expression.Key, labelKey)
			r.requirement(at, string(expression.Operator), expression.Values, "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
		}
	}
	if hard := affinity.RequiredDuringSchedulingIgnoredDuringExecution; hard != nil {
		for at, term := range each(field+hardAffinity+".nodeSelectorTerms", hard.NodeSelectorTerms) {
			checkTerm(at, term)
		}
		if len(hard.NodeSelectorTerms) == 0 {
			r.missing(field + hardAffinity + ".nodeSelectorTerms")
		}
	}
	for at, soft := range each(field+softAffinity, affinity.PreferredDuringSchedulingIgnoredDuringExecution) {
		r.weight(at, soft.Weight)
		checkTerm(at+".preference", &soft.Preference)
	}
}

func (r *rules) podAffinity(field repograph.Path, affinity corev1.PodAffinity) {
	checkTerm := func(field repograph.Path, term *corev1.PodAffinityTerm) {
		r.required(field+".topologyKey", term.TopologyKey, labelKey)
		r.selector(field+".labelSelector", term.LabelSelector)
	}
	for at, term := range each(field+hardAffinity, affinity.RequiredDuringSchedulingIgnoredDuringExecution) {
		checkTerm(at, term)
	}
	for at, soft := range each(field+softAffinity, affinity.PreferredDuringSchedulingIgnoredDuringExecution) {
		r.weight(at, soft.Weight)
		checkTerm(at+".podAffinityTerm", &soft.PodAffinityTerm)
	}
}

func (r *rules) weight(field repograph.Path, weight int32) {
	if len(validation.IsInRange(int(weight), 1, 100)) > 0 {
		r.badValue(field+".weight", weight, "must be between 1 and 100")
	}
}
