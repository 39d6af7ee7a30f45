package schema

import (
	"encoding/json"
	"maps"
	"path"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
)

// schemaOfCatalog returns the schema that a JSON Schema file describes, as catalogs publish them.
func schemaOfCatalog(text []byte) lazySchema {
	return shared("json", text, func() *customSchema {
		var root manifest.Fields
		if json.Unmarshal(text, &root) != nil {
			return nil
		}
		definitions := map[string]json.RawMessage{}
		for _, keyword := range []string{"definitions", "$defs"} {
			listed, _ := root[keyword].(manifest.Fields)
			for name, definition := range listed {
				definitions[name], _ = json.Marshal(asCRDSchema(definition)) // it came from JSON
			}
		}
		properties, _ := root["properties"].(manifest.Fields)
		if properties["metadata"] != nil {
			properties["metadata"] = manifest.Fields{} // it is checked against its Go type
		}
		converted, _ := json.Marshal(asCRDSchema(root))
		return compile(converted, definitions)
	})
}

// commonKeywords mean the same in JSON Schema and in a CRD. Each has the type of its value.
var commonKeywords = map[string]string{
	"required": "array", "enum": "array", "pattern": "string", "format": "string", "nullable": "boolean",
	"minLength": "integer", "maxLength": "integer", "minItems": "integer", "maxItems": "integer",
	"x-kubernetes-list-type": "string", "x-kubernetes-list-map-keys": "array", "x-kubernetes-validations": "array",
	"x-kubernetes-int-or-string": "boolean", "x-kubernetes-embedded-resource": "boolean",
}

// asCRDSchema rewrites a JSON Schema in the dialect of a CRD. It leaves out what that can't say, so the result
// may accept more values than the original.
func asCRDSchema(value any) manifest.Fields {
	written, _ := value.(manifest.Fields)
	if ref, isRef := written["$ref"].(string); isRef {
		return manifest.Fields{"$ref": path.Base(ref)}
	}
	converted := maps.Clone(written)
	maps.DeleteFunc(converted, func(keyword string, value any) bool {
		isBound := keyword == "minimum" || keyword == "maximum"
		return !isBound && keyword != "default" && commonKeywords[keyword] != typeOf(value)
	})
	if converted == nil {
		converted = manifest.Fields{}
	}
	convertType(written, converted)
	properties, _ := written["properties"].(manifest.Fields)
	for name, property := range properties {
		manifest.Child(converted, "properties")[name] = asCRDSchema(property)
	}
	// In JSON Schema an object is open unless it says otherwise. In a CRD it is closed.
	isClosed := written["additionalProperties"] == false && written["patternProperties"] == nil
	switch {
	case written["items"] != nil || converted["type"] == "array":
		converted["items"] = asCRDSchema(written["items"])
	case typeOf(written["additionalProperties"]) == "object":
		converted["additionalProperties"] = asCRDSchema(written["additionalProperties"])
	case !isClosed || written["x-kubernetes-preserve-unknown-fields"] == true:
		converted["x-kubernetes-preserve-unknown-fields"] = true
	}
	return converted
}

// convertType sets the one type that a CRD allows. JSON Schema may list several, and "null" among them.
func convertType(written, converted manifest.Fields) {
	types, isList := written["type"].([]any)
	if !isList {
		types = []any{written["type"]}
	}
	if i := slices.Index(types, "null"); i >= 0 {
		converted["nullable"], types = true, slices.Delete(slices.Clone(types), i, i+1)
	}
	if written["format"] == "int-or-string" {
		converted["x-kubernetes-int-or-string"] = true
	} else if len(types) == 1 && typeOf(types[0]) == "string" {
		converted["type"] = types[0]
	}
}
