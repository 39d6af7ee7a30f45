//go:build unix

package integration_test

import (
	"net/http"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/apiserver"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/schema"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func parseOne(t *testing.T, text string) *repograph.Manifest {
	t.Helper()
	manifests, err := manifest.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return manifests[0]
}

// revisionWith returns a graph that has a CRD of the kind Disk, with some schema for its spec, and one Disk.
func revisionWith(t *testing.T, specSchema, spec string) (graph *repograph.Graph, crd, disk *repograph.Object) {
	t.Helper()
	owner := &repograph.Owner{}
	for _, text := range []string{
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: disks.example.com}, spec: {
			group: example.com, scope: Namespaced, names: {kind: Disk, plural: disks}, versions: [{name: v1, served: true, storage: true,
			schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, ` + specSchema + `}}}}}]}}`,
		`{apiVersion: example.com/v1, kind: Disk, metadata: {name: data}, spec: {` + spec + `}}`,
	} {
		m := parseOne(t, text)
		owner.Objects = append(owner.Objects, &repograph.Object{ID: manifest.GroupKind(m).Named("", "", m.Name), Manifest: m, Owner: owner})
	}
	graph = &repograph.Graph{}
	graph.Add(owner)
	return graph, owner.Objects[0], owner.Objects[1]
}

func (s *apiServer) apply(m *repograph.Manifest) {
	status, answer := s.send("PATCH", s.collection(m)+"/"+m.Name+"?fieldManager=test", "application/apply-patch+yaml", m.JSON)
	if status != http.StatusOK && status != http.StatusCreated {
		s.t.Fatalf("%s: %s", m.Name, answer)
	}
}

// A Disk is stored under a loose CRD. Then the CRD gets stricter, and the Disk is edited.
func TestUpdatesAgreeWithTheAPIServer(t *testing.T) {
	const (
		transitions = `class: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]},
			size: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf}]}`
		loose  = `properties: {` + transitions + `, zone: {type: string}, tier: {type: string}}`
		strict = `properties: {` + transitions + `, zone: {type: string, enum: [north]},
			tier: {type: string, x-kubernetes-validations: [{rule: self.size() > 1}]}}`
	)
	server := startAPIServer(t)
	base, crd, before := revisionWith(t, loose, "class: fast, size: 2, zone: south, tier: a")
	server.apply(crd.Manifest)
	server.waitFor("the CRD", func() bool { return server.collection(before.Manifest) != "" })
	server.apply(before.Manifest)
	_, crd, probe := revisionWith(t, strict, "zone: west")
	server.apply(crd.Manifest)
	server.waitFor("the stricter CRD", func() bool { return server.refusal(probe.Manifest, repograph.ServerSideApply) != "" })

	for spec, isRefused := range map[string]bool{
		"class: fast, size: 3, zone: south, tier: a":  false,
		"class: fast, size: 2, zone: north, tier: ab": false,
		"size: 2, zone: south, tier: a":               false,
		"class: slow, size: 2, zone: south, tier: a":  true,
		"class: fast, size: 1, zone: south, tier: a":  true,
		"class: fast, size: 2, zone: west, tier: a":   true,
		"class: fast, size: 2, zone: south, tier: b":  true,
	} {
		head, _, after := revisionWith(t, strict, spec)
		change, set := &repograph.Change{Base: base, Head: head}, schema.NewSet(head)
		ours := apiserver.ImmutableChange(change, before, after) != nil
		source, problems := set.Check(after)
		for _, p := range problems {
			ours = ours || set.Verdict(change, after, source, p) == schema.Refused
		}
		if theirs := server.refusal(after.Manifest, repograph.ServerSideApply); ours != isRefused || (theirs != "") != isRefused {
			t.Errorf("%s: want refused to be %v; we say %v, and the server %q", spec, isRefused, ours, theirs)
		}
	}
}
