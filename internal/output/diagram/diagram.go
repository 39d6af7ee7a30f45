// Package diagram draws the owners of a repository and their dependencies.
package diagram

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Diagram is the owners of head, and those that the change removes.
type Diagram struct {
	// nodes are sorted, so that each cluster's lie together.
	nodes []*node
}

type node struct {
	owner  *repograph.Owner
	status affected.Effect
	// number names the node in Mermaid and DOT.
	number    int
	parent    *node
	children  []*node
	dependsOn []*node
}

// Filter narrows a diagram. What stays keeps the owners above it.
type Filter struct {
	// Cluster is the only one to draw, unless it is empty.
	Cluster string
	// Touched leaves out the owners that the change does not touch.
	Touched bool
}

// New lays out a change. Where there is no base, nothing is marked.
func New(change *repograph.Change, filter Filter) *Diagram {
	var effects map[repograph.ID]affected.Effect
	if len(change.Base.Owners) > 0 {
		effects = affected.Owners(change)
	}
	d, byID := &Diagram{}, map[repograph.ID]*node{}
	var include func(id repograph.ID) *node
	include = func(id repograph.ID) *node {
		if byID[id] == nil {
			n := &node{owner: cmp.Or(change.Head.Owner(id), change.Base.Owner(id)), status: effects[id]}
			byID[id], d.nodes = n, append(d.nodes, n)
			if parent := n.owner.Parent(); parent != nil && parent.ID != id {
				n.parent = include(parent.ID)
			}
		}
		return byID[id]
	}
	for _, owner := range slices.Concat(change.Head.Owners, change.Base.Owners) {
		if (filter.Cluster == "" || owner.ID.Cluster == filter.Cluster) && (!filter.Touched || effects[owner.ID] != "") {
			include(owner.ID)
		}
	}
	slices.SortFunc(d.nodes, func(a, b *node) int { return a.owner.ID.Compare(b.owner.ID) })
	for i, n := range d.nodes {
		n.number = i + 1
		if n.parent != nil {
			n.parent.children = append(n.parent.children, n)
		}
		for _, id := range dependencies(n.owner) {
			if target := byID[id]; target != nil {
				n.dependsOn = append(n.dependsOn, target)
			}
		}
	}
	return d
}

// Empty reports whether there is nothing to draw.
func (d *Diagram) Empty() bool { return len(d.nodes) == 0 }

func dependencies(owner *repograph.Owner) []repograph.ID {
	var ids []repograph.ID
	for _, reference := range owner.References {
		if reference.Role == repograph.DependsOn {
			ids = append(ids, reference.Target)
		}
	}
	return ids
}

// clusters splits the nodes by cluster.
func (d *Diagram) clusters() [][]*node {
	var groups [][]*node
	for i, n := range d.nodes {
		if i == 0 || n.cluster() != d.nodes[i-1].cluster() {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], n)
	}
	return groups
}

func (n *node) cluster() string { return n.owner.ID.Cluster }

// caption returns the owner's name and how the change touches it, so that colour is never the only mark.
func (n *node) caption() string {
	if n.status == "" {
		return n.owner.ID.Short()
	}
	return n.owner.ID.Short() + " (" + string(n.status) + ")"
}

var fills = map[affected.Effect]string{affected.Added: "#c8f0d0", affected.Changed: "#fdf0b8", affected.Removed: "#fcd0cd"}
