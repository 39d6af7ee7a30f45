package refs

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Change indexes both revisions, and finds the uses that a change can have broken.
type Change struct {
	Base, Head *Index

	change   *repograph.Change
	outcomes map[repograph.ID]repograph.Outcome
}

// NewChange returns the indexes of a change. It does no work yet.
func NewChange(change *repograph.Change) *Change {
	c := &Change{Base: NewIndex(change.Base), Head: NewIndex(change.Head), change: change}
	c.Head.documents = c.Base.documents // the revisions share most of their manifests
	return c
}

// Edited returns the head objects that base lacks or has with other content.
func (c *Change) Edited() []*repograph.Object { return differing(c.change.Head, c.change.Base) }

// differing returns the objects of one graph that another lacks or has with other content.
func differing(graph, other *repograph.Graph) []*repograph.Object {
	if graph == other {
		return nil
	}
	var objects []*repograph.Object
	for _, owner := range graph.Owners {
		if twin := other.Owner(owner.ID); twin != nil && slices.EqualFunc(owner.Objects, twin.Objects, areSame) {
			continue
		}
		for _, object := range owner.Objects {
			if !areSame(object, other.Object(object.ID)) {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

func areSame(a, b *repograph.Object) bool {
	return b != nil && a.ID == b.ID && a.Manifest.Equal(b.Manifest)
}

// IsEdited reports whether a head object is new or has other content than at base.
func (c *Change) IsEdited(object *repograph.Object) bool {
	return !areSame(object, c.change.Base.Object(object.ID))
}

// AddedUses returns the uses that an object did not have at base.
func (c *Change) AddedUses(object *repograph.Object) []Use {
	type need struct {
		target repograph.ID
		part   string
		need   Need
	}
	had := map[need]bool{}
	if before := c.change.Base.Object(object.ID); before != nil {
		for _, use := range c.Base.Uses(before) {
			had[need{use.Target, use.Part, use.Need}] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(c.Head.Uses(object)), func(use Use) bool {
		return had[need{use.Target, use.Part, use.Need}]
	})
}

// AddedByValues returns the uses that an owner gains by an edit of its values files or ConfigMaps.
func (c *Change) AddedByValues(owner *repograph.Owner) []Use {
	if owner.Complete() || owner.Parent() == nil || c.change.Base == c.change.Head {
		return nil
	}
	isEditedValues := func(reference repograph.Reference) bool {
		source := c.change.Head.Object(reference.Target)
		return reference.Role == repograph.Values && source != nil && c.IsEdited(source)
	}
	if len(owner.ChartValues) > 0 && slices.ContainsFunc(owner.Inputs, c.change.Touches) || slices.ContainsFunc(owner.References, isEditedValues) {
		return c.AddedUses(owner.Object)
	}
	return nil
}

// AffectedUses returns the head uses that are new, or whose target is provided otherwise than at base.
func (c *Change) AffectedUses() []Use {
	var uses []Use
	for _, object := range c.Edited() {
		uses = append(uses, c.AddedUses(object)...)
	}
	for _, owner := range c.change.Head.Owners {
		uses = append(uses, c.AddedByValues(owner)...)
	}
	for _, before := range differing(c.change.Base, c.change.Head) {
		uses = append(uses, c.usesOfAltered(before)...)
	}
	seen := map[Use]bool{}
	return slices.DeleteFunc(uses, func(use Use) bool {
		repeated := seen[use]
		seen[use] = true
		return repeated
	})
}

// usesOfAltered returns the head uses of what a base object provided, and no longer provides in the same way.
func (c *Change) usesOfAltered(before *repograph.Object) []Use {
	var uses []Use
	var kept []Provision
	after := c.change.Head.Object(before.ID)
	if after != nil {
		kept = c.Head.Provisions(after)
	}
	for _, p := range c.Base.Provisions(before) {
		if p.reaches == nil && !unknown.Has(p.ID.Name) && !slices.ContainsFunc(kept, p.isKeptBy) && !c.Head.Exists(p.ID) {
			uses = append(uses, c.usesByConvention(p.ID)...)
		}
		switch {
		case slices.ContainsFunc(kept, p.isKeptBy) || unknown.Has(p.ID.Name):
		case p.reaches != nil:
			uses = append(uses, c.Head.usersOfName(p.ID)...)
		case after != nil || targetKinds[p.ID.GroupKind()]:
			uses = append(uses, c.Head.Users(p.ID)...)
		}
	}
	// A Namespace's labels decide what is copied into it.
	if after != nil && after.ID.GroupKind() == repograph.Namespace && !maps.Equal(before.Manifest.Labels, after.Manifest.Labels) {
		for _, member := range c.Head.InNamespace(after.ID.Cluster, after.ID.Name) {
			uses = append(uses, c.Head.Uses(member)...)
		}
	}
	return uses
}

func (p Provision) isKeptBy(other Provision) bool {
	hasAllParts := !slices.ContainsFunc(p.Parts, func(part string) bool { return !other.Has(part) })
	return p.ID == other.ID && p.reaches == nil && p.amends == other.amends && p.copyOf == other.copyOf &&
		hasAllParts && (p.Parts != nil || other.Parts == nil)
}

// targetKinds are those that the table of users names. Only the references of owners can name any other.
var targetKinds = func() map[repograph.GroupKind]bool {
	targets := map[repograph.GroupKind]bool{repograph.Namespace: true}
	references := slices.Concat(podReferences, containerReferences)
	for _, user := range users {
		references = append(references, user.references...)
	}
	for _, reference := range references {
		for _, kind := range reference.to {
			targets[kind] = true
		}
	}
	return targets
}()

// Outcome returns what becomes of a base object. It is Kept for one that the change leaves alone.
func (c *Change) Outcome(id repograph.ID) repograph.Outcome {
	if c.outcomes == nil {
		c.outcomes = map[repograph.ID]repograph.Outcome{}
		for _, fate := range c.change.Fates {
			c.outcomes[fate.Object.ID] = fate.Outcome
		}
	}
	if c.hasLeftBuild(id) {
		return repograph.Deleted
	}
	return c.outcomes[id]
}

// hasLeftBuild reports whether an object leaves a build that no owner reads. It has no fate, but its users there lack it.
func (c *Change) hasLeftBuild(id repograph.ID) bool {
	before := c.change.Base.Object(id)
	if before == nil || before.Owner == nil || before.Owner.Root().ID.GroupKind() != repograph.Build {
		return false
	}
	return c.change.Head.Object(id) == nil && !c.change.Head.MayHide(before)
}

// MadeOutsideGit reports whether base needed an object that nothing provided, so that something else creates it.
func (c *Change) MadeOutsideGit(id repograph.ID) bool {
	if id.GroupKind() == repograph.Namespace && len(c.Base.InNamespace(id.Cluster, id.Name)) > 0 {
		return !c.Base.Exists(id)
	}
	isNeed := func(use Use) bool { return use.Need != Optional && use.Form != ShortHost }
	return !c.Base.Exists(id) && slices.ContainsFunc(c.Base.Users(id), isNeed)
}

// IsNew reports whether an unseen maker can create something that it did not create at base.
func (c *Change) IsNew(maker Unseen) bool {
	owner := maker.By.Owns
	if c.IsEdited(maker.By) || owner == nil {
		return c.IsEdited(maker.By)
	}
	before := c.change.Base.Owner(owner.ID)
	if before == nil || owner.Failure != nil {
		return before == nil || before.Failure == nil
	}
	edited := slices.DeleteFunc(slices.Clone(owner.Inputs), func(file string) bool { return !c.change.Touches(file) })
	isValues := func(file string) bool { return strings.Contains(path.Base(file), "values") }
	return slices.ContainsFunc(edited, isValues) || slices.ContainsFunc(owner.Gaps, func(gap repograph.Gap) bool {
		isSame := func(old repograph.Gap) bool { return old.Key == gap.Key }
		return !slices.ContainsFunc(before.Gaps, isSame) || gap.Key == "" && len(edited) > 0
	})
}
