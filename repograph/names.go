package repograph

import "sync"

// Namer returns a function that writes an identity as a report does: Kind/namespace/name, with
// Kind.group only where an object of another group, in either revision, would read the same.
func (c *Change) Namer() func(ID) string {
	type reading struct{ kind, namespace, name string }
	const several = "/"
	groups := sync.OnceValue(func() map[reading]string {
		groups := map[reading]string{}
		for _, graph := range []*Graph{c.Base, c.Head} {
			for object := range graph.Objects() {
				key, group := reading{object.ID.Kind, object.ID.Namespace, object.ID.Name}, object.ID.Group
				if other, seen := groups[key]; seen && other != group {
					group = several
				}
				groups[key] = group
			}
		}
		return groups
	})
	return func(id ID) string {
		if group, seen := groups()[reading{id.Kind, id.Namespace, id.Name}]; seen && group != id.Group {
			return id.Qualified()
		}
		return id.String()
	}
}
