package flux

import (
	"cmp"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// instance is the sync settings from which flux-operator generates a root and its source.
type instance struct {
	Kind      string           `json:"kind"`
	Name      string           `json:"name"`
	URL       string           `json:"url"`
	Ref       string           `json:"ref"`
	Path      string           `json:"path"`
	Namespace string           `json:"namespace"`
	Origin    repograph.Origin `json:"origin"`
	// Patches are applied to all that the operator generates.
	Patches []types.Patch `json:"patches"`
}

// instanceSettings is the spec of a FluxInstance.
type instanceSettings struct {
	Sync         instance `json:"sync"`
	Distribution struct {
		Version scalar `json:"version"`
	} `json:"distribution"`
	Kustomize struct {
		Patches []types.Patch `json:"patches"`
	} `json:"kustomize"`
}

type instanceValues struct {
	Instance instanceSettings `json:"instance"`
}

// instanceIn reads a FluxInstance, or the values of the flux-instance chart, inline or in a file.
// Any other manifest gives no URL.
func instanceIn(m *repograph.Manifest) instance {
	var settings instanceSettings
	field := "instance.sync"
	switch manifest.GroupKind(m) {
	case instanceKind:
		settings, field = *manifest.Spec[instanceSettings](m), "spec.sync"
	case repograph.HelmRelease:
		settings, field = manifest.Spec[struct {
			Values instanceValues `json:"values"`
		}](m).Values.Instance, "spec.values.instance.sync"
	case repograph.GroupKind{}:
		settings = manifest.Decoded[instanceValues](m).Instance
	}
	sync := settings.Sync
	sync.Patches = settings.Kustomize.Patches
	sync.Origin, sync.Namespace = repograph.Origin{Path: m.Origin.Path, Field: field}, cmp.Or(m.Namespace, systemName)
	return sync
}

func (i instance) name() string { return cmp.Or(i.Name, i.Namespace) }

func (i instance) kind() string { return cmp.Or(i.Kind, gitRepository) }

func (i instance) source() sourceSpec { return sourceSpec{URL: i.URL, Ref: gitRef{Name: i.Ref}} }

func (i instance) root(dir string) controller.Root {
	name, kind := i.name(), i.kind()
	m := newObject(kustomizationKind, i.Namespace, name, manifest.Fields{
		"path": i.Path, "prune": true, "sourceRef": manifest.Fields{"kind": kind, "name": name},
		// The controller may hold a key for all Kustomizations.
		"decryption": manifest.Fields{"provider": "sops"},
	})
	source := newObject(repograph.GroupKind{Group: sourceGroup, Kind: kind}, i.Namespace, name, manifest.Fields{
		"url": i.URL, "ref": manifest.Fields{"name": i.Ref},
	})
	targetsRoot := func(p types.Patch) bool { return p.Target != nil && p.Target.Kind == kustomizationKind.Kind }
	if patches := slices.DeleteFunc(slices.Clone(i.Patches), func(p types.Patch) bool { return !targetsRoot(p) }); len(patches) > 0 {
		if patched := kustomize.Transform([]*repograph.Manifest{m}, types.Kustomization{Patches: patches}, ""); len(patched.Manifests) == 1 {
			m = patched.Manifests[0]
		}
	}
	m.Origin, source.Origin = i.Origin, i.Origin
	return controller.Root{Dir: dir, Manifest: m, Context: []*repograph.Manifest{source}}
}
