package missingpruneguard

import "strings"

// values are a chart's settings, which have no schema.
type values map[string]any

// persist reports whether the values, at any depth, ask the chart for a claim of its own.
func (v values) persist() bool {
	if v["enabled"] == false {
		return false
	}
	for key, value := range v {
		section, _ := value.(map[string]any)
		switch strings.ToLower(key) {
		case "persistence", "persistentvolume", "persistentvolumeclaim":
			if values(section).claims() {
				return true
			}
		default:
			if values(section).persist() {
				return true
			}
		}
	}
	return false
}

// claims reads a persistence section, which is one volume or a map of named ones.
func (v values) claims() bool {
	for _, key := range []string{"existingClaim", "existingClaimName", "claimName"} {
		if name, _ := v[key].(string); name != "" {
			return false
		}
	}
	annotations, _ := v["annotations"].(map[string]any)
	kind, _ := v["type"].(string)
	isClaim := kind == "" || kind == "pvc" || kind == "persistentVolumeClaim"
	kept := v["retain"] == true || v["resourcePolicy"] == "keep" || annotations["helm.sh/resource-policy"] == "keep"
	if v["enabled"] == false || !isClaim || kept {
		return false
	}
	for _, value := range v {
		if volume, _ := value.(map[string]any); values(volume).claims() {
			return true
		}
	}
	return v["enabled"] == true || v["size"] != nil
}
