package downloads

import (
	"slices"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/remote"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func chart(name, version string) repograph.Remote {
	return repograph.Remote{Kind: repograph.RemoteChart, URL: "https://charts.example.com", Name: name, Version: version}
}

func TestChartsThatMayHoldACRD(t *testing.T) {
	graph := &repograph.Graph{}
	for name, cluster := range map[string]string{"cert-manager": "prod", "web": "prod", "cert-manager-staging": "staging"} {
		graph.Owners = append(graph.Owners, &repograph.Owner{
			Destination: repograph.Destination{Cluster: cluster}, Gaps: []repograph.Gap{{Remote: new(chart(name, "1.0.0"))}},
		})
	}
	likely, others := unknownKind{cluster: "prod", apiVersion: "acme.cert-manager.io/v1", kind: "Order"}.possibleDefiners(graph)
	if !slices.Equal(likely, []repograph.Remote{chart("cert-manager", "1.0.0")}) || !slices.Equal(others, []repograph.Remote{chart("web", "1.0.0")}) {
		t.Errorf("likely are %v, and the others %v", likely, others)
	}
}

func TestNoChartIsSoughtForAControllersOwnKind(t *testing.T) {
	graph := &repograph.Graph{Owners: []*repograph.Owner{{
		Destination: repograph.Destination{Cluster: "prod"}, Gaps: []repograph.Gap{{Remote: new(chart("helm-dashboard", "1.0.0"))}},
	}}}
	for kind, want := range map[unknownKind]int{
		{cluster: "prod", apiVersion: "helm.toolkit.fluxcd.io/v2beta1", kind: "HelmRelease"}: 0,
		{cluster: "prod", apiVersion: "helm.example.com/v1", kind: "HelmRelease"}:            1,
	} {
		if likely, others := kind.possibleDefiners(graph); len(likely)+len(others) != want {
			t.Errorf("%s: likely are %v, and the others %v", kind.apiVersion, likely, others)
		}
	}
}

func TestAServerThatDeniesWhatIsDeployedHidesIt(t *testing.T) {
	store := remote.NewStore(t.TempDir())
	for name, mayBeHidden := range map[string]bool{"private": true, "public": false} {
		if err := store.SaveAbsence(chart(name, "1.0.0"), &remote.AbsentError{Proof: "no such tag", MayBeHidden: mayBeHidden}); err != nil {
			t.Fatal(err)
		}
		if got := showsHiding(store, chart(name, "1.0.0"), chart(name, "2.0.0")); got != mayBeHidden {
			t.Errorf("a bump of %s: hiding is %v", name, got)
		}
	}
	if showsHiding(store, chart("private", "1.0.0"), chart("other", "2.0.0")) {
		t.Error("one chart speaks for another")
	}
}
