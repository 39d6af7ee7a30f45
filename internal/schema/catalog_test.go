package schema

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/repograph"
)

func problemsUnder(t *testing.T, jsonSchema, spec string) []string {
	t.Helper()
	graph, object := graphOf(t, queue(spec))
	graph.Schemas = []repograph.Schema{{APIVersion: "example.com/v1", Kind: "Queue", JSON: []byte(jsonSchema)}}
	return problemsIn(t, graph, object)
}

func TestJSONSchemas(t *testing.T) {
	const catalog = `{
		"properties": {"metadata": {"required": ["uid"]}, "spec": {"$ref": "#/$defs/spec"}},
		"$defs": {"spec": {"type": "object", "additionalProperties": false, "properties": {
			"size": {"type": ["integer", "null"], "minimum": 1, "exclusiveMaximum": 10},
			"port": {"oneOf": [{"type": "string"}, {"type": "integer"}]},
			"name": {"type": "string", "pattern": "^(?!kube-)"},
			"open": {"type": "object", "properties": {"size": {"type": "integer"}}},
			"list": {"type": "array"},
			"tags": {"type": "object", "additionalProperties": {"type": "boolean"}},
			"free": true,
			"lost": {"$ref": "#/$defs/lost"},
			"next": {"$ref": "#/$defs/spec"}
		}}}
	}`
	for spec, want := range map[string]string{
		"size: null, port: a, name: web, open: {any: {thing: 1}}, list: [{a: b}], free: {a: b}, lost: {a: b}, next: {next: {size: 1}}": "",
		"sise: 1":         "spec.sise is not a known field; did you mean size?",
		"size: 0":         "spec.size must be greater than or equal to 1",
		"open: {size: a}": "spec.open.size must be a whole number, not a string",
		"tags: {a.b: 1}":  "spec.tags[a.b] must be true or false, not a whole number",
	} {
		expect(t, spec, problemsUnder(t, catalog, spec), want)
	}
}

func TestUnusableJSONSchemasAcceptAnything(t *testing.T) {
	// Each definition refers twice to the next, so the last would unfold 2^60 times.
	var doubling []string
	for i := range 60 {
		doubling = append(doubling, fmt.Sprintf(`"d%d": {"properties": {"a": {"$ref": "#/$defs/d%d"}, "b": {"$ref": "#/$defs/d%[2]d"}}}`, i, i+1))
	}
	for _, text := range []string{"", "[]", "null", "<html>", `{"$ref": "#/$defs/d0", "$defs": {` + strings.Join(doubling, ",") + `}}`} {
		expect(t, text, problemsUnder(t, text, "size: 1"), "")
	}
}

func TestCatalogURLs(t *testing.T) {
	_, object := graphOf(t, queue(""))
	const template = "https://example.com/{{.Group}}/{{ .ResourceKind }}_{{.ResourceAPIVersion}}{{.KindSuffix}}.json"
	if got, want := urlFor(template, namesOf(object.Manifest)), "https://example.com/example.com/queue_v1-example-v1.json"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if CheckTemplate(template) != nil || CheckTemplate("https://example.com/{{ .Other }}") == nil {
		t.Error("a template may use the known names, and no others")
	}
}
