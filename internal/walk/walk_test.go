package walk_test

import (
	"context"
	"maps"
	"slices"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// copier is a controller whose owners apply one ConfigMap each. It copies the data of the ConfigMap that
// the owner's annotation names, as Flux takes variables from one that another owner applies.
type copier struct{ controller.Controller }

func (copier) Engine() repograph.Engine           { return repograph.Flux }
func (copier) Owns(kind repograph.GroupKind) bool { return kind.Kind == "Copier" }

func (copier) Render(_ context.Context, _ *controller.Revision, live controller.Live, owner *repograph.Owner) controller.Output {
	settings := owner.Object.Manifest.Annotations
	if settings["crash"] != "" {
		panic("a bug")
	}
	value := settings["value"]
	if from := live.Find(repograph.ConfigMap.Named("prod", "db", settings["from"])); from != nil {
		value += from.Annotations["value"]
	}
	out := controller.Output{Namespace: "db"}
	out.Manifests = []*repograph.Manifest{object("ConfigMap", owner.ID.Name, manifest.Fields{"value": value})}
	return out
}

func object(kind, name string, annotations manifest.Fields) *repograph.Manifest {
	m, _ := manifest.New(manifest.Fields{"apiVersion": "v1", "kind": kind, "metadata": manifest.Fields{"name": name, "annotations": annotations}})
	return m
}

func run(t *testing.T, owners map[string]manifest.Fields) *repograph.Graph {
	t.Helper()
	var layout walk.Layout
	for _, name := range slices.Sorted(maps.Keys(owners)) {
		layout.Roots = append(layout.Roots, controller.Root{Cluster: "prod", Manifest: object("Copier", name, owners[name])})
	}
	rev := &controller.Revision{Files: tree.New(nil, nil), Repo: &controller.Repo{Cache: &memo.Cache{}}}
	return walk.Run(t.Context(), walk.Settings{Controllers: controller.All{copier{}}}, rev, repograph.Head, layout).Graph()
}

func TestAnOwnerSeesWhatALaterOneApplies(t *testing.T) {
	g := run(t, map[string]manifest.Fields{"a": {"from": "b"}, "b": {"from": "c"}, "c": {"value": "found"}})
	if got := g.Object(repograph.ConfigMap.Named("prod", "db", "a")).Manifest.Annotations["value"]; got != "found" {
		t.Errorf("got %q", got)
	}
}

func TestWhatCannotBeRenderedIsAGapInItsCluster(t *testing.T) {
	for want, settings := range map[repograph.GapKind]manifest.Fields{
		repograph.GapLimit: {"from": "a", "value": "more"}, repograph.GapCrash: {"crash": "yes"},
	} {
		gaps := run(t, map[string]manifest.Fields{"a": settings}).Owners[0].Gaps
		if len(gaps) != 1 || gaps[0].Kind != want || gaps[0].Scope.Cluster != "prod" {
			t.Errorf("got %+v, want a gap of the kind %s", gaps, want)
		}
	}
}

// counter is a copier whose root also applies one more owner. It counts the renders of that child.
type counter struct {
	copier
	childRenders *int
}

func (c counter) Render(ctx context.Context, rev *controller.Revision, live controller.Live, owner *repograph.Owner) controller.Output {
	if owner.ID.Name == "child" {
		*c.childRenders++
		return c.copier.Render(ctx, rev, live, owner)
	}
	live.Find(repograph.ConfigMap.Named("prod", "db", "child")) // the answer changes, and makes no difference
	out := c.copier.Render(ctx, rev, live, owner)
	out.Manifests = append(out.Manifests, object("Copier", "child", manifest.Fields{"value": "found"}))
	return out
}

func TestAChildIsRenderedAgainOnlyIfItsParentGivesSomethingElse(t *testing.T) {
	for from, want := range map[string]int{"nowhere": 1, "child": 2} {
		renders := 0
		layout := walk.Layout{Roots: []controller.Root{{Cluster: "prod", Manifest: object("Copier", "root", manifest.Fields{"from": from})}}}
		rev := &controller.Revision{Files: tree.New(nil, nil), Repo: &controller.Repo{Cache: &memo.Cache{}}}
		walk.Run(t.Context(), walk.Settings{Controllers: controller.All{counter{childRenders: &renders}}}, rev, repograph.Head, layout)
		if renders != want {
			t.Errorf("with a root that copies from %s, the child was rendered %d times, want %d", from, renders, want)
		}
	}
}
