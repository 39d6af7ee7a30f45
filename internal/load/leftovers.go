package load

import (
	"fmt"
	"maps"

	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// remainsOf returns what the head files do not give and the change does not delete.
func remainsOf(change *repograph.Change) walk.Remains {
	remains := walk.Remains{
		Owners: map[*repograph.Object]repograph.Leftover{}, Objects: map[repograph.ID]*repograph.Manifest{},
	}
	isNew := map[repograph.ID]bool{}
	for _, fate := range change.Fates {
		if !remainsInCluster(change, fate) {
			continue
		}
		id := fate.Object.ID
		owner := change.Base.Owner(id)
		if owner == nil {
			remains.Objects[id] = fate.Object.Manifest
			continue
		}
		// A suspended owner does nothing. One that another leftover applies has the spec that it gets from there.
		if !owner.Suspended && len(change.Head.Copies(id)) == 0 {
			remains.Owners[owner.Object], isNew[id] = leftoverOf(change, fate), change.Head.Owner(id) == nil
		}
	}
	// A new leftover may still apply its children, or prune them. The next round will tell.
	maps.DeleteFunc(remains.Owners, func(object *repograph.Object, _ repograph.Leftover) bool {
		return object.Owner != nil && isNew[object.Owner.ID]
	})
	return remains
}

// remainsInCluster reports whether an object that head lacks is sure to outlast the merge. Whoever removes
// a root that was applied by hand is taken to clear away by hand what is below it.
func remainsInCluster(change *repograph.Change, fate *repograph.Fate) bool {
	parent := fate.Object.Owner
	if fate.Next != nil || parent == nil || change.Head.Owner(parent.Root().ID) == nil {
		return false
	}
	if fate.Outcome == repograph.Unknown {
		successor := change.Head.Owner(parent.ID)
		return successor != nil && successor.Failure != nil // a build that fails prunes nothing
	}
	return fate.Outcome == repograph.Orphaned
}

func leftoverOf(change *repograph.Change, fate *repograph.Fate) repograph.Leftover {
	object, parent := fate.Object, change.Head.Owner(fate.Object.Owner.ID)
	because := func(reason string, mayBePruned bool) repograph.Leftover {
		message := fmt.Sprintf("%s stays in the cluster and goes on running, because %s", object.ID.Title(), reason)
		return repograph.Leftover{Why: repograph.Evidence{Message: message, At: object.Ref("metadata.name")}, MayBePruned: mayBePruned}
	}
	title := object.Owner.ID.Title()
	switch above := change.Fates.Of(object.Owner.ID); {
	case fate.Outcome == repograph.Unknown:
		return because(title+" fails", true)
	case above != nil && above.SparesObjects:
		return because("deleting "+title+" does not delete it", false)
	case object.Handling.Guarded || object.Handling.OutlivesOwner && parent == nil:
		return because("it has a guard", false)
	case parent == nil || parent.Suspended:
		return because(title+" is suspended", true)
	}
	return because(title+" does not prune it", parent.TracksOrphans)
}
