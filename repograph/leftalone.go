package repograph

import "slices"

// LeftAlone returns a test for whether the deletion of an owner of head takes the same as it did at base. That is so if
// the change alters neither the owner, nor one below it, nor any other in the clusters where they are or that they apply to.
func (c *Change) LeftAlone() func(*Owner) bool {
	altered := c.alteredClusters()
	var isLeftAlone func(owner *Owner) bool
	isLeftAlone = func(owner *Owner) bool {
		if altered[owner.ID.Cluster] || altered[owner.Destination.Cluster] {
			return false
		}
		return !slices.ContainsFunc(owner.Objects, func(object *Object) bool {
			isChild := object.Owns != nil && object.Owns.Object == object
			return isChild && !isLeftAlone(object.Owns)
		})
	}
	return isLeftAlone
}

// alteredClusters returns the clusters to which an owner applies that the change adds, removes or alters.
func (c *Change) alteredClusters() map[string]bool {
	altered := map[string]bool{}
	if c.Base == c.Head {
		return altered
	}
	for _, before := range c.Base.Owners {
		if after := c.Head.Owner(before.ID); after == nil || c.Alters(before, after) || before.Complete() != after.Complete() {
			altered[before.Destination.Cluster] = true
		}
	}
	for _, after := range c.Head.Owners {
		if before := c.Base.Owner(after.ID); before == nil || before.Destination != after.Destination {
			altered[after.Destination.Cluster] = true
		}
	}
	return altered
}
