package schema

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// customSchema is the schema of a custom kind, in the forms that the API server's library works on.
type customSchema struct {
	structural *structuralschema.Structural
	// whole checks every keyword. plain leaves out oneOf, anyOf and not, and so the errors of their alternatives.
	whole validation.SchemaValidator
	plain func() validation.SchemaValidator
	rules *celRules
}

// lazySchema compiles a schema on first use. It returns nil for one that no API server would accept.
type lazySchema func() *customSchema

// compiled has a lazySchema for each distinct text, so that revisions and clusters with the same CRD share the work.
var compiled sync.Map

// schemaOfCRD returns the schema that the openAPIV3Schema of a CRD describes.
func schemaOfCRD(root []byte) lazySchema {
	return shared("crd", root, func() *customSchema { return compile(root, nil) })
}

func shared(format string, text []byte, build func() *customSchema) lazySchema {
	type key struct {
		format string
		digest [sha256.Size]byte
	}
	known, _ := compiled.LoadOrStore(key{format, sha256.Sum256(text)}, lazySchema(sync.OnceValue(build)))
	return known.(lazySchema)
}

// compile reads a schema in the dialect of a CRD. Unlike a CRD, it may refer to definitions with $ref.
func compile(root json.RawMessage, definitions map[string]json.RawMessage) *customSchema {
	l := &linker{definitions: definitions, linked: map[string]sizedSchema{}}
	props, isValid := l.read(root)
	if !isValid || props.size > maxSchemaSize {
		return nil
	}
	// The status is the controller's to write. It is not in git, and an applier does not send it.
	props.Properties = maps.Clone(props.Properties)
	delete(props.Properties, "status")
	props.Required = slices.DeleteFunc(slices.Clone(props.Required), func(key string) bool { return key == "status" })

	structural, err := structuralschema.NewStructural(&props.JSONSchemaProps)
	if err != nil {
		return nil
	}
	whole, _, err := validation.NewSchemaValidator(&props.JSONSchemaProps)
	if err != nil {
		return nil
	}
	plain := sync.OnceValue(func() validation.SchemaValidator { return withoutAlternatives(&props.JSONSchemaProps) })
	return &customSchema{structural: structural, whole: whole, plain: plain, rules: compileRules(structural)}
}

func withoutAlternatives(props *apiextensions.JSONSchemaProps) validation.SchemaValidator {
	var plain spec.Schema
	// The same schema has been converted once, so this does not fail.
	_ = validation.ConvertJSONSchemaPropsWithPostProcess(props, &plain, func(s *spec.Schema) error {
		s.OneOf, s.AnyOf, s.Not = nil, nil, nil
		return validation.StripUnsupportedFormatsPostProcess(s)
	})
	return validation.NewSchemaValidatorFromOpenAPI(&plain)
}

// maxSchemaSize bounds the number of fields that references may unfold into.
const maxSchemaSize = 100_000

// sizedSchema is a schema without references, and the number of fields in it.
type sizedSchema struct {
	apiextensions.JSONSchemaProps
	size int
}

// linker puts each definition in the place of the references to it.
type linker struct {
	definitions map[string]json.RawMessage
	linked      map[string]sizedSchema
}

func (l *linker) read(text json.RawMessage) (_ sizedSchema, isValid bool) {
	var written apiextensionsv1.JSONSchemaProps
	var props apiextensions.JSONSchemaProps
	if json.Unmarshal(text, &written) != nil {
		return sizedSchema{}, false
	}
	if apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&written, &props, nil) != nil {
		return sizedSchema{}, false
	}
	size := l.link(&props)
	return sizedSchema{props, size}, true
}

// link resolves the references in a schema, and returns its size.
func (l *linker) link(props *apiextensions.JSONSchemaProps) int {
	if props.Ref != nil {
		target := l.definition(*props.Ref)
		*props = target.JSONSchemaProps
		return target.size
	}
	if _, err := regexp.Compile(props.Pattern); err != nil {
		props.Pattern = "" // JSON Schema allows more than Go does, and the library would fail every value
	}
	size := 1
	for name, property := range props.Properties {
		size += l.link(&property)
		props.Properties[name] = property
	}
	if props.Items != nil && props.Items.Schema != nil {
		size += l.link(props.Items.Schema)
	}
	if props.AdditionalProperties != nil && props.AdditionalProperties.Schema != nil {
		size += l.link(props.AdditionalProperties.Schema)
	}
	return min(size, maxSchemaSize+1)
}

// definition returns a definition by its name. One that is missing or broken accepts anything,
// and so does a definition where it occurs inside itself.
func (l *linker) definition(name string) sizedSchema {
	if _, isKnown := l.linked[name]; !isKnown {
		l.linked[name] = sizedSchema{apiextensions.JSONSchemaProps{XPreserveUnknownFields: new(true)}, 1}
		if definition, isValid := l.read(l.definitions[name]); isValid {
			l.linked[name] = definition
		}
	}
	return l.linked[name]
}
