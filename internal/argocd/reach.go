package argocd

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// reach is what the walk from one candidate found.
type reach struct {
	// self is the candidate as it, or an owner below it, renders it.
	self *repograph.Manifest
	// alias is the destination to which it sends itself, which must be another name of its own cluster.
	alias string
	// owners and objects are those of the candidate's own cluster. The owners have no namespace.
	owners, objects []repograph.ID
	// hasChildren is set for an app of apps.
	hasChildren bool
}

// hold is how surely one candidate accounts for the file of another.
type hold int

const (
	none hold = iota
	// claims means that the file lies among those that it applies, so it is an entry that was left out.
	claims
	reads
)

// territory indexes the files and directories that the walked candidates account for.
type territory struct {
	readers map[string]candidateSet
	// beside holds the claims on the files directly in a directory, below those on all under it,
	// and around those on its subdirectories, which only reach Applications that have no children.
	beside, below, around map[string]candidateSet
}

type candidateSet map[*candidate]bool

func newTerritory() *territory {
	return &territory{readers: map[string]candidateSet{}, beside: map[string]candidateSet{}, below: map[string]candidateSet{}, around: map[string]candidateSet{}}
}

func note(index map[string]candidateSet, key string, c *candidate) {
	if index[key] == nil {
		index[key] = candidateSet{}
	}
	index[key][c] = true
}

// survey walks each candidate in a cluster of its own.
func (t *territory) survey(candidates []*candidate, walk func([]controller.Root) *repograph.Graph) {
	if len(candidates) == 0 {
		return
	}
	roots := make([]controller.Root, len(candidates))
	byCluster := map[string]*candidate{}
	for i, c := range candidates {
		roots[i], c.reach = c.Root, &reach{}
		roots[i].Cluster = strconv.Itoa(i)
		byCluster[roots[i].Cluster] = c
		if c.inputs != nil && (i == 0 || candidates[i-1].entry != c.entry) {
			for _, input := range c.inputs {
				note(t.beside, path.Dir(input), c)
			}
		}
	}
	for _, owner := range walk(roots).Owners {
		cluster, _, _ := strings.Cut(owner.ID.Cluster, "/")
		if c := byCluster[cluster]; c != nil {
			t.record(c, cluster, owner)
		}
	}
}

func (t *territory) record(c *candidate, cluster string, owner *repograph.Owner) {
	if owner.ID.Cluster == cluster {
		c.reach.owners = append(c.reach.owners, owner.ID.GroupKind().Named("", "", owner.ID.Name))
	}
	hasChildren := false
	for _, object := range owner.Objects {
		switch {
		case c.isRenderedAs(object, cluster):
			c.reach.self = inNamespace(object.Manifest, object.ID.Namespace)
			_, c.reach.alias, _ = strings.Cut(object.ID.Cluster, "/")
		case isOwner(object.ID.GroupKind()):
			hasChildren = !isSet(owner)
		case object.ID.Cluster == cluster:
			c.reach.objects = append(c.reach.objects, object.ID.In(""))
		}
	}
	c.reach.hasChildren = c.reach.hasChildren || hasChildren
	if owner.Assumed && !c.declared {
		return // it stands for an entry that can't be rendered, and accounts for nothing
	}
	for _, input := range owner.Inputs {
		note(t.readers, input, c)
		if dir := path.Dir(input); hasChildren {
			note(t.below, dir, c)
			note(t.around, path.Dir(dir), c)
		} else if isKustomization(input) {
			note(t.beside, dir, c)
		}
	}
	if owner.Engine == repograph.ArgoCD && !isSet(owner) && len(owner.Objects) == 0 && !owner.Complete() {
		// Whatever lies there would be its children, if it could be rendered.
		for _, use := range gitUses(owner.Object.Manifest) {
			note(t.below, use.Dir, c)
		}
	}
}

func (c *candidate) isRenderedAs(object *repograph.Object, cluster string) bool {
	if object.ID.GroupKind() != manifest.GroupKind(c.Manifest) || object.ID.Name != c.Manifest.Name {
		return false
	}
	return object.ID.Cluster == cluster || appOf(object.Manifest).Destination == appOf(c.Manifest).Destination
}

// claimants gives the sets of the candidates that claim the place of another.
func (t *territory) claimants(c *candidate) []candidateSet {
	dir := path.Dir(c.place)
	sets := []candidateSet{t.beside[dir]}
	isLeaf := c.chart == "" && c.reach != nil && !c.reach.hasChildren
	for ; dir != "."; dir = path.Dir(dir) {
		sets = append(sets, t.below[dir])
		if parent := path.Dir(dir); isLeaf && parent != "." {
			sets = append(sets, t.around[parent])
		}
	}
	return sets
}

func (t *territory) hold(holder, held *candidate) hold {
	switch {
	case t.readers[held.place][holder]:
		return reads
	case holder.entry != held.entry && slices.ContainsFunc(t.claimants(held), func(set candidateSet) bool { return set[holder] }):
		return claims
	}
	return none
}

// outranked reports whether another candidate accounts for one better than that accounts for the other.
// Of two that read each other, the first stays.
func (t *territory) outranked(c *candidate) bool {
	for _, set := range append(t.claimants(c), t.readers[c.place]) {
		for other := range set {
			if other == c {
				continue
			}
			theirs, ours := t.hold(other, c), t.hold(c, other)
			if theirs > ours || theirs == reads && other.order < c.order {
				return true
			}
		}
	}
	return false
}
