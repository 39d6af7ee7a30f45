// Package affected finds the owners whose output or inputs a change touches.
package affected

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// Status says how a change touches an owner.
type Status string

// The statuses.
const (
	Added   Status = "added"
	Changed Status = "changed"
	Removed Status = "removed"
)

// Effect is how a change touches one owner.
type Effect struct {
	Status Status
	// Files are the changed files that cause it, sorted.
	Files []string
}

// Owners gives the effect on each owner of either revision that a change touches.
func Owners(change *repograph.Change) map[repograph.ID]Effect {
	f := finder{change, map[repograph.ID]Effect{}}
	for _, owner := range slices.Concat(change.Head.Owners, change.Base.Owners) {
		f.effect(owner.ID)
	}
	for id, effect := range f.effects {
		if effect.Status == "" {
			delete(f.effects, id)
		}
	}
	return f.effects
}

type finder struct {
	change  *repograph.Change
	effects map[repograph.ID]Effect
}

func (f finder) effect(id repograph.ID) Effect {
	if effect, known := f.effects[id]; known {
		return effect
	}
	before, after := f.change.Base.Owner(id), f.change.Head.Owner(id)
	files := slices.Concat(f.touchedInputs(before), f.touchedInputs(after))
	f.effects[id] = Effect{Files: files} // an owner can apply itself, or its own source
	var status Status
	switch {
	case before == nil:
		status, files = Added, append(files, f.causes(after.Object)...)
	case after == nil:
		status, files = Removed, append(files, f.causes(before.Object)...)
	default:
		altered := f.alteredObjects(before, after)
		for _, object := range altered {
			files = append(files, f.causes(object)...)
		}
		if len(files) > 0 || len(altered) > 0 || !sameOutput(before, after) {
			status = Changed
		}
	}
	f.effects[id] = Effect{status, slices.Compact(slices.Sorted(slices.Values(files)))}
	return f.effects[id]
}

func (f finder) touchedInputs(owner *repograph.Owner) []string {
	if owner == nil || owner.Pin != "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(owner.Inputs), func(path string) bool { return !f.change.Touches(path) })
}

// alteredObjects gives what changed among an owner's own manifest and the objects that its render reads.
func (f finder) alteredObjects(before, after *repograph.Owner) []*repograph.Object {
	var altered []*repograph.Object
	if !before.Object.Manifest.Equal(after.Object.Manifest) {
		altered = append(altered, after.Object)
	}
	for _, reference := range after.References {
		if !slices.Contains([]repograph.Role{repograph.Source, repograph.Values, repograph.Variables}, reference.Role) {
			continue
		}
		old, current := f.change.Base.Object(reference.Target), f.change.Head.Object(reference.Target)
		if current == nil && old != nil {
			altered = append(altered, old)
		} else if current != nil && (old == nil || !old.Manifest.Equal(current.Manifest)) {
			altered = append(altered, current)
		}
	}
	return altered
}

// causes gives the changed file in which an object is written or, failing that, those that touch its owner.
func (f finder) causes(object *repograph.Object) []string {
	if path := object.Manifest.Origin.Path; f.change.Touches(path) {
		return []string{path}
	}
	if object.Owner == nil {
		return nil
	}
	return f.effect(object.Owner.ID).Files
}

func sameOutput(before, after *repograph.Owner) bool {
	return (before.Failure == nil) == (after.Failure == nil) &&
		slices.EqualFunc(before.Objects, after.Objects, func(a, b *repograph.Object) bool {
			return a.ID == b.ID && a.Manifest.Equal(b.Manifest)
		})
}
