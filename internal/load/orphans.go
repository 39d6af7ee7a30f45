package load

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// This file finds the objects that an owner left in the cluster, and that it can still delete.

// withOrphans returns an owner's objects, and those that left it in recent commits while it did not prune.
// It returns nil if there are none of those.
func (h *history) withOrphans(change *repograph.Change, owner *repograph.Owner, while string, isDoubtful bool) *walk.Recollection {
	var orphans []*repograph.Object
	isListed := map[repograph.ID]bool{}
	for revision := range h.earlier(h.mayHaveDropped(owner)) {
		then := revision.Graph.Owner(owner.ID)
		if then == nil || then.Prunes && !then.Suspended {
			break
		}
		for _, object := range then.Objects {
			id := object.ID
			isTransient := object.Manifest.NameVaries || object.Handling.RemovedAfterRun || object.Handling.Apply == repograph.NeverApplied
			if isListed[id] || isTransient || change.Base.Lookup(id).Presence == repograph.Present || owner.MayHide(then, id) {
				continue
			}
			recalled := &repograph.Recalled{
				Why:    fmt.Sprintf("it left git in %s, while %s; unless someone has deleted it since, it is still there", revision.Commit, while),
				Remedy: "put it back in git first",
			}
			if isDoubtful {
				recalled.Doubt = repograph.Assumption{
					Kind: repograph.AssumedObject, Subject: id.String(), Message: id.Title() + " is still in the cluster",
					Evidence: fmt.Sprintf("it left git in %s, while %s", revision.Commit, while),
				}
			}
			isListed[id], orphans = true, append(orphans, asRecalled(owner, []*repograph.Object{object}, recalled)...)
		}
	}
	if len(orphans) == 0 {
		return nil
	}
	return &walk.Recollection{Ran: owner, Objects: slices.Concat(owner.Objects, orphans)}
}

// mayHaveDropped returns the last few commits that deleted a file of an owner, that edited one, or that edited
// what may be its own manifest. The newest comes first.
func (h *history) mayHaveDropped(owner *repograph.Owner) []repograph.Commit {
	picked := slices.Concat(
		h.commits(maxEdits, func(version git.Revised) bool {
			return version.Deleted && slices.ContainsFunc(owner.Paths, func(dir string) bool { return tree.Within(version.Path, dir) })
		}),
		h.commits(maxEdits, func(version git.Revised) bool { return slices.Contains(owner.Inputs, version.Path) }),
		h.commits(1, h.mayDefine(owner)),
	)
	return h.commits(len(picked), func(version git.Revised) bool {
		return slices.ContainsFunc(picked, func(commit repograph.Commit) bool { return commit.ID == version.Commit })
	})
}
