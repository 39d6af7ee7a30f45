package schema

import (
	"encoding/base64"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// copyTooLarge returns the problem of an object whose copy does not fit into its annotations.
func copyTooLarge(object *repograph.Object) []Problem {
	if !object.Handling.KeepsCopy {
		return nil
	}
	m := object.Manifest
	size := len(m.JSON)
	for key, value := range m.Annotations {
		size += len(key) + len(value)
	}
	isEncoded := len(m.SecretValues) > 0 && hasOnlyData(m)
	for _, value := range m.SecretValues {
		if isEncoded {
			size += base64.StdEncoding.EncodedLen(len(value))
		} else {
			size += len(value)
		}
	}
	if size <= apivalidation.TotalAnnotationSizeLimitB {
		return nil
	}
	return []Problem{{
		Kind: TooLarge, Field: "metadata.name",
		Message: "it is larger than 256 KiB, and a client-side apply copies all of it into an annotation, which may not be that large",
		Hint:    "set the sync option `ServerSideApply=true`, on the object or on its Application",
	}}
}

func hasOnlyData(secret *repograph.Manifest) bool {
	var sections struct {
		StringData map[string]any `json:"stringData"`
	}
	_ = secret.Unmarshal(&sections) // a field of the wrong type stays empty
	return len(sections.StringData) == 0
}
