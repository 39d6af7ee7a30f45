package flux

import (
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Upstreams returns the repository of a Kustomization whose source is a GitRepository in git.
func (*Flux) Upstreams(g *repograph.Graph, owner *repograph.Owner) []controller.Upstream {
	id := manifest.Spec[sourcePath](owner.Object.Manifest).SourceRef.from(owner.ID, sourceGroup)
	source := g.Object(id)
	if source == nil || id.Kind != gitRepository {
		return nil
	}
	spec := sourceSpecOf(source.Manifest)
	return []controller.Upstream{{
		URL: spec.URL, URLAt: source.Ref("spec.url").Narrow(spec.URL),
		Ref: spec.Ref.String(), RefAt: source.Ref("spec.ref").Narrow(spec.Ref.String()),
	}}
}
