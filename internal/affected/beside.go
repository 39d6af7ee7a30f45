package affected

import (
	"reflect"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// isBeside reports whether a change to an owner stays clear of one of its gaps. It does if the same thing
// is missing in both revisions, the owner's own settings stay, and no changed file can act on what is missing.
func isBeside(change *repograph.Change, owner repograph.ID, gap repograph.Gap) bool {
	before, after := change.Base.Owner(owner), change.Head.Owner(owner)
	if before == nil || after == nil {
		return false
	}
	if gap.Kind == repograph.GapUnreadable {
		return false // the file may hold an owner that takes its source or its variables from the changed one
	}
	was, is := copiesOf(gap, before), copiesOf(gap, after)
	isSame := func(a, b repograph.Gap) bool { return a.Reason == b.Reason && a.ValuesDigest == b.ValuesDigest }
	if len(was) == 0 || !slices.EqualFunc(was, is, isSame) || altersSettings(change, before, after) {
		return false
	}
	files := touchedInputs(change, before, after)
	switch {
	case len(files) == 0:
		return sameOutput(before, after)
	case gap.Key == "":
		return false // it may hold anything
	case gap.ValuesDigest != "":
		// It is a dependency that gets the same values, so only kustomize could alter what it gives.
		patches := slices.Concat(before.PatchFiles, after.PatchFiles)
		return !slices.ContainsFunc(files, func(file string) bool { return source.IsKustomization(file) || slices.Contains(patches, file) })
	}
	plain := slices.Concat(was[0].Beside, is[0].Beside, originsOf(before), originsOf(after))
	return !slices.ContainsFunc(files, func(file string) bool { return !slices.Contains(plain, file) })
}

// altersSettings reports whether an owner, its source, its values or its variables change in more than their metadata.
// No render reads a label or an annotation of those, so adding a prune guard touches no gap.
func altersSettings(change *repograph.Change, before, after *repograph.Owner) bool {
	return slices.ContainsFunc(alteredObjects(change, before, after), func(object *repograph.Object) bool {
		was, is := change.Base.Object(object.ID), change.Head.Object(object.ID)
		if object == after.Object {
			was, is = before.Object, after.Object
		}
		if was == nil || is == nil || was.Manifest.SecretDigest != is.Manifest.SecretDigest {
			return true
		}
		return !reflect.DeepEqual(withoutMetadata(was.Manifest), withoutMetadata(is.Manifest))
	})
}

func withoutMetadata(m *repograph.Manifest) map[string]any {
	var fields map[string]any
	_ = m.Unmarshal(&fields) // any document fits a map
	delete(fields, "metadata")
	return fields
}

// copiesOf returns an owner's gaps that stand for the same thing as one gap. A chart may be a dependency twice.
func copiesOf(gap repograph.Gap, owner *repograph.Owner) []repograph.Gap {
	return slices.DeleteFunc(slices.Clone(owner.Gaps), func(other repograph.Gap) bool { return other.Kind != gap.Kind || other.Key != gap.Key })
}

// originsOf returns the files in which an owner's objects are known to be written, such as those of a plain directory.
func originsOf(owner *repograph.Owner) []string {
	files := make([]string, len(owner.Objects))
	for i, object := range owner.Objects {
		files[i] = object.Manifest.Origin.Path
	}
	return files
}
