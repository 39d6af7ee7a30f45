package flux

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// instance is the sync settings from which flux-operator generates a root and its source.
type instance struct {
	Kind, Name, URL, Ref, Path string
	Namespace                  string
	Origin                     repograph.Origin
}

type instanceValues struct{ Instance struct{ Sync instance } }

// instanceIn reads a FluxInstance, or the values of the flux-instance chart, inline or in a file.
// Any other manifest gives no URL.
func instanceIn(m *repograph.Manifest) (sync instance) {
	field := "instance.sync"
	switch manifest.GroupKind(m) {
	case instanceKind:
		sync, field = manifest.Spec[struct{ Sync instance }](m).Sync, "spec.sync"
	case repograph.HelmRelease:
		sync, field = manifest.Spec[struct{ Values instanceValues }](m).Values.Instance.Sync, "spec.values.instance.sync"
	case repograph.GroupKind{}:
		sync = manifest.Decoded[instanceValues](m).Instance.Sync
	}
	sync.Origin, sync.Namespace = repograph.Origin{Path: m.Origin.Path, Field: field}, cmp.Or(m.Namespace, systemName)
	return sync
}

func (i instance) isGit() bool { return i.Kind == "" || i.Kind == gitRepository }

func (i instance) root(dir string) controller.Root {
	name, kind := cmp.Or(i.Name, i.Namespace), cmp.Or(i.Kind, gitRepository)
	m := newObject(kustomizationKind, i.Namespace, name, manifest.Fields{
		"path": i.Path, "prune": true, "sourceRef": manifest.Fields{"kind": kind, "name": name},
		// The instance's patches may add it, and they are not traced.
		"decryption": manifest.Fields{"provider": "sops"},
	})
	source := newObject(repograph.GroupKind{Group: sourceGroup, Kind: kind}, i.Namespace, name, manifest.Fields{
		"url": i.URL, "ref": manifest.Fields{"name": i.Ref},
	})
	m.Origin, source.Origin = i.Origin, i.Origin
	return controller.Root{Cluster: dir, Manifest: m, Context: []*repograph.Manifest{source}}
}

// FollowedRefs gives the refs that the sources of this repository follow, with "" for the default branch.
func FollowedRefs(rev *controller.Revision) []string {
	var refs []string
	declared := map[string]bool{}
	for _, i := range scan(rev).Instances {
		if declared[cmp.Or(i.Name, i.Namespace)] = true; i.isGit() {
			refs = append(refs, gitRef{Name: i.Ref}.String())
		}
	}
	for _, m := range scan(rev).Sources {
		if m.Kind != gitRepository {
			continue
		}
		declared[m.Name] = true
		spec := sourceSpecOf(m)
		ours := rev.IsOwnURL(spec.URL) || namedLikeOurs(rev, spec.URL) || strings.HasSuffix(m.Origin.Path, "gotk-sync.yaml")
		if ours || m.Name == systemName {
			refs = append(refs, spec.Ref.String())
		}
	}
	// The source that bootstrap makes is not always in git, and then follows the default branch.
	if !declared[systemName] && slices.ContainsFunc(scan(rev).Kustomizations, func(m *repograph.Manifest) bool {
		return manifest.Spec[sourceUse](m).SourceRef.Name == systemName
	}) {
		refs = append(refs, "")
	}
	slices.Sort(refs)
	return slices.Compact(refs)
}
