package schema

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
)

// Shrink returns the openAPIV3Schema of a CRD as one line of JSON, without its status and its prose. Each part that has
// properties goes into definitions and is referred to with $ref, so that schemas share what they repeat. It changes the root.
func Shrink(root manifest.Fields, definitions map[string]string) string {
	delete(manifest.Child(root, "properties"), "status")
	return encodeSchema(shrink(root, definitions))
}

func shrink(schema manifest.Fields, definitions map[string]string) manifest.Fields {
	for _, keyword := range []string{"description", "example", "externalDocs", "title", "x-kubernetes-map-type"} {
		delete(schema, keyword)
	}
	for _, keyword := range []string{"items", "additionalProperties"} {
		if child, ok := schema[keyword].(manifest.Fields); ok {
			schema[keyword] = shrink(child, definitions)
		}
	}
	properties, ok := schema["properties"].(manifest.Fields)
	if !ok {
		return schema
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if child, ok := properties[name].(manifest.Fields); ok {
			properties[name] = shrink(child, definitions)
		}
	}
	text := encodeSchema(schema)
	digest := tree.Digest([]byte(text))
	name := digest[:8]
	if other, isTaken := definitions[name]; isTaken && other != text {
		name = digest
	}
	definitions[name] = text
	return manifest.Fields{"$ref": name}
}

func encodeSchema(schema manifest.Fields) string {
	data, _ := json.Marshal(schema) // it came from JSON
	return string(data)
}

// IsBundled reports whether the program has a schema of its own for a custom kind.
func IsBundled(apiVersion, kind string) bool {
	_, isBundled := bundled()[apiVersion+" "+kind]
	return isBundled
}
