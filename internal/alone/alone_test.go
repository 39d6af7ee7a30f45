package alone_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/alone"
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

type files = map[string]string

const (
	settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}"
	claim    = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}"
)

// judge judges some edits of a repository that has no owner. An empty text deletes a file.
func judge(t *testing.T, base, edits files) alone.Result {
	t.Helper()
	head := maps.Clone(base)
	maps.Copy(head, edits)
	maps.DeleteFunc(head, func(_, text string) bool { return text == "" })
	never := func(string) bool { return false }
	repo := &controller.Repo{Excluded: never, Skips: never, Cache: &memo.Cache{}}
	return alone.Judge(t.Context(), alone.Input{
		Change: &repograph.Change{Base: &repograph.Graph{}, Head: &repograph.Graph{}},
		Base:   &controller.Revision{Files: tree.FromMap(base), Repo: repo}, Head: &controller.Revision{Files: tree.FromMap(head), Repo: repo},
		Files: slices.Sorted(maps.Keys(edits)), IsOwned: never, IsNamed: never,
	})
}

func TestAFileIsBuiltWithTheTopKustomization(t *testing.T) {
	base := files{
		"base/kustomization.yaml": "resources: [settings.yaml]", "base/settings.yaml": settings,
		"prod/kustomization.yaml": "{resources: [../base], namePrefix: prod-}",
	}
	result := judge(t, base, files{"base/settings.yaml": strings.Replace(settings, "settings", "options", 1), "README.md": "Hello"})
	if !slices.Equal(result.Judged, []string{"base/settings.yaml"}) || len(result.Unchecked) > 0 {
		t.Fatalf("judged %v, and left %v", result.Judged, result.Unchecked)
	}
	var names []string
	for object := range result.Change.Head.Objects() {
		names = append(names, object.ID.Name)
	}
	if !slices.Equal(names, []string{"prod-options"}) {
		t.Errorf("the build has %v", names)
	}
}

func TestDataThatLeavesGitIsUnchecked(t *testing.T) {
	base := files{"db/claim.yaml": claim, "db/settings.yaml": settings}
	for name, c := range map[string]struct {
		edits     files
		unchecked int
	}{
		"a claim goes":     {files{"db/claim.yaml": ""}, 1},
		"a claim moves":    {files{"db/claim.yaml": "", "db/volume.yaml": claim}, 0},
		"a ConfigMap goes": {files{"db/settings.yaml": ""}, 0},
	} {
		if got := judge(t, base, c.edits).Unchecked; len(got) != c.unchecked {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
