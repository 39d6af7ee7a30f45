package apiserver

import (
	"regexp"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
)

// defaults are what the API server fills in, by the end of the field's path.
var defaults = map[string]string{
	"dnsPolicy": "ClusterFirst", "schedulerName": "default-scheduler", "terminationGracePeriodSeconds": "30",
	"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
	"hostNetwork": "false", "hostPID": "false", "hostIPC": "false",
	"stdin": "false", "stdinOnce": "false", "tty": "false", "readOnly": "false",
	"protocol": "TCP", "defaultMode": "420", "divisor": "0", "fieldRef.apiVersion": "v1", "expirationSeconds": "3600",
	"initialDelaySeconds": "0", "timeoutSeconds": "1", "periodSeconds": "10", "successThreshold": "1", "failureThreshold": "3",
	"httpGet.scheme": "HTTP", "httpGet.path": "/",
	"completionMode": "NonIndexed", "onPodConditions.status": "True", "podManagementPolicy": "OrderedReady",
	"volumeMode": "Filesystem", "volumeClaimTemplates.apiVersion": "v1", "volumeClaimTemplates.kind": "PersistentVolumeClaim",
	"status.phase": "Pending", "roleRef.apiGroup": "rbac.authorization.k8s.io",
	"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate", "preemptionPolicy": "PreemptLowerPriority",
}

var (
	listIndex = regexp.MustCompile(`\[\d+\]`)
	freeForm  = regexp.MustCompile(`(^|\.)(labels|annotations|matchLabels|nodeSelector|parameters|volumeAttributes|data|values)\.`)
)

// valueOrDefault returns what the API server stores under a key of a mapping. Field ends in that key.
func valueOrDefault(mapping manifest.Fields, field, key string) any {
	if value := mapping[key]; value != nil && value != "" || freeForm.MatchString(field) {
		return value
	}
	switch key {
	case "imagePullPolicy":
		return pullPolicy(text(mapping["image"]))
	case "serviceAccountName":
		return mapping["serviceAccount"]
	case "serviceAccount":
		return mapping["serviceAccountName"]
	}
	steps := strings.Split(listIndex.ReplaceAllString(field, ""), ".")
	if value, ok := defaults[strings.Join(steps[max(0, len(steps)-2):], ".")]; ok {
		return value
	}
	if value, ok := defaults[key]; ok {
		return value
	}
	return nil
}

func pullPolicy(image string) string {
	name, digest, _ := strings.Cut(image[strings.LastIndexByte(image, '/')+1:], "@")
	_, tag, _ := strings.Cut(name, ":")
	switch {
	case variable.MatchString(name):
		return variable.FindString(name) // as unknown as the tag
	case tag == "latest", tag == "" && digest == "":
		return "Always"
	}
	return "IfNotPresent"
}
