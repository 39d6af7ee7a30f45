// Package controller is the contract between the loader and the packages that know a controller.
package controller

import (
	"context"

	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Controller knows what one engine renders, and what it does to an object when that changes.
// One value serves every revision, from several goroutines.
type Controller interface {
	Engine() repograph.Engine
	// SourceUses returns each place where the files, as they are written, name a source.
	SourceUses(rev *Revision) []SourceUse
	// Offer returns what may be a root, starting with the roots that the user declared.
	Offer(rev *Revision, declared []DeclaredRoot) Offer
	// Owns reports whether objects of a type are owners of this engine.
	Owns(repograph.GroupKind) bool
	// Render returns what an owner applies. Of the owner it reads only the ID, Object and Assumed, and of those
	// above it also the Objects. It changes nothing.
	Render(ctx context.Context, rev *Revision, live Live, owner *repograph.Owner) Output
	// Decide says what an owner does to one of its base objects.
	Decide(Handover) Verdict
	// DecideLeft is Decide for an object that an owner left in the cluster when it was deleted, before head was written.
	// Only an owner of head can delete it now.
	DecideLeft(Handover) Verdict
	// Review adds what it has to say about a finished graph. Deletion tells what deleting an object would take.
	Review(g *repograph.Graph, review *repograph.Review, deletion func(*repograph.Object) repograph.Fates)
}

// All is the controllers of a run.
type All []Controller

// For returns the controller of a type of owner, or nil for any other type.
func (all All) For(kind repograph.GroupKind) Controller {
	for _, c := range all {
		if c.Owns(kind) {
			return c
		}
	}
	return nil
}

// Live finds the objects that a render would read from the cluster. The loader repeats a
// walk until the answers no longer change, so they don't depend on the order of the walk.
type Live interface {
	Find(repograph.ID) *repograph.Manifest
	OfKind(cluster string, kind repograph.GroupKind) []*repograph.Manifest
	// IsPruned reports whether the change itself deletes an object, which is then absent and not just unseen.
	IsPruned(repograph.ID) bool
	// Deployed returns base and its objects, for a render of head that builds on what is deployed. Otherwise both are nil.
	Deployed() (*Revision, Live)
	// Import returns what has been imported of a cluster. Without an import, it is empty.
	Import(cluster string) *repograph.Import
}

// Output is a build and how its manifests are applied.
type Output struct {
	memo.Build
	// Owner holds what the render learns about the owner itself, such as Prunes, Guard and References.
	// The loader fills in the owner's identity, its objects, and the fields that Build has.
	Owner repograph.Owner
	// Cluster is where the objects go. Empty means the owner's own cluster.
	Cluster string
	// ReachesAnyCluster is set where what can't be rendered may end up in any cluster.
	ReachesAnyCluster bool
	// Namespace is given to namespaced objects that have none.
	Namespace string
	// Handle says how the controller treats one object. The loader calls it for each, once the
	// object has its ID and Owner.
	Handle func(*repograph.Object) repograph.Handling
	// UnusedValues is nil for an owner that renders no chart.
	UnusedValues ValuesProbe
}
