package affected

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/repograph"
)

func id(name string) repograph.ID { return repograph.ID{Name: name} }

// revision has a root that applies an app and the ConfigMap that holds its values.
type revision struct{ root, app *repograph.Owner }

func newRevision() revision {
	root := &repograph.Owner{ID: id("root"), Inputs: []string{"app.yaml", "values.yaml"}}
	root.Object = &repograph.Object{ID: root.ID, Manifest: &repograph.Manifest{}}
	for _, name := range []string{"app", "values"} {
		written := &repograph.Manifest{Origin: repograph.Origin{Path: name + ".yaml"}}
		root.Objects = append(root.Objects, &repograph.Object{ID: id(name), Owner: root, Manifest: written})
	}
	return revision{root, &repograph.Owner{
		ID: id("app"), Object: root.Objects[0], Inputs: []string{"base/web.yaml"},
		References: []repograph.Reference{{Target: id("values"), Role: repograph.Values}},
	}}
}

func (r revision) graph() *repograph.Graph {
	g := &repograph.Graph{}
	g.Add(r.root)
	if r.app != nil {
		g.Add(r.app)
	}
	return g
}

func TestOwners(t *testing.T) {
	for name, test := range map[string]struct {
		file      string
		edit      func(base, head *revision)
		root, app Effect
	}{
		"a file that nothing reads": {"README.md", func(_, _ *revision) {}, "", ""},
		"an input":                  {"base/web.yaml", func(_, _ *revision) {}, "", Changed},
		"an input of base alone":    {"base/web.yaml", func(_, head *revision) { head.app.Inputs = nil }, "", Changed},
		"an input at another ref":   {"base/web.yaml", func(base, head *revision) { base.app.Pin, head.app.Pin = "v1", "v1" }, "", ""},
		"a comment in its manifest": {"app.yaml", func(_, _ *revision) {}, Changed, ""},
		"its manifest":              {"app.yaml", func(_, head *revision) { head.app.Object.Manifest.JSON = []byte("1") }, Changed, Changed},
		"its values":                {"values.yaml", func(_, head *revision) { head.root.Objects[1].Manifest.JSON = []byte("1") }, Changed, Changed},
		"added":                     {"app.yaml", func(base, _ *revision) { base.app = nil }, Changed, Added},
		"removed by its parent":     {"values.yaml", func(_, head *revision) { head.app = nil }, Changed, Removed},
	} {
		base, head := newRevision(), newRevision()
		test.edit(&base, &head)
		want := map[repograph.ID]Effect{}
		for owner, status := range map[string]Effect{"root": test.root, "app": test.app} {
			if status != "" {
				want[id(owner)] = status
			}
		}
		change := &repograph.Change{Base: base.graph(), Head: head.graph(), Files: []repograph.FileChange{{Path: test.file}}}
		if diff := cmp.Diff(want, Owners(change)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		causes := NewCauses(change, func(o *repograph.Object) string { return o.Manifest.Origin.Path })
		for owner := range want {
			if diff := cmp.Diff([]string{test.file}, causes.Of(owner)); diff != "" {
				t.Errorf("%s, the cause for %s: %s", name, owner.Name, diff)
			}
		}
	}
}
