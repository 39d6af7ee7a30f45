package repograph

import (
	"slices"
	"testing"
)

func ownerWith(name string, objects ...ID) *Owner {
	owner := &Owner{ID: Kustomization.Named("home", "flux-system", name)}
	owner.Object = &Object{ID: owner.ID, Manifest: &Manifest{}, Owns: owner}
	for _, id := range objects {
		owner.Objects = append(owner.Objects, &Object{ID: id, Manifest: &Manifest{JSON: []byte(name)}, Owner: owner})
	}
	return owner
}

func graphWith(owners ...*Owner) *Graph {
	g := &Graph{}
	for _, owner := range owners {
		g.Add(owner)
	}
	return g
}

var data, remote = Claim.Named("home", "db", "data"), Claim.Named("edge", "db", "data")

func TestGraph(t *testing.T) {
	g := graphWith(ownerWith("db", data), ownerWith("copy", data, remote))
	if len(g.Copies(data)) != 2 || g.Object(data).Owner.ID.Name != "db" || len(g.OfKind("edge", Claim)) != 1 || g.Object(Claim.Named("home", "db", "other")) != nil {
		t.Error("an object is found by its identity, under its first owner")
	}
	if got := g.Clusters(); !slices.Equal(got, []string{"edge", "home"}) {
		t.Errorf("the clusters are %v", got)
	}
}

func TestUpdatesComparesWithEveryCopy(t *testing.T) {
	base := graphWith(ownerWith("db", data), ownerWith("copy", data))
	for name, want := range map[string]int{"copy": 0, "edited": 1} {
		got := 0
		for range (&Change{Base: base, Head: graphWith(ownerWith(name, data))}).Updates() {
			got++
		}
		if got != want {
			t.Errorf("%s: %d updates", name, got)
		}
	}
}

func TestWhatGoesDownWithANamespaceDoesNotMove(t *testing.T) {
	owner := ownerWith("db", data, Namespace.Named("home", "", "db"))
	withOwner := &Fate{Object: owner.Objects[0], Outcome: Recreated, Cause: &Fate{Object: owner.Object, Outcome: Deleted}}
	withNamespace := &Fate{Object: owner.Objects[0], Outcome: Recreated, Cause: &Fate{Object: owner.Objects[1], Outcome: Deleted}}
	if !withOwner.Moves() || withNamespace.Moves() || withOwner.First().Object != owner.Object {
		t.Error("only the first of the two moves")
	}
}

func TestNamespaced(t *testing.T) {
	g := &Graph{Scopes: map[GroupKind]bool{{"example.com", "ClusterQueue"}: true}}
	for kind, want := range map[GroupKind][2]bool{
		Claim: {true, true}, Namespace: {false, true}, {"example.com", "ClusterQueue"}: {true, true},
		{"example.com", "ClusterTopic"}: {false, false}, {"example.com", "Topic"}: {true, false},
	} {
		if namespaced, known := g.Namespaced(kind); [2]bool{namespaced, known} != want {
			t.Errorf("%v: %v, %v", kind, namespaced, known)
		}
	}
}
