package affected

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// isBeside reports whether a change to an owner stays clear of one of its gaps. It does if the same thing
// is missing in both revisions, the owner's settings stay, and each changed file is a plain manifest that
// was rendered. A patch, a values file or a kustomization file may also act on what is missing.
func isBeside(change *repograph.Change, owner repograph.ID, gap repograph.Gap) bool {
	before, after := change.Base.Owner(owner), change.Head.Owner(owner)
	if before == nil || after == nil || gap.Key == "" {
		return false
	}
	isSame := func(other repograph.Gap) bool { return other.Kind == gap.Kind && other.Key == gap.Key }
	if !slices.ContainsFunc(before.Gaps, isSame) || !slices.ContainsFunc(after.Gaps, isSame) {
		return false
	}
	if len(alteredObjects(change, before, after)) > 0 {
		return false
	}
	files, plain := touchedInputs(change, before, after), plainManifests(isSame, before, after)
	return len(files) > 0 && !slices.ContainsFunc(files, func(file string) bool { return !plain[file] })
}

// plainManifests returns the files that give objects to some owners, and can't shape the gaps that pass a test.
func plainManifests(isSame func(repograph.Gap) bool, owners ...*repograph.Owner) map[string]bool {
	files := map[string]bool{}
	for _, owner := range owners {
		for _, file := range owner.Gaps[slices.IndexFunc(owner.Gaps, isSame)].Beside {
			files[file] = true
		}
		for _, object := range owner.Objects {
			files[object.Manifest.Origin.Path] = true // that of a plain directory, or a chart's template
		}
	}
	return files
}
