package manifest

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/secret"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const redacted = "redacted"

// RedactAll returns the manifests with the values of Secrets moved out of their JSON. It does not change the list.
func RedactAll(manifests []*repograph.Manifest) []*repograph.Manifest {
	out := slices.Clone(manifests)
	for i, m := range out {
		if m.SecretDigest == "" && secret.IsType(m.APIVersion, m.Kind) {
			out[i] = redact(m)
		}
	}
	return out
}

func redact(m *repograph.Manifest) *repograph.Manifest {
	// The name, address and project of an Argo CD cluster are its identity, which findings must be able to print.
	isCluster := m.Labels["argocd.argoproj.io/secret-type"] == "cluster" && !m.Encrypted
	placeholders := map[string]string{"data": base64.StdEncoding.EncodeToString([]byte(redacted)), "stringData": redacted}
	values, encoded := map[string]string{}, map[string][]byte{}
	out := Edit(m, func(fields Fields) {
		// A key of stringData overrides the same key of data.
		for _, section := range []string{"data", "stringData"} {
			data, _ := fields[section].(Fields)
			for key, written := range data {
				value := secretValue(section, written)
				encoded[key] = []byte(value)
				if !isCluster || key != "name" && key != "server" && key != "project" {
					values[key] = value
					data[key] = placeholderFor(section, written, placeholders[section])
				}
			}
		}
		redactStrays(fields, nil, func(key, value string) { values[key], encoded[key] = value, []byte(value) })
	})
	all, _ := json.Marshal(encoded) // a map of bytes always encodes
	out.SecretDigest = tree.Digest(all)
	out.SecretValues = values
	return out
}

// redactStrays takes out the values that stand outside data and stringData, as after a slip in a key or an indent.
func redactStrays(field any, keys []string, keep func(key, value string)) any {
	switch field := field.(type) {
	case nil:
	case Fields:
		if len(keys) == 1 && (keys[0] == "data" || keys[0] == "stringData") {
			break
		}
		for key, child := range field {
			field[key] = redactStrays(child, append(keys, key), keep)
		}
	case []any:
		for i, item := range field {
			field[i] = redactStrays(item, append(keys, strconv.Itoa(i)), keep)
		}
	default:
		if secret.IsValue(keys) {
			if keys[len(keys)-1] != secret.LastApplied { // it only repeats the others
				keep(strings.Join(keys, "/"), text(field))
			}
			return redacted
		}
	}
	return field
}

// placeholderFor keeps the fault of a value that the API server would refuse.
func placeholderFor(section string, written any, placeholder string) any {
	value, isText := written.(string)
	_, err := base64.StdEncoding.DecodeString(value)
	switch written.(type) {
	case Fields:
		return Fields{}
	case []any:
		return []any{}
	}
	switch {
	case !isText && written != nil:
		return 0
	case section == "data" && err != nil && !unknown.Has(value):
		return "not base64"
	}
	return placeholder
}

// secretValue decodes a value of data. One that is not base64, such as a variable, stays as it is written.
func secretValue(section string, written any) string {
	decoded, err := base64.StdEncoding.DecodeString(text(written))
	if section != "data" || err != nil {
		return text(written)
	}
	return string(decoded)
}
