package schema

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gitopsvet/gitopsvet/internal/suggest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"

	"github.com/gitopsvet/gitopsvet/repograph"
)

func (r *rules) container(field repograph.Path, c *corev1.Container, volumes []string) {
	r.required(field+".name", c.Name, dnsLabel)
	r.required(field+".image", c.Image)
	choice(r, field+".imagePullPolicy", c.ImagePullPolicy, "Always", "IfNotPresent", "Never")
	choice(r, field+".terminationMessagePolicy", c.TerminationMessagePolicy, "File", "FallbackToLogsOnError")
	names := map[string]bool{}
	for at, port := range each(field+".ports", c.Ports) {
		r.text(at+".name", port.Name, portName)
		r.unique(at+".name", port.Name, names)
		r.portNumber(at+".containerPort", port.ContainerPort)
		r.protocol(at, port.Protocol)
	}
	r.environment(field, c)
	r.mounts(field, c.VolumeMounts, volumes)
	r.resources(field+".resources", c.Resources)
	r.probe(field+".livenessProbe", c.LivenessProbe, true)
	r.probe(field+".startupProbe", c.StartupProbe, true)
	r.probe(field+".readinessProbe", c.ReadinessProbe, false)
	if hook := valueOf(c.Lifecycle).PostStart; hook != nil {
		r.exactlyOne(field+".lifecycle.postStart", *hook, "a handler, such as exec")
	}
	if hook := valueOf(c.Lifecycle).PreStop; hook != nil {
		r.exactlyOne(field+".lifecycle.preStop", *hook, "a handler, such as exec")
	}
	if context := c.SecurityContext; context != nil {
		r.identity(field+".securityContext", context.RunAsUser, context.RunAsGroup, context.SeccompProfile)
		if valueOf(context.Privileged) && context.AllowPrivilegeEscalation != nil && !*context.AllowPrivilegeEscalation {
			r.badValue(field+".securityContext.privileged", true, "can't be true while allowPrivilegeEscalation is false")
		}
	}
}

func (r *rules) protocol(field repograph.Path, protocol corev1.Protocol) {
	choice(r, field+".protocol", protocol, "TCP", "UDP", "SCTP")
}

func (r *rules) portNumber(field repograph.Path, port int32) {
	if port == 0 {
		r.missing(field)
	} else if len(validation.IsValidPortNum(int(port))) > 0 {
		r.badValue(field, port, "must be between 1 and 65535")
	}
}

func (r *rules) port(field repograph.Path, port intstr.IntOrString) {
	if port.Type == intstr.Int {
		r.portNumber(field, port.IntVal)
	} else {
		r.required(field, port.StrVal, portName)
	}
}

var (
	envName   = textRule{validation.IsRelaxedEnvVarName, "printable ASCII characters other than '='"}
	podFields = []string{
		"metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.serviceAccountName", "spec.host",
		"status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs",
	}
)

func (r *rules) environment(field repograph.Path, c *corev1.Container) {
	for at, variable := range each(field+".env", c.Env) {
		r.required(at+".name", variable.Name, envName)
		from := variable.ValueFrom
		if from == nil {
			continue
		}
		if r.exactlyOne(at+".valueFrom", *from, "a source, such as secretKeyRef"); variable.Value != "" {
			r.add(Problem{Field: at + ".valueFrom", Text: "valueFrom", Message: "can't be set together with value", Hint: "remove one; a patch does that with value: null"})
		}
		switch {
		case from.SecretKeyRef != nil:
			r.required(at+".valueFrom.secretKeyRef.name", from.SecretKeyRef.Name, subdomain)
			r.required(at+".valueFrom.secretKeyRef.key", from.SecretKeyRef.Key, dataKey)
		case from.ConfigMapKeyRef != nil:
			r.required(at+".valueFrom.configMapKeyRef.name", from.ConfigMapKeyRef.Name, subdomain)
			r.required(at+".valueFrom.configMapKeyRef.key", from.ConfigMapKeyRef.Key, dataKey)
		case from.FieldRef != nil && !strings.Contains(from.FieldRef.FieldPath, "['"):
			r.oneOf(at+".valueFrom.fieldRef.fieldPath", from.FieldRef.FieldPath, podFields...)
		}
	}
	for at, from := range each(field+".envFrom", c.EnvFrom) {
		r.exactlyOne(at, *from, "configMapRef or secretRef")
		if from.SecretRef != nil {
			r.required(at+".secretRef.name", from.SecretRef.Name)
		} else if from.ConfigMapRef != nil {
			r.required(at+".configMapRef.name", from.ConfigMapRef.Name)
		}
	}
}

func (r *rules) mounts(field repograph.Path, mounts []corev1.VolumeMount, volumes []string) {
	paths := map[string]bool{}
	for at, mount := range each(field+".volumeMounts", mounts) {
		r.required(at+".name", mount.Name)
		r.required(at+".mountPath", mount.MountPath)
		r.unique(at+".mountPath", mount.MountPath, paths)
		r.relative(at+".subPath", mount.SubPath)
		choice(r, at+".mountPropagation", valueOf(mount.MountPropagation), "None", "HostToContainer", "Bidirectional")
		if mount.Name == "" || slices.Contains(volumes, mount.Name) || slices.ContainsFunc(volumes, unknown.Has) {
			continue
		}
		// The volume may be in the live object, or a webhook may add it.
		p := Problem{Kind: MissingField, Field: at + ".name", Text: mount.Name, Message: "names the volume " + quote(mount.Name) + ", which the pod does not have"}
		if nearest := suggest.Nearest(mount.Name, volumes); nearest != "" {
			p.Hint = "did you mean " + nearest + "?"
		} else if len(volumes) > 0 {
			p.Hint = "add the volume, or mount one of " + strings.Join(volumes, ", ")
		}
		r.add(p)
	}
}

func (r *rules) resources(field repograph.Path, resources corev1.ResourceRequirements) {
	check := func(field repograph.Path, amounts corev1.ResourceList) {
		for _, name := range sortedKeys(amounts) {
			at, amount := field.Key(string(name)), amounts[name]
			if !strings.Contains(string(name), "/") && !strings.HasPrefix(string(name), "hugepages-") {
				r.oneOf(at, string(name), "cpu", "memory", "ephemeral-storage")
			}
			if amount.Sign() < 0 {
				r.badValue(at, amount.String(), "can't be negative")
			}
		}
	}
	check(field+".requests", resources.Requests)
	check(field+".limits", resources.Limits)
	for _, name := range sortedKeys(resources.Requests) {
		request := resources.Requests[name]
		limit, isLimited := resources.Limits[name]
		if isLimited && request.Cmp(limit) > 0 && !slices.Contains(r.unknown, field.Key("limits", string(name))) {
			r.badValue(field.Key("requests", string(name)), request.String(), "is %s, which is above its limit of %s", &request, &limit)
		}
	}
}

func (r *rules) probe(field repograph.Path, probe *corev1.Probe, restarts bool) {
	if probe == nil {
		return
	}
	r.exactlyOne(field, probe.ProbeHandler, "a handler, such as httpGet")
	switch {
	case probe.HTTPGet != nil:
		r.port(field+".httpGet.port", probe.HTTPGet.Port)
		choice(r, field+".httpGet.scheme", probe.HTTPGet.Scheme, "HTTP", "HTTPS")
	case probe.TCPSocket != nil:
		r.port(field+".tcpSocket.port", probe.TCPSocket.Port)
	case probe.GRPC != nil:
		r.portNumber(field+".grpc.port", probe.GRPC.Port)
	case probe.Exec != nil && len(probe.Exec.Command) == 0:
		r.missing(field + ".exec.command")
	}
	atLeast(r, field+".initialDelaySeconds", &probe.InitialDelaySeconds, 0)
	atLeast(r, field+".periodSeconds", &probe.PeriodSeconds, 0)
	atLeast(r, field+".timeoutSeconds", &probe.TimeoutSeconds, 0)
	atLeast(r, field+".failureThreshold", &probe.FailureThreshold, 0)
	atLeast(r, field+".successThreshold", &probe.SuccessThreshold, 0)
	if restarts && probe.SuccessThreshold > 1 {
		r.badValue(field+".successThreshold", probe.SuccessThreshold, "must be 1")
	}
}
