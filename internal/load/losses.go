package load

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// markLosses says what goes with each deleted object. It is the one place that decides whether data is lost.
func markLosses(change *repograph.Change) {
	for _, fate := range change.Fates {
		holdsData := change.Base.HoldsData(fate.Object.ID.GroupKind())
		fate.Retained = holdsData && fate.Outcome.Lost() && keepsItsData(change, fate.Object)
		fate.Loses = lossOf(change, fate)
	}
}

func lossOf(change *repograph.Change, fate *repograph.Fate) repograph.LossKind {
	data := change.Base.DataIn(fate.Object.ID.GroupKind())
	mayFinish := fate.Outcome == repograph.Stuck && fate.MayEnd
	switch {
	case fate.TakesUnknown && (fate.Outcome.Lost() || mayFinish) && hidesObjects(change.Base, fate.Object):
		return repograph.LostUnrendered
	case !fate.Outcome.Lost(), fate.Retained, goesWithItsClaim(change, fate.Object):
		return repograph.NoLoss
	case data != repograph.NoLoss:
		return data
	case reachesGap(change, fate):
		return repograph.LostUnrendered
	}
	return repograph.NoLoss
}

// hidesObjects reports whether the part of an owner that was not rendered could hold data that goes with it. The Applications
// that a set finds outside git are known by their stand-in, and delete nothing without a finalizer.
func hidesObjects(base *repograph.Graph, object *repograph.Object) bool {
	if object.ID.GroupKind() != repograph.ApplicationSet {
		return !base.Owner(object.ID).GuardsAll
	}
	isStandIn := func(app *repograph.Object) bool { return app.Manifest.Inferred == repograph.StandIn }
	if slices.ContainsFunc(base.Owner(object.ID).Objects, isStandIn) {
		return false
	}
	return !slices.ContainsFunc(base.Review.Cascades, func(cascade repograph.Cascade) bool {
		return cascade.OfApplications && cascade.Object.ID == object.ID && len(cascade.Finalizers) == 0
	})
}

// reachesGap reports whether a Namespace, or the CRD of a kind that holds data, takes along objects that
// were not rendered. An owner that is deleted with its objects is a loss of its own, and is not counted again.
func reachesGap(change *repograph.Change, fate *repograph.Fate) bool {
	id := fate.Object.ID
	var mayHold func(repograph.Scope) bool
	switch id.GroupKind() {
	case repograph.Namespace:
		mayHold = func(scope repograph.Scope) bool {
			return scope.Cluster == id.Cluster && slices.Contains(scope.Namespaces, id.Name)
		}
	case repograph.CRD:
		kind := manifest.DefinitionOf(fate.Object.Manifest).Kind
		mayHold = func(scope repograph.Scope) bool {
			return change.Base.HoldsData(kind) && scope.MayHold(kind.Named(id.Cluster, "", ""))
		}
	default:
		return false
	}
	return slices.ContainsFunc(change.Base.Owners, func(owner *repograph.Owner) bool {
		if !slices.ContainsFunc(owner.Unrendered(), func(gap repograph.Gap) bool { return mayHold(gap.Scope) }) {
			return false
		}
		own := change.Fates.Of(owner.ID)
		return own == nil || !own.TakesUnknown || !own.Outcome.Lost() || owner.GuardsAll
	})
}
