package schema

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	k8sfield "k8s.io/apimachinery/pkg/util/validation/field"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// This file turns the errors of the API server's library into problems.

// fieldNamed returns the field that the library means by a name. The library does not escape keys,
// so only the object shows that spec.labels.a.b is the key "a.b".
func (c *customCheck) fieldNamed(name string) repograph.Path {
	if name = strings.TrimPrefix(name, "."); name == "" || name == "<nil>" {
		return ""
	}
	var field repograph.Path
	for value, rest := any(c.stored), "."+name; rest != ""; {
		var step repograph.Step
		step, rest = nextStep(value, rest)
		field, value = field.Append(step), step.ValueIn(value)
	}
	return field
}

// nextStep cuts from a name the longest key that a value has. What the value lacks is taken as one key.
func nextStep(value any, name string) (step repograph.Step, rest string) {
	if _, isList := value.([]any); isList && strings.HasPrefix(name, "[") {
		index, rest, _ := strings.Cut(name[1:], "]")
		return repograph.Step{Key: index, IsItem: true}, rest
	}
	fields, _ := value.(manifest.Fields)
	for end := len(name); end > 0; end = strings.LastIndexAny(name[:end], ".[") {
		key := name[1:end]
		if name[0] == '[' {
			key = strings.TrimSuffix(key, "]")
		}
		if _, isKey := fields[key]; isKey {
			return repograph.Step{Key: key}, name[end:]
		}
	}
	return repograph.Step{Key: name[1:]}, ""
}

// outOfRange matches the error for a number that its format, such as int32, can't hold.
var outOfRange = regexp.MustCompile(`(?s)^Checked value must be of type \w+ with format (\w+) in (.*)$`)

// reportKeywords reports at most one error for each field, and returns the fields that are at fault.
func (c *customCheck) reportKeywords(errs []error) []repograph.Path {
	first := map[repograph.Path]*openapierrors.Validation{}
	for _, err := range errs {
		failure, isKeyword := errors.AsType[*openapierrors.Validation](err)
		if found := outOfRange.FindStringSubmatch(err.Error()); !isKeyword && found != nil {
			failure = openapierrors.InvalidType(found[2], "body", found[1], nil)
		}
		if failure == nil {
			continue // it only sums up other errors, as for allOf
		}
		if field := c.fieldNamed(failure.Name); first[field] == nil {
			first[field] = failure
		}
	}
	faulty := sortedKeys(first)
	for _, field := range faulty {
		c.reportKeyword(field, first[field])
	}
	return faulty
}

func (c *customCheck) reportKeyword(field repograph.Path, failure *openapierrors.Validation) {
	value := field.ValueIn(c.stored)
	// The library words a failure as "NAME in body should match '^a'".
	demand := strings.TrimPrefix(failure.Error(), failure.Name+" in body ")
	switch failure.Code() {
	case openapierrors.RequiredFailCode:
		if !slices.Contains(c.explained, field) {
			c.missing(field)
		}
	case openapierrors.EnumFailCode:
		var choices []string
		for _, choice := range failure.Values {
			choices = append(choices, fmt.Sprint(choice))
		}
		c.oneOf(field, fmt.Sprint(value), choices...)
	case openapierrors.InvalidTypeCode:
		want, _, _ := strings.Cut(strings.TrimPrefix(demand, "must be of type "), ":")
		c.reportType(field, value, want)
	case openapierrors.PatternFailCode:
		c.badValue(field, value, "%s, and %s does not", strings.Replace(demand, "should", "must", 1), c.quoted(value))
	default:
		c.badValue(field, value, "%s", strings.Replace(demand, "should", "must", 1))
	}
}

// reportType reports a value that lacks what the library wants: some types, or a format such as date-time.
func (c *customCheck) reportType(field repograph.Path, value any, want string) {
	want, _, _ = strings.Cut(want, ",")
	if s := c.schemaAt(field); s != nil && s.Type != "" && s.Type != typeOf(value) {
		want = s.Type
	}
	switch {
	case value == nil:
		c.badValue(field, nil, "is an empty item")
	case typeNames[want] != "":
		c.wrongType(field, value, want)
	default:
		c.badValue(field, value, "must have the format %s, and %s does not", want, c.quoted(value))
	}
}

// schemaAt returns the part of the schema that describes a field, or nil.
func (c *customCheck) schemaAt(field repograph.Path) *structuralschema.Structural {
	s := c.schema.structural
	for _, step := range field.Steps() {
		property, isListed := s.Properties[step.Key]
		switch {
		case step.IsItem:
			s = s.Items
		case isListed:
			s = &property
		case s.AdditionalProperties != nil:
			s = s.AdditionalProperties.Structural
		default:
			s = nil
		}
		if s == nil {
			return nil
		}
	}
	return s
}

// unmatched is a field that fails one of the keywords oneOf, anyOf and not.
type unmatched struct {
	field   repograph.Path
	keyword string
}

var alternativesError = regexp.MustCompile(`^(".*") must [a-z ]+ \((oneOf|anyOf|not)\)`)

// unmatchedAlternatives returns the outermost of such fields. Those inside belong to an alternative that may not be meant.
func (c *customCheck) unmatchedAlternatives(errs []error) []unmatched {
	keywords := map[repograph.Path]string{}
	for _, err := range errs {
		if found := alternativesError.FindStringSubmatch(err.Error()); found != nil {
			name, _ := strconv.Unquote(found[1]) // the library quoted it
			keywords[c.fieldNamed(name)] = found[2]
		}
	}
	var outermost []unmatched
	for _, field := range sortedKeys(keywords) {
		if !slices.ContainsFunc(outermost, func(outer unmatched) bool { return field.Within(outer.field) }) {
			outermost = append(outermost, unmatched{field, keywords[field]})
		}
	}
	return outermost
}

func (c *customCheck) reportAlternatives(failure unmatched) {
	if c.touchesUnknown(failure.field) {
		return
	}
	var keywords structuralschema.ValueValidation
	if s := c.schemaAt(failure.field); s != nil {
		keywords = *s.ValueValidation
	}
	p := Problem{Kind: BrokenRule, Field: failure.field, Text: c.written(failure.field.ValueIn(c.stored))}
	switch failure.keyword {
	case "oneOf":
		p.Message = "must have exactly one of " + describeAlternatives(keywords.OneOf)
	case "anyOf":
		p.Message = "must have one of " + describeAlternatives(keywords.AnyOf)
	default:
		p.Message = "has a form that its CRD forbids"
	}
	c.add(p)
}

// describeAlternatives lists the fields that the alternatives require, if they differ in nothing else.
func describeAlternatives(alternatives []structuralschema.NestedValueValidation) string {
	const inGeneral = "the forms that its CRD lists"
	var names []string
	for _, alternative := range alternatives {
		name := strings.Join(alternative.Required, " with ")
		if name == "" || slices.Contains(names, name) {
			return inGeneral
		}
		names = append(names, name)
	}
	return cmp.Or(strings.Join(names, ", "), inGeneral)
}

// byField sorts errors, which the library finds in the order of a Go map.
func byField(errs k8sfield.ErrorList) k8sfield.ErrorList {
	slices.SortStableFunc(errs, func(a, b *k8sfield.Error) int { return cmp.Compare(a.Field, b.Field) })
	return errs
}

// reportEmbedded reports the faults in the apiVersion, kind and metadata of an object inside the object.
func (c *customCheck) reportEmbedded(errs k8sfield.ErrorList) {
	for _, err := range byField(errs) {
		if field := c.fieldNamed(err.Field); err.Type == k8sfield.ErrorTypeRequired {
			c.missing(field)
		} else {
			c.badValue(field, field.ValueIn(c.stored), "is not valid for a Kubernetes object")
		}
	}
}

// reportRepeated reports the items that repeat an earlier one, in a list that is a set or a map.
func (c *customCheck) reportRepeated(errs k8sfield.ErrorList) {
	for _, err := range byField(errs) {
		if err.Type != k8sfield.ErrorTypeDuplicate {
			continue // an item of the wrong type has been reported
		}
		key := c.written(err.BadValue)
		if fields, isMapping := err.BadValue.(manifest.Fields); isMapping {
			key = c.listKey(fields, sortedKeys(fields))
		}
		message := "repeats " + cmp.Or(key, "an earlier item")
		c.add(Problem{Field: c.fieldNamed(err.Field), Message: message, Hint: "remove one of the two"})
	}
}
