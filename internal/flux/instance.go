package flux

import (
	"cmp"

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

func (i instance) name() string { return cmp.Or(i.Name, i.Namespace) }

func (i instance) kind() string { return cmp.Or(i.Kind, gitRepository) }

func (i instance) source() sourceSpec { return sourceSpec{URL: i.URL, Ref: gitRef{Name: i.Ref}} }

func (i instance) root(dir string) controller.Root {
	name, kind := i.name(), i.kind()
	m := newObject(kustomizationKind, i.Namespace, name, manifest.Fields{
		"path": i.Path, "prune": true, "sourceRef": manifest.Fields{"kind": kind, "name": name},
		// The instance's patches may add it, and they are not traced.
		"decryption": manifest.Fields{"provider": "sops"},
	})
	source := newObject(repograph.GroupKind{Group: sourceGroup, Kind: kind}, i.Namespace, name, manifest.Fields{
		"url": i.URL, "ref": manifest.Fields{"name": i.Ref},
	})
	m.Origin, source.Origin = i.Origin, i.Origin
	return controller.Root{Dir: dir, Manifest: m, Context: []*repograph.Manifest{source}}
}
