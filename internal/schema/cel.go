package schema

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxRuleCost bounds the work of all the rules on one object, in CEL's units. A CRD is untrusted. This is what the
// API server allows a single rule, and a tenth of what it allows an object.
const maxRuleCost = 1_000_000

// celRules are the x-kubernetes-validations of a schema.
//
// The library tells of a rule only by the message of its error. So each rule gets its number for a message,
// which leads back to the rule as written. That also keeps a messageExpression from printing a value.
type celRules struct {
	written   []apiextensionsv1.ValidationRule
	validator func() *cel.Validator
}

var (
	ruleNumber  = regexp.MustCompile(`(^|evaluating rule: |for rule: )#(\d+)$`)
	readsStatus = regexp.MustCompile(`\bstatus\b`)
)

// compileRules takes the messages out of a schema's rules. It leaves the slow part to the first object that needs it.
func compileRules(root *structuralschema.Structural) *celRules {
	root.XValidations = slices.DeleteFunc(root.XValidations, func(rule apiextensionsv1.ValidationRule) bool {
		return readsStatus.MatchString(rule.Rule)
	})
	r := &celRules{}
	r.number(root)
	r.validator = sync.OnceValue(func() *cel.Validator { return cel.NewValidator(root, true, maxRuleCost) })
	return r
}

func (r *celRules) number(s *structuralschema.Structural) {
	if s == nil {
		return
	}
	for i, rule := range s.XValidations {
		s.XValidations[i] = apiextensionsv1.ValidationRule{
			Rule: rule.Rule, OptionalOldSelf: rule.OptionalOldSelf, Message: "#" + strconv.Itoa(len(r.written)),
		}
		r.written = append(r.written, rule)
	}
	for _, name := range sortedKeys(s.Properties) {
		r.number(new(s.Properties[name]))
	}
	r.number(s.Items)
	if s.AdditionalProperties != nil {
		r.number(s.AdditionalProperties.Structural)
	}
}

// isTransition reports whether a rule compares a value with the live one.
func isTransition(rule apiextensionsv1.ValidationRule) bool {
	return strings.Contains(rule.Rule, "oldSelf")
}

// brokenRule is a rule that does not hold.
type brokenRule struct {
	apiextensionsv1.ValidationRule
	// self is the value that the rule is about.
	self repograph.Path
	// isFalse is set when the rule gave an answer. Otherwise it could not be evaluated, which the API server refuses too.
	isFalse bool
}

// selfField matches a field that a rule reads, such as self.sync.name.
var selfField = regexp.MustCompile(`\bself((?:\.\w+)+)`)

// blamed returns the field that a rule names in its fieldPath, or else the first that it reads and git has.
func (c *customCheck) blamed(rule brokenRule) repograph.Path {
	if rule.FieldPath != "" {
		return rule.self.Append(repograph.ParsePath(strings.ReplaceAll(rule.FieldPath, "'", `"`)).Steps()...)
	}
	for _, found := range selfField.FindAllStringSubmatch(rule.Rule, -1) {
		field := rule.self
		// The last name may be that of a method, as in self.url.startsWith.
		for _, key := range repograph.ParsePath(found[1]).Keys() {
			if field.Key(key).ValueIn(c.sent) == nil {
				break
			}
			field = field.Key(key)
		}
		if field != rule.self {
			return field
		}
	}
	return rule.self
}

// demand returns the rule's message, or else its expression, on one line.
func (r brokenRule) demand() string {
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(cmp.Or(r.Message, r.Rule)), " "))
}

// brokenRules runs the rules. It passes over one that does not compile, which may be for a newer Kubernetes.
func (c *customCheck) brokenRules() (broken []brokenRule, isWithinLimit bool) {
	if len(c.schema.rules.written) == 0 || slices.Contains(c.unreliable(), "") {
		return nil, true
	}
	var live any
	var options []cel.Option
	if c.live != nil {
		live, options = c.live, []cel.Option{cel.WithRatcheting(c.correlated())}
	}
	validator, object := c.schema.rules.validator(), c.withoutUnreliable()
	errs, budget := validator.Validate(context.Background(), nil, nil, object, live, maxRuleCost, options...)
	if budget < 0 {
		return nil, false
	}
	for _, err := range byField(errs) {
		found := ruleNumber.FindStringSubmatch(err.Detail)
		if found == nil {
			continue
		}
		if number, _ := strconv.Atoi(found[2]); number < len(c.schema.rules.written) {
			broken = append(broken, brokenRule{c.schema.rules.written[number], c.fieldNamed(err.Field), found[1] == ""})
		}
	}
	return broken, true
}

// unreadable has no type in CEL, so to read it is an error.
type unreadable struct{}

// unreliable returns the fields on which no rule should be judged: those that are unknown, and those that have
// a problem of their own.
func (c *customCheck) unreliable() []repograph.Path { return slices.Concat(c.unknown, c.faulty) }

// withoutUnreliable returns the stored object with an unreadable value at each of those fields. CEL carries
// an error through an expression, unless the answer does not depend on it. So a rule that still comes out false
// is false whatever they hold.
func (c *customCheck) withoutUnreliable() manifest.Fields {
	fields := runtime.DeepCopyJSON(c.stored)
	for _, field := range c.unreliable() {
		steps := field.Steps()
		last, holder := steps[len(steps)-1], repograph.Path("").Append(steps[:len(steps)-1]...).ValueIn(fields)
		switch holder := holder.(type) {
		case manifest.Fields:
			holder[last.Key] = unreadable{}
		case []any:
			if i, err := strconv.Atoi(last.Key); err == nil && i < len(holder) {
				holder[i] = unreadable{}
			}
		}
	}
	return fields
}

// checkRules reports the broken rules, apart from those about a transition.
func (c *customCheck) checkRules() {
	broken, isWithinLimit := c.brokenRules()
	if !isWithinLimit {
		c.add(Problem{
			Kind: BrokenRule, MayBeNewer: true,
			Message: "was not checked against the rules of its CRD, which cost too much to run",
			Hint:    "try it with `kubectl apply --dry-run=server`",
		})
	}
	for _, rule := range broken {
		mayHaveReadUnreliable := !rule.isFalse && slices.ContainsFunc(c.unreliable(), rule.self.Overlaps)
		if isTransition(rule.ValidationRule) || mayHaveReadUnreliable {
			continue
		}
		field := c.blamed(rule)
		c.add(Problem{
			Kind: BrokenRule, Field: field, Text: c.written(field.ValueIn(c.stored)),
			Message: "breaks a rule of its CRD: " + rule.demand(),
		})
	}
}
