package load

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const noRenderedOwner = "nothing that could be rendered reads it, and "

// whatHidesOwners returns a fault that may hide the owner of any file. While it lasts, it is not enough to
// judge a file by itself.
func (a *auditor) whatHidesOwners() (repograph.Unchecked, bool) {
	exists := func(dir string) bool { return a.base.Files.Exists(dir) || a.head.Files.Exists(dir) }
	for _, owner := range slices.Concat(a.change.Head.Owners, a.change.Base.Owners) {
		if owner.Parent() == nil && owner.Failure != nil && slices.ContainsFunc(owner.Paths, exists) {
			reason := noRenderedOwner + "this root does not build (" + owner.Failure.Message + ")"
			return repograph.Unchecked{Owner: owner, Reason: reason, Remedy: "fix that first"}, true
		}
		for _, gap := range owner.Gaps {
			if owner.Parent() == nil && (gap.Kind == repograph.GapUnreadable || gap.Kind == repograph.GapLimit) {
				return repograph.Unchecked{Owner: owner, Reason: noRenderedOwner + gap.Reason, Remedy: gap.Kind.Remedy()}, true
			}
		}
	}
	if part, found := spoiltOwner(a.head); found {
		return part, true
	}
	return spoiltOwner(a.base)
}

// spoiltOwner finds a file that can't be read, or that holds an owner and can't be parsed.
func spoiltOwner(rev *controller.Revision) (repograph.Unchecked, bool) {
	index := rev.Index()
	for _, file := range rev.Files.Files() {
		switch {
		case rev.Excluded(file.Path) || rev.Skips(file.Path) || !index.HoldsManifests(file.Path):
		case slices.ContainsFunc(index.SpoiltKinds(file.Path), mayBeRoot):
			return repograph.Unchecked{Reason: noRenderedOwner + "the Kustomization or Application in " + file.Path + " can't be parsed", Remedy: "fix that file first"}, true
		case index.IsUnreadable(file.Path):
			return repograph.Unchecked{
				Reason: noRenderedOwner + file.Path + ", which may hold what applies it, can't be read",
				Remedy: repograph.GapUnreadable.Remedy() + ", or list that file under `exclude:` in .gitopsvet.yaml",
			}, true
		}
	}
	return repograph.Unchecked{}, false
}

func mayBeRoot(kind repograph.GroupKind) bool {
	return kind == repograph.Kustomization || kind == repograph.Application || kind == repograph.ApplicationSet
}
