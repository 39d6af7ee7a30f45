package argocd

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// inInstances gives each root the name of its Argo CD instance. Roots share one unless they can't:
// rivals are named by the shortest path that sets them apart, and the others join the instance
// in whose directory they lie.
func inInstances(candidates []*candidate, looseContext []*repograph.Manifest) []controller.Root {
	names := namesOfRivals(candidates)
	instances := map[string]bool{}
	for _, name := range names {
		instances[name] = true
	}
	instanceAt := func(place string) string {
		for ; place != "."; place = path.Dir(place) {
			if instances[place] {
				return place
			}
		}
		return localName
	}
	var roots []controller.Root
	furnished, taken := map[string]bool{}, map[repograph.ID]bool{}
	for _, c := range candidates {
		root := c.Root
		if root.Cluster = names[c.place]; root.Cluster == "" {
			root.Cluster = instanceAt(c.place)
		}
		if self := c.reach.self; self != nil {
			root.Manifest = newCandidate(self, c.entry, nil).Manifest
		}
		id := repograph.ID{Cluster: root.Cluster, Kind: root.Manifest.Kind, Namespace: root.Manifest.Namespace, Name: root.Manifest.Name}
		if taken[id] {
			continue
		}
		taken[id] = true
		if c.reach.self != nil {
			root.Context = nil // it applies them itself
		}
		for i := 0; i < len(looseContext) && !furnished[root.Cluster]; i++ {
			if at := instanceAt(looseContext[i].Origin.Path); at == root.Cluster || at == localName {
				root.Context = append(slices.Clip(root.Context), inNamespace(looseContext[i], root.Manifest.Namespace))
			}
		}
		furnished[root.Cluster] = true
		roots = append(roots, root)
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
