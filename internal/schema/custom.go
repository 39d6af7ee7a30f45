package schema

import (
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// customCheck is the check of one object of a custom kind. The API server's library decides what is wrong,
// and this code finds the field and the words for it.
type customCheck struct {
	*checker
	schema *customSchema
	// sent is the object as git has it. stored is what the API server makes of it: pruned, and with defaults.
	sent, stored manifest.Fields
	// live is the stored object that this one updates, or nil for a new one.
	live manifest.Fields
	// faulty are the fields that fail a keyword, such as their type.
	faulty []repograph.Path
	// explained are the required fields that another problem accounts for, such as their misspelling.
	explained []repograph.Path
}

// newCustomCheck prepares the check of a manifest. Live is the manifest that it updates, or nil.
func newCustomCheck(c *checker, schema *customSchema, m, live *repograph.Manifest) *customCheck {
	check := &customCheck{checker: c, schema: schema, sent: sentFields(m)}
	check.stored = schema.store(check.sent)
	check.findUnknown(check.sent, "")
	if m.Name == "" || m.NameVaries {
		c.unknown = append(c.unknown, "metadata.name")
	}
	if live != nil {
		check.live = schema.store(sentFields(live))
	}
	return check
}

// sentFields returns the part of a manifest that a CRD's schema applies to, with numbers as the library takes them.
func sentFields(m *repograph.Manifest) manifest.Fields {
	var fields manifest.Fields
	_ = m.Unmarshal(&fields) // it is a JSON object
	delete(fields, "status")
	delete(fields, "sops")
	fields["metadata"] = manifest.Fields{"name": m.Name}
	return fields
}

// store returns a copy of an object as the API server has it when it begins to validate.
func (s *customSchema) store(written manifest.Fields) manifest.Fields {
	stored := runtime.DeepCopyJSON(written)
	pruning.Prune(stored, s.structural, true)
	defaulting.PruneNonNullableNullsWithoutDefaults(stored, s.structural)
	defaulting.Default(stored, s.structural)
	return stored
}

// findUnknown records the values that are not in git. A key that is not in git could be any, so it counts
// for the whole of its mapping.
func (c *customCheck) findUnknown(value any, field repograph.Path) {
	switch value := value.(type) {
	case string:
		if unknown.Has(value) {
			c.unknown = append(c.unknown, field)
		}
	case []any:
		for i, item := range value {
			c.findUnknown(item, field.Index(i))
		}
	case manifest.Fields:
		for key, child := range value {
			if unknown.Has(key) {
				c.unknown = append(c.unknown, field)
			}
			c.findUnknown(child, field.Key(key))
		}
	}
}

// run takes the steps of the API server, in its order.
func (c *customCheck) run() {
	c.reportDropped(c.sent, c.stored, nodeOfSchema(c.schema.structural), place{})
	c.checkKeywords()
	c.reportEmbedded(objectmeta.Validate(nil, c.stored, c.schema.structural, false))
	c.reportRepeated(listtype.ValidateListSetsAndMaps(nil, c.schema.structural, c.stored))
	c.checkRules()
}

// reportDropped reports each field that is written and not stored: it is unknown, or it is null.
func (c *customCheck) reportDropped(written, stored any, shape lazyNode, at place) {
	n := &node{}
	if shape != nil {
		n = shape()
	}
	if items, isList := written.([]any); isList && n.items != nil { // any other list is reported as a wrong type
		for i, item := range items {
			c.reportDropped(item, stored.([]any)[i], n.items, at.index(i))
		}
	}
	fields, _ := written.(manifest.Fields)
	if kept, _ := stored.(manifest.Fields); len(fields) > 0 && len(kept) == 0 && n.isBareMapping() {
		c.add(Problem{
			Kind: PrunedFields, Field: at.field, Message: "has no fields in its CRD, so all that it holds is dropped",
			Hint: "declare them in the CRD, or set `x-kubernetes-preserve-unknown-fields: true` there",
		})
		return
	}
	for _, key := range sortedKeys(fields) {
		value, isStored := stored.(manifest.Fields)[key]
		switch below := at.key(n, key); {
		case isStored:
			if kind := typeOf(value); kind == "object" || kind == "array" {
				c.reportDropped(fields[key], value, n.child(key), below)
			}
		case n.child(key) != nil:
			c.reportNull(key, below)
		case !unknown.Has(key):
			if meant := c.unknownField(key, fields, below); slices.Contains(n.required, meant) {
				c.explained = append(c.explained, at.field.Key(meant))
			}
		}
	}
}

// reportNull leaves a required field to be reported as missing.
func (c *customCheck) reportNull(key string, at place) {
	types := at.holder.child(key)().types
	if len(types) == 0 || slices.Contains(at.holder.required, key) {
		return
	}
	c.add(Problem{
		Kind: NullField, Field: at.field, Text: key,
		Message: "is empty, and must be " + typeNames[types[0]], Hint: "give it a value, or remove the key",
	})
}

// checkKeywords applies the OpenAPI keywords: types, required fields, bounds, patterns and alternatives.
func (c *customCheck) checkKeywords() {
	errs := c.validate(c.schema.whole)
	unmatched := c.unmatchedAlternatives(errs)
	if len(unmatched) > 0 {
		errs = c.validate(c.schema.plain())
	}
	c.faulty = c.reportKeywords(errs)
	for _, failure := range unmatched {
		// The fault of a single field says more, and it may be why no alternative fits.
		if !slices.ContainsFunc(c.faulty, func(field repograph.Path) bool { return field.Within(failure.field) }) {
			c.reportAlternatives(failure)
		}
	}
}

func (c *customCheck) validate(validator validation.SchemaValidator) []error {
	if c.live == nil {
		return validator.Validate(c.stored).Errors
	}
	return validator.ValidateUpdate(c.stored, c.live, validation.WithRatcheting(c.correlated())).Errors
}

// correlated pairs the fields of an update with the live ones. The API server lets a value pass that does not change.
func (c *customCheck) correlated() *common.CorrelatedObject {
	return common.NewCorrelatedObject(c.stored, c.live, &model.Structural{Structural: c.schema.structural})
}
