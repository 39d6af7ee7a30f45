package load

import (
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/schema"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// review asks each controller about the settings of a finished graph.
func (l *Loader) review(g *repograph.Graph, rev *controller.Revision) {
	deletion := l.Deletions(g)
	for _, c := range l.Controllers {
		c.Review(g, &g.Review, deletion)
	}
	if flux, ok := l.Controllers.For(repograph.Kustomization).(controller.Versioned); ok {
		g.FluxVersions = map[string]string{}
		for _, name := range g.Clusters() {
			g.FluxVersions[name] = flux.Version(rev, walk.LiveIn(g), name)
		}
	}
	g.WrittenSecrets = sync.OnceValue(rev.Index().Secrets)
	g.Schemas = schema.Find(g, rev.View(rev.Files), l.Schemas)
}

// Deletions returns a function that tells what the deletion of an object would take with it, the object first.
func (l *Loader) Deletions(g *repograph.Graph) func(*repograph.Object) repograph.Fates {
	members := sync.OnceValue(func() map[repograph.ID][]*repograph.Object { return byNamespace(g) })
	clusters := map[string]bool{}
	for _, owner := range g.Owners {
		clusters[owner.ID.Cluster] = true
	}
	return func(object *repograph.Object) repograph.Fates {
		d := &decider{
			Loader: l, change: &repograph.Change{Base: g, Head: &repograph.Graph{}}, members: members, headClusters: clusters,
			fates: map[repograph.ID]*repograph.Fate{}, stale: map[*repograph.Owner]func() *controller.Rendering{},
			renderAtHead: func(owner *repograph.Owner) *repograph.Owner { return owner },
		}
		d.record(&repograph.Fate{Object: object, Outcome: repograph.Deleted}, repograph.Assumption{})
		d.decidePending()
		d.markControllers()
		markLosses(d.change)
		return d.change.Fates.With(repograph.Deleted)
	}
}
