package flux

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// instance is the sync settings from which flux-operator generates a root and its source.
type instance struct {
	Kind, Name, URL, Ref, Path string
	file, field, namespace     string
}

type instanceValues struct{ Instance struct{ Sync instance } }

// instances finds FluxInstances, and the values of the flux-instance chart, inline or in a file.
func instances(rev *controller.Revision) []instance {
	var found []instance
	for _, m := range rev.Scan("sync: url:") {
		var values instanceValues
		sync, field := &values.Instance.Sync, "instance.sync"
		switch manifest.GroupKind(m) {
		case instanceKind:
			*sync, field = manifest.Spec[struct{ Sync instance }](m).Sync, "spec.sync"
		case repograph.HelmRelease:
			values, field = manifest.Spec[struct{ Values instanceValues }](m).Values, "spec.values.instance.sync"
		case repograph.GroupKind{}:
			values = *manifest.Decoded[instanceValues](m)
		}
		if sync.URL != "" {
			sync.file, sync.field, sync.namespace = m.Origin.Path, field, cmp.Or(m.Namespace, systemName)
			found = append(found, *sync)
		}
	}
	return found
}

func (i instance) isGit() bool { return i.Kind == "" || i.Kind == gitRepository }

func (i instance) root(dir string) controller.Root {
	name, kind := cmp.Or(i.Name, i.namespace), cmp.Or(i.Kind, gitRepository)
	m := newObject(kustomizationKind, i.namespace, name, manifest.Fields{
		"path": i.Path, "prune": true, "sourceRef": manifest.Fields{"kind": kind, "name": name},
		// The instance's patches may add it, and they are not traced.
		"decryption": manifest.Fields{"provider": "sops"},
	})
	source := newObject(repograph.GroupKind{Group: sourceGroup, Kind: kind}, i.namespace, name, manifest.Fields{
		"url": i.URL, "ref": manifest.Fields{"name": i.Ref},
	})
	m.Origin = repograph.Origin{Path: i.file, Field: i.field}
	source.Origin = m.Origin
	return controller.Root{Cluster: dir, Manifest: m, Context: []*repograph.Manifest{source}}
}

// FollowedRefs gives the refs that the sources of this repository follow, with "" for the default branch.
func FollowedRefs(rev *controller.Revision) []string {
	var refs []string
	declared := map[string]bool{}
	for _, i := range instances(rev) {
		if declared[cmp.Or(i.Name, i.namespace)] = true; i.isGit() {
			refs = append(refs, gitRef{Name: i.Ref}.String())
		}
	}
	for _, m := range rev.Scan(gitRepository + " " + sourceGroup) {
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
	if !declared[systemName] && slices.ContainsFunc(rev.Scan(kustomizeGroup+"/v"), func(m *repograph.Manifest) bool {
		return manifest.Spec[sourceUse](m).SourceRef.Name == systemName
	}) {
		refs = append(refs, "")
	}
	slices.Sort(refs)
	return slices.Compact(refs)
}
