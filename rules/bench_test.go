package rules

import (
	"fmt"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// BenchmarkRules runs every rule where each owner has findings, so that the driver and the locator count too.
func BenchmarkRules(b *testing.B) {
	for _, owners := range []int{500, 5000} {
		b.Run(fmt.Sprint(owners), func(b *testing.B) {
			in := check.Input{Change: &repograph.Change{}, Rules: All()}
			in.Change.Base, in.Base = faultyRevision(b, repograph.Base, owners)
			in.Change.Head, in.Head = faultyRevision(b, repograph.Head, owners)
			for b.Loop() {
				result, err := check.Run(in)
				if err != nil {
					b.Fatal(err)
				}
				if found := len(result.Findings); found < 2*owners {
					b.Fatalf("only %d findings", found)
				}
			}
		})
	}
}

// faultyRevision is a chain of owners. Each has a Job whose image, and a dependency whose name, is the revision's.
func faultyRevision(b *testing.B, revision repograph.Revision, size int) (*repograph.Graph, *tree.Tree) {
	b.Helper()
	files := map[string]string{}
	add := func(owner *repograph.Owner, path, text string) *repograph.Object {
		manifests, err := manifest.Parse([]byte(text))
		if err != nil {
			b.Fatal(err)
		}
		m := manifests[0]
		object := &repograph.Object{ID: manifest.GroupKind(m).Named("prod", "apps", m.Name), Manifest: m, Owner: owner, Revision: revision}
		files[path], owner.Inputs, owner.Objects = text, append(owner.Inputs, path), append(owner.Objects, object)
		return object
	}
	root := &repograph.Owner{Object: &repograph.Object{Manifest: &repograph.Manifest{}}}
	owners := []*repograph.Owner{root}
	for i := range size {
		object := add(root, fmt.Sprintf("owners/%05d.yaml", i), fmt.Sprintf("{kind: Kustomization, metadata: {name: app-%d}}", i))
		missing := object.ID
		missing.Name = fmt.Sprint(revision, "-", i)
		object.Owns = &repograph.Owner{ID: object.ID, Object: object, References: []repograph.Reference{
			{Role: repograph.DependsOn, Target: owners[i].ID}, {Role: repograph.DependsOn, Target: missing},
		}}
		add(object.Owns, fmt.Sprintf("jobs/%d.yaml", i),
			fmt.Sprintf("{apiVersion: batch/v1, kind: Job, metadata: {name: job-%d}, spec: {template: {spec: {containers: [{image: %s}]}}}}", i, revision))
		owners = append(owners, object.Owns)
	}
	graph := &repograph.Graph{Revision: revision}
	for _, owner := range owners {
		graph.Add(owner)
	}
	return graph, tree.FromMap(files)
}
