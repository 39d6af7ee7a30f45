// Package importer reads a cluster, or what kubectl has saved of one, and records what git does not say.
// Both ways lead to a Snapshot, so they give the same file.
package importer

import (
	"maps"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/input/imports"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var (
	deploymentKind = repograph.GroupKind{Group: "apps", Kind: "Deployment"}
	apiServiceKind = repograph.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}
)

// kinds are all that an import asks a cluster for. Those that tell which namespaces matter come first.
var kinds = slices.Concat(imports.RootKinds, imports.SourceKinds, []repograph.GroupKind{
	repograph.AppProject, repograph.ConfigMap, repograph.CRD, deploymentKind,
	repograph.Namespace, repograph.Secret, repograph.StorageClass,
})

// helmReleaseType is that of the Secrets in which Helm keeps its history. They are large, and new ones come all the time.
const helmReleaseType = "helm.sh/release.v1"

// Snapshot is what has been read of a cluster. It holds the values of Secrets, so nothing may print it.
type Snapshot struct {
	objects map[repograph.ID]*repograph.Manifest
	// kubernetes is the server's version, such as v1.34.3, or empty.
	kubernetes string
	// discovered is what the server says that it serves. It is nil for a saved list.
	discovered map[string]imports.API
	// forbidden has the kinds that the account may not list in every namespace.
	forbidden []repograph.GroupKind
}

// NewSnapshot returns an empty snapshot.
func NewSnapshot() *Snapshot { return &Snapshot{objects: map[repograph.ID]*repograph.Manifest{}} }

func idOf(m *repograph.Manifest) repograph.ID {
	return manifest.GroupKind(m).Named("", m.Namespace, m.Name)
}

// header is what the import reads of any object, beyond what a manifest has.
type header struct {
	Metadata struct {
		GenerateName      string `json:"generateName"`
		DeletionTimestamp string `json:"deletionTimestamp"`
		OwnerReferences   []struct {
			Kind string `json:"kind"`
			Name string `json:"name"`
		} `json:"ownerReferences"`
	} `json:"metadata"`
	// Type is a Secret's.
	Type string `json:"type"`
}

func (s *Snapshot) add(m *repograph.Manifest) {
	kind := manifest.GroupKind(m)
	if !slices.Contains(kinds, kind) && kind != apiServiceKind {
		return
	}
	if h := manifest.Decoded[header](m); h.Type != helmReleaseType && h.Metadata.DeletionTimestamp == "" {
		s.objects[idOf(m)] = m
	}
}

// ofKind returns the objects of some kinds, sorted.
func (s *Snapshot) ofKind(wanted ...repograph.GroupKind) []*repograph.Manifest {
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(s.objects)), func(id repograph.ID) bool {
		return !slices.Contains(wanted, id.GroupKind())
	})
	slices.SortFunc(ids, repograph.ID.Compare)
	manifests := make([]*repograph.Manifest, len(ids))
	for i, id := range ids {
		manifests[i] = s.objects[id]
	}
	return manifests
}

// Lacking names what nearly every cluster has, and the snapshot does not.
func (s *Snapshot) Lacking() []string {
	var names []string
	for _, kind := range []repograph.GroupKind{repograph.ConfigMap, repograph.CRD, deploymentKind, repograph.Namespace, repograph.Secret} {
		if len(s.ofKind(kind)) == 0 {
			names = append(names, kind.Kind)
		}
	}
	if s.kubernetes == "" {
		names = append(names, "the output of `kubectl version -o yaml`")
	}
	return names
}
