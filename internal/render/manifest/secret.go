package manifest

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const (
	redacted    = "redacted"
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
)

// RedactAll gives the manifests with the values of Secrets replaced. It leaves the list as it is.
func RedactAll(manifests []*repograph.Manifest) []*repograph.Manifest {
	out := slices.Clone(manifests)
	for i, m := range out {
		if m.Kind == "Secret" && m.SecretDigest == "" {
			out[i] = redact(m)
		}
	}
	return out
}

func redact(m *repograph.Manifest) *repograph.Manifest {
	// The name and address of an Argo CD cluster are its identity, which findings must be able to give.
	isCluster := m.Labels["argocd.argoproj.io/secret-type"] == "cluster" && !m.Encrypted
	values := map[string]string{}
	out := Edit(m, func(fields Fields) {
		for _, section := range []string{"data", "stringData"} {
			encode, placeholder := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }, redacted
			if section == "data" {
				encode, placeholder = func(s string) string { return s }, encode(redacted)
			}
			data, isMapping := fields[section].(Fields)
			if !isMapping && fields[section] != nil {
				fields[section] = placeholder
			}
			for key, value := range data {
				values[key] = encode(text(value))
				if !isCluster || key != "name" && key != "server" {
					data[key] = placeholder
				}
			}
		}
		if m.Annotations[lastApplied] != "" {
			Child(fields, "metadata", "annotations")[lastApplied] = redacted
		}
	})
	encoded, _ := json.Marshal(values) // a map of strings always encodes
	out.SecretDigest = tree.Digest(encoded)
	return out
}
