package apiserver

import (
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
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

// freeForm are the keys of mappings whose own keys the user chooses, so that nothing below them has a default.
var freeForm = []string{"labels", "annotations", "matchLabels", "nodeSelector", "parameters", "volumeAttributes", "data", "values"}

// valueOrDefault returns what the API server stores at a field. Mapping holds the field's last key.
func valueOrDefault(mapping manifest.Fields, field repograph.Path) any {
	holder, key := lastKeys(field)
	value, keys := mapping[key], field.MappingKeys()
	if value != nil && value != "" {
		return value
	}
	if slices.ContainsFunc(keys[:len(keys)-1], func(above string) bool { return slices.Contains(freeForm, above) }) {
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
	if value, ok := defaults[holder+"."+key]; ok {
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
	case unknown.Has(name):
		return unknown.Any // as unknown as the tag
	case tag == "latest", tag == "" && digest == "":
		return "Always"
	}
	return "IfNotPresent"
}
