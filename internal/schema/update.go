package schema

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// ForbiddenChange is an edit that a transition rule of a CRD, one with oldSelf, does not allow.
type ForbiddenChange struct {
	Field repograph.Path
	// Rule is the rule's message, or else its expression.
	Rule string
}

// ForbiddenChanges returns the transition rules that an update of a custom kind breaks, under every schema that
// the cluster may have. Object is the object's identity; before and after are its manifests.
func (s *Set) ForbiddenChanges(object *repograph.Object, before, after *repograph.Manifest) []ForbiddenChange {
	if before.APIVersion != after.APIVersion {
		return nil // the live object is converted first
	}
	var common []ForbiddenChange
	for i, schema := range s.schemasOf(object) {
		forbidden := schema.forbiddenChanges(before, after, s.isMutated(object))
		if i > 0 {
			anotherAllows := func(change ForbiddenChange) bool { return !slices.Contains(common, change) }
			forbidden = slices.DeleteFunc(forbidden, anotherAllows)
		}
		common = forbidden
	}
	return common
}

func (s Schema) forbiddenChanges(before, after *repograph.Manifest, isMutated bool) []ForbiddenChange {
	if !s.mayHaveTransitions || s.custom() == nil {
		return nil
	}
	c := newCustomCheck(&checker{}, s.custom(), after, before)
	live := newCustomCheck(&checker{}, s.custom(), before, nil)
	broken, _ := c.brokenRules() // Check reports rules that cost too much
	var forbidden []ForbiddenChange
	for _, rule := range broken {
		if !isTransition(rule.ValidationRule) || !rule.isFalse || c.touchesUnknown(rule.self) {
			continue
		}
		// The live value may be unknown too, and at another index of its list.
		isRead := func(field repograph.Path) bool { return field.EveryItem().Overlaps(rule.self.EveryItem()) }
		if slices.ContainsFunc(live.unknown, isRead) {
			continue
		}
		// A webhook may fill in the fields of a mapping that git leaves out, in either revision.
		if kind := typeOf(rule.self.ValueIn(c.stored)); isMutated && (kind == "object" || kind == "array") {
			continue
		}
		forbidden = append(forbidden, ForbiddenChange{Field: c.blamed(rule), Rule: rule.demand()})
	}
	return forbidden
}

// passesAsUpdate reports whether a problem only comes from a stricter CRD, in a value that the live object has
// already. The API server lets such a value stay, although it refuses it in a new object.
func passesAsUpdate(base *repograph.Graph, object *repograph.Object, schema Schema, p Problem) bool {
	before := base.Object(object.ID)
	if schema.Source != Definition || before == nil || before.Manifest.APIVersion != object.Manifest.APIVersion {
		return false
	}
	isSame := func(other Problem) bool { return other.Message == p.Message }
	if slices.ContainsFunc(schema.check(object.Manifest, before.Manifest), isSame) {
		return false
	}
	_, old := NewSet(base).Check(before)
	return !slices.ContainsFunc(old, isSame)
}
