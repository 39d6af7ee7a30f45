package load

import (
	"bytes"
	"fmt"
	"slices"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// This file finds the objects that an owner left in the cluster, and that it can still delete.

func isPruning(owner *repograph.Owner) bool {
	return owner.Prunes && !owner.PausesPruning && !owner.Suspended
}

// startsPruning reports whether a change turns an owner's pruning on, or ends a pause in it.
func startsPruning(before, after *repograph.Owner) bool {
	if !before.Prunes {
		return after.Prunes
	}
	return !isPruning(before) && isPruning(after)
}

// withOrphans returns an owner's objects, and those that left it in recent commits without being pruned.
// It returns nil if there are none of those.
func (h *history) withOrphans(change *repograph.Change, owner *repograph.Owner, because string, isDoubtful bool) *walk.Recollection {
	// Once the owner has pruned, only what had a guard can be left.
	hasPruned := owner.TracksOrphans && isPruning(owner)
	mayHaveGuarded := sync.OnceValue(func() bool { return owner.TracksOrphans && h.mayHaveGuarded(owner) })
	if hasPruned && !mayHaveGuarded() {
		return nil
	}
	var orphans []*repograph.Object
	isListed := map[repograph.ID]bool{}
	for revision := range h.earlier(h.mayHaveDropped(owner)) {
		then := revision.Graph.Owner(owner.ID)
		if then == nil {
			break
		}
		// A commit that turns pruning off can still be pruned by the old spec. One that pauses it can't.
		wasPruned := hasPruned || isPruning(then) && !owner.PausesPruning
		hasPruned = hasPruned || isPruning(then)
		if wasPruned && !mayHaveGuarded() {
			break
		}
		for _, object := range then.Objects {
			id := object.ID
			if isListed[id] || !mayBeLeft(object, wasPruned) || change.Base.Lookup(id).Presence == repograph.Present || owner.MayHide(then, id) {
				continue
			}
			left := fmt.Sprintf("it left git in %s, and %s", revision.Commit, because)
			recalled := &repograph.Recalled{Why: left + "; unless someone has deleted it since, it is still there", Remedy: "put it back in git first"}
			if isDoubtful {
				recalled.Doubt = repograph.StillInCluster(id, left)
			}
			isListed[id], orphans = true, append(orphans, asRecalled(owner, []*repograph.Object{object}, recalled)...)
		}
	}
	if len(orphans) == 0 {
		return nil
	}
	return &walk.Recollection{Ran: owner, Objects: slices.Concat(owner.Objects, orphans)}
}

// mayBeLeft reports whether an object can outlast the commit that takes it out of git.
func mayBeLeft(object *repograph.Object, wasPruned bool) bool {
	if object.Manifest.NameVaries || object.Handling.RemovedAfterRun || object.Handling.Apply == repograph.NeverApplied {
		return false
	}
	return !wasPruned || object.Handling.Guarded && !object.Handling.RecreatedOnRun
}

// mayHaveGuarded reports whether an owner's guard is written in a file below its paths, or was in a recent commit.
func (h *history) mayHaveGuarded(owner *repograph.Owner) bool {
	hasGuard := func(text []byte) bool { return bytes.Contains(text, []byte(owner.Guard.Value)) }
	for _, dir := range owner.Paths {
		for _, file := range h.base.rev.Files.Under(dir) {
			if !manifest.HasExtension(file.Path) {
				continue
			}
			if text, _ := h.base.rev.Files.ReadFile(file.Path); hasGuard(text) { // one that can't be read gives no object
				return true
			}
		}
	}
	return len(h.commits(1, func(version git.Revised) bool { return isBelow(owner, version.Path) && hasGuard(h.blob(version)) })) > 0
}

// mayHaveDropped returns the last few commits that deleted a file of an owner, that edited one, or that edited
// what may be its own manifest. The newest comes first.
func (h *history) mayHaveDropped(owner *repograph.Owner) []repograph.Commit {
	picked := slices.Concat(
		h.commits(maxEdits, func(version git.Revised) bool {
			return version.Deleted && (isBelow(owner, version.Path) || owner.ID.GroupKind() == repograph.ApplicationSet) // a set has no paths
		}),
		h.commits(maxEdits, func(version git.Revised) bool { return slices.Contains(owner.Inputs, version.Path) }),
		h.commits(1, h.mayDefine(owner)),
	)
	return h.commits(len(picked), func(version git.Revised) bool {
		return slices.ContainsFunc(picked, func(commit repograph.Commit) bool { return commit.ID == version.Commit })
	})
}

func isBelow(owner *repograph.Owner, file string) bool {
	return slices.ContainsFunc(owner.Paths, func(dir string) bool { return tree.Within(file, dir) })
}
