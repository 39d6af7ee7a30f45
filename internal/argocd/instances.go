package argocd

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// instanceNames names the Argo CD instances of a repository. Roots share one unless they can't: rivals are
// named by the shortest path that sets them apart, and the others join the instance in whose directory they lie.
type instanceNames struct {
	ofRival map[string]string
	named   map[string]bool
}

func newInstances(roots []*candidate) instanceNames {
	in := instanceNames{namesOfRivals(roots), map[string]bool{}}
	for _, name := range in.ofRival {
		in.named[name] = true
	}
	return in
}

func (in instanceNames) of(place string) string {
	if name := in.ofRival[place]; name != "" {
		return name
	}
	for ; place != "."; place = path.Dir(place) {
		if in.named[place] {
			return place
		}
	}
	return localName
}

// inInstances gives each root its cluster, and the first of each the loose context that belongs there.
func inInstances(candidates []*candidate, looseContext []*repograph.Manifest) []controller.Root {
	in, aliases := newInstances(candidates), map[string]string{}
	for _, c := range candidates {
		if c.reach.alias != "" {
			aliases[in.of(c.place)] = under(in.of(c.place), c.reach.alias)
		}
	}
	var roots []controller.Root
	furnished, taken := map[string]bool{}, map[repograph.ID]bool{}
	for _, c := range candidates {
		root, instance := c.Root, in.of(c.place)
		root.Cluster = cmp.Or(aliases[instance], instance)
		if self := c.reach.self; self != nil {
			root.Manifest, root.Context = newCandidate(self, c.entry, nil).Manifest, nil // it applies its context itself
		}
		id := manifest.GroupKind(root.Manifest).Named(root.Cluster, root.Manifest.Namespace, root.Manifest.Name)
		if taken[id] {
			continue
		}
		for i := 0; i < len(looseContext) && !furnished[instance]; i++ {
			if at := in.of(looseContext[i].Origin.Path); at == instance || at == localName {
				root.Context = append(slices.Clip(root.Context), inNamespace(looseContext[i], root.Manifest.Namespace))
			}
		}
		roots, taken[id], furnished[instance] = append(roots, root), true, true
	}
	return roots
}

// namesOfRivals names the instance of each place whose roots can't share a cluster with those of another:
// both have an owner of one name, or most objects of one are also the other's.
func namesOfRivals(candidates []*candidate) map[string]string {
	if len(candidates) < 2 {
		return nil
	}
	names := map[string]string{}
	separate := func(a, b string) {
		for _, pair := range [][2]string{{a, b}, {b, a}} {
			if name := distinguishing(pair[0], pair[1]); len(name) > len(names[pair[0]]) {
				names[pair[0]] = name
			}
		}
	}
	owners, _ := placesOf(candidates, func(r *reach) []repograph.ID { return r.owners })
	for _, places := range owners {
		for i := 1; i < len(places); i++ {
			separate(places[i-1], places[i])
		}
	}
	objects, sizes := placesOf(candidates, func(r *reach) []repograph.ID { return r.objects })
	shared := map[[2]string]int{}
	for _, places := range objects {
		for i := 1; i < len(places); i++ {
			shared[[2]string{places[i-1], places[i]}]++
		}
	}
	for pair, count := range shared {
		if count > 1 && 2*count > min(sizes[pair[0]], sizes[pair[1]]) {
			separate(pair[0], pair[1])
		}
	}
	return names
}

// placesOf gives the sorted places that have each identity, and the number of identities of each place.
// In sorted order, the rival with the longest common path is a neighbour.
func placesOf(candidates []*candidate, ids func(*reach) []repograph.ID) (map[repograph.ID][]string, map[string]int) {
	byPlace := map[string][]repograph.ID{}
	for _, c := range candidates {
		byPlace[c.place] = append(byPlace[c.place], ids(c.reach)...)
	}
	places, sizes := map[repograph.ID][]string{}, map[string]int{}
	for _, place := range slices.Sorted(maps.Keys(byPlace)) {
		for _, id := range byPlace[place] {
			if known := places[id]; len(known) == 0 || known[len(known)-1] != place {
				places[id] = append(known, place)
				sizes[place]++
			}
		}
	}
	return places, sizes
}

// distinguishing gives the shortest part of a path that another does not begin with.
func distinguishing(place, other string) string {
	ours, theirs := strings.Split(place, "/"), strings.Split(other, "/")
	for i := range min(len(ours), len(theirs)) {
		if ours[i] != theirs[i] {
			return path.Join(ours[:i+1]...)
		}
	}
	return place
}
