// Package argocd knows what Argo CD renders from a repository, and what it does to an object when
// that changes.
package argocd

import (
	"context"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const group = "argoproj.io"

// Argo CD's own types.
var (
	Application    = repograph.Application
	ApplicationSet = repograph.ApplicationSet
	AppProject     = repograph.AppProject
)

type argo struct{}

// New makes the controller.
func New() controller.Controller { return argo{} }

func (argo) Engine() repograph.Engine { return repograph.ArgoCD }

func (argo) Owns(kind repograph.GroupKind) bool { return isOwner(kind) }

func isOwner(kind repograph.GroupKind) bool { return kind == Application || kind == ApplicationSet }

func isSet(owner *repograph.Owner) bool {
	return owner != nil && owner.ID.GroupKind() == ApplicationSet
}

func (argo) Render(_ context.Context, rev *controller.Revision, live controller.Live, owner *repograph.Owner) controller.Output {
	r := &renderer{rev: rev, live: live, owner: owner}
	render := r.application
	if isSet(owner) {
		render = r.applicationSet
	}
	r.checkNamespace()
	out := render()
	out.Owner = r.learned
	out.Owner.TracksOrphans, out.Owner.HowToStop = true, "delete it by hand, without its cascade, as this merges"
	if owner.Parent() == nil {
		out.Owner.Installed = installedWith(owner.ID)
	}
	if len(r.probes) > 0 {
		out.UnusedValues = r.unusedValues
	}
	return out
}

// installedWith returns what comes with the Argo CD that runs a root: its Namespace, and the Services that people route traffic to.
func installedWith(root repograph.ID) []repograph.ID {
	return []repograph.ID{
		repograph.Namespace.Named(root.Cluster, "", root.Namespace),
		repograph.Service.Named(root.Cluster, root.Namespace, "argocd-server"),
		repograph.Service.Named(root.Cluster, root.Namespace, "argocd-applicationset-controller"),
	}
}

// renderer is one render of one owner.
type renderer struct {
	rev   *controller.Revision
	live  controller.Live
	owner *repograph.Owner
	// usesRevision is set once a tool has been given the commit.
	usesRevision bool
	// learned collects what the render finds out about the owner itself.
	learned repograph.Owner
	// probes find the unused values of each of its sources.
	probes []valuesProbe
}

func (argo) IsController(object *repograph.Object) bool {
	if app := object.Owns; app != nil && installsArgo(app) {
		_, isCascading := cascades(object)
		return isCascading && appOf(object.Manifest).Destination.isLocal()
	}
	return isController(object)
}

// isController recognises the application controller, and the resource from which an operator runs it.
func isController(object *repograph.Object) bool {
	const name = "argocd-application-controller"
	id := object.ID
	return id.Group == group && id.Kind == "ArgoCD" ||
		id.Group == "apps" && (object.Manifest.Labels["app.kubernetes.io/name"] == name || strings.HasSuffix(id.Name, name))
}

// installsArgo reports whether an owner's unrendered part is Argo CD's own chart or install manifest.
func installsArgo(owner *repograph.Owner) bool {
	return slices.ContainsFunc(owner.Gaps, func(gap repograph.Gap) bool {
		remote := gap.Remote
		if remote == nil {
			return false
		}
		if remote.Kind == repograph.RemoteChart {
			return remote.Name == "argo-cd" || remote.Name == "" && strings.HasSuffix(remote.URL, "/argo-cd")
		}
		return strings.Contains(remote.URL, "/argoproj/argo-cd/") && strings.HasSuffix(remote.URL, "install.yaml")
	})
}
