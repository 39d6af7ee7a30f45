package alone

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const declareRoot = "if something applies it, name that under `roots:` in .gitopsvet.yaml; if nothing does, list it under `exclude:`"

func (j *judge) result() Result {
	var result Result
	if len(j.builds) > 0 {
		result.Change = j.built
	}
	for _, file := range j.Files {
		owners := j.ownersOf(file)
		if part, isUnchecked := j.whyUnchecked(file, owners); isUnchecked {
			result.addUnchecked(part, file)
		} else if len(owners) > 0 || j.isDeletedInput(file) {
			result.Judged = append(result.Judged, file)
		}
	}
	return result
}

// addUnchecked keeps one entry for each reason.
func (r *Result) addUnchecked(part repograph.Unchecked, file string) {
	i := slices.IndexFunc(r.Unchecked, func(other repograph.Unchecked) bool { return other.Reason == part.Reason })
	if i < 0 {
		i, r.Unchecked = len(r.Unchecked), append(r.Unchecked, part)
	}
	r.Unchecked[i].Paths = append(r.Unchecked[i].Paths, file)
}

// ownersOf returns the stand-ins, and the owners below them, that read a file or fail before they get to it.
func (j *judge) ownersOf(file string) []*repograph.Owner {
	owners := slices.Clone(j.readers[file])
	for _, b := range j.around[file] {
		isMeantToRead := b.Tool == kustomizeTool && j.Head.Overlays().Names(file) || j.role(file) == source.Kustomization
		if owner := j.built.Head.Owner(b.id()); !works(owner) && isMeantToRead {
			owners = append(owners, owner)
		}
	}
	return owners
}

// isDeletedInput reports whether the change deletes a file that a build could read. No fault can be left in it.
func (j *judge) isDeletedInput(file string) bool {
	shapesBuild := slices.Contains([]source.Role{source.Manifest, source.Kustomization, source.Patch, source.Values}, j.role(file))
	return shapesBuild && !j.Head.Files.Exists(file)
}

// whyUnchecked says why a file could not be judged, if that is so.
func (j *judge) whyUnchecked(file string, owners []*repograph.Owner) (repograph.Unchecked, bool) {
	if j.role(file) == source.Tool && len(owners) == 0 {
		return repograph.Unchecked{}, false
	}
	if err := j.Head.Index().Content(file).Unreadable; err != nil && manifest.HasExtension(file) {
		return repograph.Unchecked{Cause: repograph.RenderFails, Reason: err.Error(), Remedy: repograph.GapUnreadable.Remedy()}, true
	}
	if roleOf(j.Head, file) == source.Template && roleOf(j.Base, file) == source.Manifest && len(owners) == 0 {
		return repograph.Unchecked{
			Cause: repograph.HiddenByChange, Reason: "it was a manifest, and is now a template that no known tool runs",
			Remedy: "put the template's actions in quotes, or list it under `exclude:` in .gitopsvet.yaml",
		}, true
	}
	if id, isLeaving := j.leavingData(file, owners); isLeaving {
		return repograph.Unchecked{
			Cause: repograph.OwnerUnknown, Remedy: declareRoot,
			Reason: fmt.Sprintf("%s leaves git, and no Kustomization or Application is known that would delete or keep it", id.Title()),
		}, true
	}
	if j.role(file) == source.Manifest || !j.Head.Files.Exists(file) {
		return repograph.Unchecked{}, false // its objects were judged, in a build or as they are written
	}
	// Any other file only shapes objects, so it takes a whole build to judge it.
	owners = slices.DeleteFunc(owners, func(owner *repograph.Owner) bool { return owner.Parent() != nil || buildOf(owner).Tool == syntaxTool })
	if len(owners) == 0 || slices.ContainsFunc(owners, j.showsFaults) {
		return repograph.Unchecked{}, false
	}
	return j.whyHidden(owners[0]), true
}

// showsFaults reports whether a build is whole, or fails in a way that is new.
func (j *judge) showsFaults(owner *repograph.Owner) bool {
	if owner.Failure == nil {
		return owner.Complete()
	}
	before := j.built.Base.Owner(owner.ID)
	return before == nil || before.Failure == nil || before.Failure.Message != owner.Failure.Message
}

func (j *judge) whyHidden(owner *repograph.Owner) repograph.Unchecked {
	start := "nothing is known to apply it, and " + owner.ID.Name + " can't be built by itself: "
	if owner.Failure != nil {
		return repograph.Unchecked{Cause: repograph.HiddenAtBase, Reason: start + owner.Failure.Message, Remedy: "fix that build; or, " + declareRoot}
	}
	gap := owner.Gaps[0]
	part := repograph.Unchecked{Cause: gap.CauseOfUnchecked(j.built.Base.Owner(owner.ID), owner), Reason: start + gap.Reason, Remedy: gap.Kind.Remedy()}
	switch gap.Kind {
	case repograph.GapRemote:
		part.Cause, part.Remote = repograph.NotDownloaded, gap.Remote
	case repograph.GapOutsideGit:
		part.Remedy = declareRoot
		if buildOf(owner).Tool == kustomizeTool {
			part.Cause = repograph.HiddenAtBase // a component never showed what it does to an overlay
		}
	}
	return part
}

// leavingData returns an object that may hold data, and that the change to a file takes out of git.
func (j *judge) leavingData(file string, owners []*repograph.Owner) (repograph.ID, bool) {
	var ids []repograph.ID
	for _, owner := range owners {
		if before := j.built.Base.Owner(owner.ID); before != nil && owner.Parent() == nil && works(owner) {
			for _, object := range before.Objects {
				ids = append(ids, object.ID)
			}
		}
	}
	if !j.Head.Files.Exists(file) && j.role(file) == source.Manifest && len(owners) == 0 {
		for _, m := range j.Base.Index().Content(file).Documents {
			ids = append(ids, manifest.GroupKind(m).Named("", m.Namespace, m.Name))
		}
	}
	for _, id := range ids {
		if j.Change.Head.HoldsData(id.GroupKind()) && !j.isAtHead(id) {
			return id, true
		}
	}
	return repograph.ID{}, false
}

// isAtHead reports whether an object is still in its build, or has moved to another build or to an owner.
func (j *judge) isAtHead(id repograph.ID) bool {
	if j.built.Head.Object(id) != nil {
		return true
	}
	for _, change := range []*repograph.Change{j.built, j.Change} {
		for object := range change.Head.Objects() {
			isNamesake := object.ID.GroupKind() == id.GroupKind() && object.ID.Name == id.Name && object.ID.Cluster != id.Cluster
			if isNamesake && (id.Cluster == "" || change.Base.Object(object.ID) == nil) {
				return true
			}
		}
	}
	return false
}
