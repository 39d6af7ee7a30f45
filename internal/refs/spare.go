package refs

import (
	"bytes"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// Spare returns a Secret, ConfigMap or claim that the change adds beside a user and that nothing names.
// If the user needs one that is missing, the two are most likely meant for each other.
func (c *Change) Spare(use Use) *Provision {
	kind := use.Target.GroupKind()
	if use.Need != Required || kind != claim && !slices.Contains(configuration, kind) {
		return nil
	}
	for _, name := range c.Head.Names(use.Target) {
		id := kind.Named(use.Target.Cluster, use.Target.Namespace, name)
		for _, p := range c.Head.Providers(id) {
			isBeside := p.By.Owner == use.By.Owner || p.By.Owner == use.By.Owns
			if isBeside && mayBeMeant(p, use.Target.Name) && c.adds(p) && !c.Head.isNamed(p, use.By) {
				return &p
			}
		}
	}
	return nil
}

// adds reports whether base is known to lack what a head object provides.
func (c *Change) adds(p Provision) bool { return !c.Base.Exists(p.ID) && !c.change.Base.MayHide(p.By) }

// mayBeMeant leaves out what an operator creates unasked, such as the certificates of a database,
// unless the missing name has the same ending.
func mayBeMeant(p Provision, missing string) bool {
	if bytes.Contains(p.By.Manifest.JSON, []byte(p.ID.Name)) {
		return true
	}
	ending, isDerived := strings.CutPrefix(p.ID.Name, p.By.ID.Name)
	return !isDerived || strings.HasSuffix(missing, ending)
}

// isNamed reports whether the name of a provision is in a user's values, or in another object of its namespace.
func (x *Index) isNamed(p Provision, user *repograph.Object) bool {
	names := func(object *repograph.Object) bool {
		return object != p.By && bytes.Contains(object.Manifest.JSON, []byte(p.ID.Name))
	}
	hasName := func(_ string, value field) bool { return strings.Contains(value.String(), p.ID.Name) }
	return names(user) || user.Owns != nil && x.valuesContain(user.Owns, hasName) || len(x.Users(p.ID)) > 0 ||
		slices.ContainsFunc(x.InNamespace(p.ID.Cluster, p.ID.Namespace), names)
}
