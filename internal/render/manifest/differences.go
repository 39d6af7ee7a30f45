package manifest

import (
	"maps"
	"reflect"
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// Differences returns the fields in which one manifest is written otherwise than another, in order.
// A list whose length differs is one field.
func Differences(a, b *repograph.Manifest) []repograph.Path {
	if a.Equal(b) {
		return nil
	}
	return differences("", withSecretValues(a), withSecretValues(b))
}

// withSecretValues decodes a manifest, and puts back the values that were taken out of a Secret.
func withSecretValues(m *repograph.Manifest) Fields {
	fields := FieldsOf(m)
	for _, section := range []string{"data", "stringData"} {
		data, _ := fields[section].(Fields)
		for key := range data {
			if value, isSecret := m.SecretValues[key]; isSecret {
				data[key] = value
			}
		}
	}
	return fields
}

func differences(at repograph.Path, a, b any) []repograph.Path {
	aFields, aIsMapping := a.(Fields)
	bFields, bIsMapping := b.(Fields)
	aItems, aIsList := a.([]any)
	bItems, bIsList := b.([]any)
	var found []repograph.Path
	switch {
	case (aIsMapping || a == nil) && (bIsMapping || b == nil):
		keys := slices.AppendSeq(slices.Collect(maps.Keys(aFields)), maps.Keys(bFields))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			found = append(found, differences(at.Key(key), aFields[key], bFields[key])...)
		}
	case aIsList && bIsList && len(aItems) == len(bItems):
		for i := range aItems {
			found = append(found, differences(at.Index(i), aItems[i], bItems[i])...)
		}
	case !reflect.DeepEqual(a, b):
		found = append(found, at)
	}
	return found
}
