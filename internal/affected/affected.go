// Package affected finds the owners whose output or inputs a change touches, and the files that cause it.
package affected

import (
	"maps"
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// Effect says how a change touches an owner.
type Effect string

// The effects.
const (
	Added   Effect = "added"
	Changed Effect = "changed"
	Removed Effect = "removed"
)

// Owners returns the effect on each owner of either revision that a change touches.
func Owners(change *repograph.Change) map[repograph.ID]Effect {
	effects := map[repograph.ID]Effect{}
	for _, before := range change.Base.Owners {
		switch after := change.Head.Owner(before.ID); {
		case !after.InGit():
			effects[before.ID] = Removed
		case len(touchedInputs(change, before, after)) > 0, len(alteredObjects(change, before, after)) > 0, !sameOutput(before, after):
			effects[before.ID] = Changed
		}
	}
	for _, after := range change.Head.Owners {
		if change.Base.Owner(after.ID) == nil {
			effects[after.ID] = Added
		}
	}
	return effects
}

// Altered is Owners without those that read a changed file and are seen to apply the same as before.
func Altered(change *repograph.Change) map[repograph.ID]Effect {
	effects := Owners(change)
	maps.DeleteFunc(effects, func(id repograph.ID, effect Effect) bool {
		before, after := change.Base.Owner(id), change.Head.Owner(id)
		if effect != Changed || !sameOutput(before, after) || len(alteredObjects(change, before, after)) > 0 {
			return false
		}
		return !slices.ContainsFunc(slices.Concat(before.Gaps, after.Gaps), func(gap repograph.Gap) bool { return !isBeside(change, id, gap) })
	})
	return effects
}

func touchedInputs(change *repograph.Change, owners ...*repograph.Owner) []string {
	var paths []string
	for _, owner := range owners {
		if owner != nil && owner.Pin == "" {
			paths = append(paths, owner.Inputs...)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !change.Touches(path) })
}

// alteredObjects returns what changed among an owner's own manifest and the objects that its render reads.
func alteredObjects(change *repograph.Change, before, after *repograph.Owner) []*repograph.Object {
	var altered []*repograph.Object
	if !before.Object.Manifest.Equal(after.Object.Manifest) {
		altered = append(altered, after.Object)
	}
	for _, reference := range after.References {
		if !slices.Contains([]repograph.Role{repograph.Source, repograph.Values, repograph.Variables}, reference.Role) {
			continue
		}
		old, current := change.Base.Object(reference.Target), change.Head.Object(reference.Target)
		if current == nil && old != nil {
			altered = append(altered, old)
		} else if current != nil && (old == nil || !old.Manifest.Equal(current.Manifest)) {
			altered = append(altered, current)
		}
	}
	return altered
}

func sameOutput(before, after *repograph.Owner) bool {
	return (before.Failure == nil) == (after.Failure == nil) && repograph.SameObjects(before, after)
}
