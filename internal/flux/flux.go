// Package flux knows what Flux renders, and what it does to an object when that changes.
package flux

import (
	"cmp"
	"context"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const (
	kustomizeGroup = "kustomize.toolkit.fluxcd.io"
	sourceGroup    = "source.toolkit.fluxcd.io"
	operatorGroup  = "fluxcd.controlplane.io"
	// systemName is the default name and namespace of the root and of its source.
	systemName = "flux-system"

	suspendFirst = "first merge `suspend: true` on it, after which it can be deleted without its objects"
)

var (
	kustomizationKind = repograph.Kustomization
	resourceSetKind   = repograph.ResourceSet
	instanceKind      = repograph.GroupKind{Group: operatorGroup, Kind: "FluxInstance"}
)

// Flux is kustomize-controller, helm-controller and flux-operator.
type Flux struct{}

// New returns the controller.
func New() controller.Controller { return &Flux{} }

// Engine names Flux.
func (*Flux) Engine() repograph.Engine { return repograph.Flux }

// Owns reports whether a type is a Kustomization, a HelmRelease or a ResourceSet.
func (*Flux) Owns(kind repograph.GroupKind) bool {
	return kind == kustomizationKind || kind == repograph.HelmRelease || kind == resourceSetKind
}

// Render returns what an owner applies.
func (f *Flux) Render(_ context.Context, rev *controller.Revision, live controller.Live, owner *repograph.Owner) controller.Output {
	switch owner.ID.GroupKind() {
	case repograph.HelmRelease:
		return f.renderRelease(rev, live, owner)
	case resourceSetKind:
		return renderResourceSet(rev, live, owner)
	}
	return renderKustomization(rev, live, owner)
}

// Decide says what an owner does to one of its base objects.
func (*Flux) Decide(h controller.Handover) controller.Verdict {
	switch h.Object.Owner.ID.GroupKind() {
	case repograph.HelmRelease:
		return decideRelease(h)
	case resourceSetKind:
		return decideResourceSet(h)
	}
	return decideKustomization(h)
}

// DecideLeft is for a Helm release. A Kustomization or ResourceSet starts with an empty inventory, whatever its name.
func (*Flux) DecideLeft(h controller.Handover) controller.Verdict {
	if h.Object.Owner.ID.GroupKind() != repograph.HelmRelease {
		return controller.Verdict{}
	}
	return upgradeByHeir(h)
}

// Reinstall reports whether a HelmRelease that is in both revisions is uninstalled on the way.
func (*Flux) Reinstall(base, head *repograph.Graph, id repograph.ID) (repograph.Reinstall, bool) {
	if id.GroupKind() != repograph.HelmRelease {
		return repograph.Reinstall{}, false
	}
	return findReinstall(base, head, base.Owner(id), head.Owner(id))
}

// IsController reports whether an object installs Flux itself.
func (*Flux) IsController(object *repograph.Object) bool {
	switch id := object.ID; id.Kind {
	case "Deployment":
		return id.Name == "kustomize-controller" || id.Name == "source-controller"
	case "HelmRelease":
		return id.Name == "flux-instance" || id.Name == "flux2"
	}
	return object.ID.GroupKind() == instanceKind
}

// installedWith returns what comes with the Flux that runs a root: its Namespace, the Secret with the key
// to git, and the Services that people route traffic to.
func installedWith(root repograph.ID) []repograph.ID {
	return []repograph.ID{
		repograph.Namespace.Named(root.Cluster, "", root.Namespace),
		repograph.Secret.Named(root.Cluster, root.Namespace, root.Name),
		repograph.Service.Named(root.Cluster, root.Namespace, "webhook-receiver"),
		repograph.Service.Named(root.Cluster, root.Namespace, "notification-controller"),
	}
}

// objectRef is how one Flux object names another.
type objectRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Namespace  string `json:"namespace"`
}

// from returns the identity that the reference has when an object holds it.
func (r objectRef) from(holder repograph.ID, group string) repograph.ID {
	return repograph.ID{
		Cluster: holder.Cluster, Group: group, Kind: r.Kind,
		Namespace: cmp.Or(r.Namespace, holder.Namespace), Name: r.Name,
	}
}

// marked returns the field of a label or annotation that has a value, in any case, or "".
func marked(m *repograph.Manifest, marker repograph.Annotation) string {
	switch {
	case strings.EqualFold(m.Annotations[marker.Key], marker.Value):
		return "metadata.annotations[" + marker.Key + "]"
	case strings.EqualFold(m.Labels[marker.Key], marker.Value):
		return "metadata.labels[" + marker.Key + "]"
	}
	return ""
}
