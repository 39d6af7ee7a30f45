package locate

import (
	"maps"
	"reflect"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// EditBehind points at the edit that brings a fate about. That is the object's own manifest if the change touches it,
// else that of what takes it along, else the edit to an owner above it. Failing those, it is the object all the same.
func (l *Locator) EditBehind(fate *repograph.Fate) repograph.Ref {
	for cause := fate; cause != nil; cause = cause.Cause {
		if l.isInTouchedFile(cause.Object) {
			return cause.Object.Ref("metadata.name")
		}
	}
	near := l.Find(fate.First().Object.Ref("")).Path
	for owner := fate.First().Object.Owner; owner != nil; owner = owner.Parent() {
		if ref, found := l.editOfManifest(owner); found {
			return ref
		}
		if ref, found := l.editOfInputs(owner, near); found {
			return ref
		}
	}
	return fate.Object.Ref("metadata.name")
}

func (l *Locator) isInTouchedFile(object *repograph.Object) bool {
	if origin := object.Manifest.Origin; origin.Field != "" || origin.Template != "" {
		return false // it is generated, so only its owner is written
	}
	return l.change.Touches(l.Find(object.Ref("")).Path)
}

// editOfManifest points at the first field of an owner's spec that the change edits.
func (l *Locator) editOfManifest(before *repograph.Owner) (repograph.Ref, bool) {
	after := l.change.Head.Owner(before.ID)
	if after == nil {
		return repograph.Ref{}, false
	}
	was, is := manifest.FieldsOf(before.Object.Manifest)["spec"], manifest.FieldsOf(after.Object.Manifest)["spec"]
	if reflect.DeepEqual(was, is) {
		return repograph.Ref{}, false
	}
	field, isRemoved := firstChangedField("spec", was, is)
	ref := after.Object.At(field)
	if isRemoved {
		ref = before.Object.At(field)
	}
	return ref, l.change.Touches(l.Find(ref).Path)
}

// firstChangedField descends into two values that differ.
func firstChangedField(at repograph.Path, was, is any) (field repograph.Path, isRemoved bool) {
	switch was := was.(type) {
	case map[string]any:
		is, _ := is.(map[string]any)
		for _, key := range slices.Concat(slices.Sorted(maps.Keys(was)), slices.Sorted(maps.Keys(is))) {
			if is != nil && !reflect.DeepEqual(was[key], is[key]) {
				return firstChangedField(at.Key(key), was[key], is[key])
			}
		}
	case []any:
		is, _ := is.([]any)
		for i := range was {
			switch {
			case i < len(is) && reflect.DeepEqual(was[i], is[i]):
			case len(is) < len(was):
				return at.Index(i), true
			default:
				return firstChangedField(at.Index(i), was[i], is[i])
			}
		}
	}
	return at, is == nil
}

// editOfInputs points at the first changed line of a file that an owner read, a kustomization or values file if possible.
func (l *Locator) editOfInputs(owner *repograph.Owner, near string) (repograph.Ref, bool) {
	name := l.nearestEdited(owner, near)
	if name == "" {
		i := slices.IndexFunc(owner.Inputs, l.change.Touches)
		if i < 0 {
			return repograph.Ref{}, false
		}
		name = owner.Inputs[i]
	}
	before, after := l.base.file(name).lines(), l.head.file(name).lines()
	line := 0
	for line < min(len(before), len(after)) && before[line] == after[line] {
		line++
	}
	if len(after) < len(before) {
		return repograph.Ref{Revision: repograph.Base, Path: name, Line: line + 1}, true
	}
	return repograph.Ref{Revision: repograph.Head, Path: name, Line: line + 1}, true
}
