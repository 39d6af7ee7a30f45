package lint

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// introduced runs a rule and, for a state rule, keeps what the change introduces or worsens.
func (c *checker) introduced(rule *Analyzer) []Diagnostic {
	diagnostics := c.run(rule, c.Change)
	if rule.Compares || c.All || len(diagnostics) == 0 {
		return diagnostics
	}
	type fault struct {
		key string
		subject
	}
	before := map[fault]Severity{}
	for _, d := range c.run(rule, &repograph.Change{Base: c.Change.Base, Head: c.Change.Base}) {
		if d.Hedged {
			d.Severity = Error
		}
		for _, s := range d.subjects() {
			s.id = c.idAtHead(s.id)
			before[fault{d.Key, s}] = max(before[fault{d.Key, s}], d.Severity)
		}
	}
	var kept []Diagnostic
	for _, d := range diagnostics {
		worse := slices.ContainsFunc(d.subjects(), func(s subject) bool { return before[fault{d.Key, s}] < d.Severity })
		if !worse && !d.Worsened {
			continue
		}
		switch owner := c.ownerIfLatent(d); {
		case owner == nil || d.Worsened:
			kept = append(kept, d)
		case d.Severity == Error && c.failedAtBase(owner):
			// Whoever repairs a build wants to know that the sync still fails, but is not to blame.
			d.Severity = Warning
			d.Message += "; the failed build at base hid this"
			kept = append(kept, d)
		}
	}
	return kept
}

// idAtHead follows an object of base whose root's file stays, but is guessed to be in another cluster at head.
func (c *checker) idAtHead(id repograph.ID) repograph.ID {
	object := c.Change.Base.Object(id)
	if object == nil || c.Change.Head.Object(id) != nil || object.Owner == nil && object.Owns == nil {
		return id
	}
	root := cmp.Or(object.Owner, object.Owns).Root()
	if root.ID.Cluster != id.Cluster || c.Change.Head.Owner(root.ID) != nil {
		return id
	}
	for _, cluster := range c.Change.Head.Clusters() {
		moved := c.Change.Head.Owner(root.ID.In(cluster))
		if moved != nil && c.Change.Base.Owner(moved.ID) == nil && moved.Object.Manifest.Origin.Path == root.Object.Manifest.Origin.Path {
			return id.In(cluster)
		}
	}
	return id
}

func (c *checker) failedAtBase(owner *repograph.Owner) bool {
	before := c.Change.Base.Owner(owner.ID)
	return before != nil && before.Failure != nil
}

// ownerIfLatent returns the owner of a fault that only comes to light: base could not render its object, and the
// change leaves its file alone. For any other fault it returns nil.
func (c *checker) ownerIfLatent(d Diagnostic) *repograph.Owner {
	object := d.At.Object
	if object == nil && len(d.Subjects) > 0 {
		object = c.Change.Head.Object(d.Subjects[0])
	}
	if object == nil || object.Owner == nil || c.Change.Base.Object(object.ID) != nil {
		return nil
	}
	if !c.wasHidden(object.Owner) || c.Change.Touches(c.locator.Find(d.At).Path) {
		return nil
	}
	return object.Owner
}

// wasHidden reports whether base could not show what an owner applies.
func (c *checker) wasHidden(owner *repograph.Owner) bool {
	hidden, known := c.hidden[owner]
	if known {
		return hidden
	}
	switch before := c.Change.Base.Owner(owner.ID); {
	case before != nil:
		hidden = before.Failure != nil || len(before.Gaps) > len(owner.Gaps)
	case owner.Parent() != nil:
		hidden = c.wasHidden(owner.Parent())
	default: // a root that was there all along, and is only now recognised
		hidden = !slices.ContainsFunc(owner.Inputs, c.Change.Touches) && !c.Change.Touches(owner.Object.Manifest.Origin.Path)
	}
	c.hidden[owner] = hidden
	return hidden
}
