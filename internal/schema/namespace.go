package schema

import (
	"regexp"

	"github.com/gitopsvet/gitopsvet/repograph"
)

var policyVersion = regexp.MustCompile(`^(latest|v1\.(0|[1-9]\d*))$`)

// NamespaceLabels returns what admission refuses in the labels of a Namespace that a controller makes.
func NamespaceLabels(labels map[string]string) []Problem {
	r := rules{checker: &checker{}}
	r.namespace(labels)
	return r.problems
}

// namespace checks the labels that Pod Security admission reads. It is on in every cluster.
func (r *rules) namespace(labels map[string]string) {
	at := repograph.Path("metadata.labels")
	for _, mode := range []string{"enforce", "audit", "warn"} {
		key := "pod-security.kubernetes.io/" + mode
		if level, isSet := labels[key]; isSet {
			r.oneOf(at.Key(key), level, "privileged", "baseline", "restricted")
		}
		if version, isSet := labels[key+"-version"]; isSet && !policyVersion.MatchString(version) {
			const message = "must be latest or a version such as v1.34, and %s is not"
			r.badValue(at.Key(key+"-version"), version, message, r.quoted(version))
		}
	}
}
