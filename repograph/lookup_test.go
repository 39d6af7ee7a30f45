package repograph

import "testing"

func TestAGapHidesOnlyWhatItCouldHold(t *testing.T) {
	chart := Scope{Cluster: "prod", Namespaces: []string{"db"}, Kinds: ChartKinds, Named: []string{"backup"}}
	for _, test := range []struct {
		scope Scope
		id    ID
		want  Presence
	}{
		{chart, Secret.Named("prod", "db", "a"), MayExist},
		{chart, Secret.Named("prod", "backup", "a"), MayExist},
		{chart, Secret.Named("prod", "web", "a"), Absent},
		{chart, Secret.Named("dev", "db", "a"), Absent},
		{chart, CRD.Named("prod", "", "a"), MayExist},
		{chart, Namespace.Named("prod", "", "db"), Absent},
		{chart, Namespace.Named("prod", "", "backup"), MayExist},
		{chart, HelmRelease.Named("prod", "db", "a"), Absent},
		{Scope{Kinds: ChartKinds, Spelt: []string{"Application"}}, Application.Named("prod", "db", "a"), MayExist},
		{Scope{Kinds: BaseKinds}, HelmRelease.Named("prod", "db", "a"), MayExist},
		{Scope{Kinds: BaseKinds}, Kustomization.Named("prod", "db", "a"), Absent},
		{Scope{}, Kustomization.Named("dev", "web", "a"), MayExist},
		{Scope{}, HelmRelease.Named("prod", "db", "db"), Present},
	} {
		var g Graph
		id := HelmRelease.Named("prod", "db", "db")
		g.Add(&Owner{ID: id, Object: &Object{ID: id}, Gaps: []Gap{{Scope: test.scope}}})
		if got := g.Lookup(test.id); got.Presence != test.want || (len(got.Why) == 1) != (test.want == MayExist) {
			t.Errorf("%v in %+v: got %+v, want %v", test.id, test.scope, got, test.want)
		}
	}
}
