package load

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// recall finds the base owners whose live objects are not those that the files of base give. It looks only
// where the change brings that to bear, since each look costs some renders.
func (h *history) recall(change *repograph.Change, controllers controller.All) map[repograph.ID]*walk.Recollection {
	fates := map[repograph.ID]*repograph.Fate{}
	sparesData := map[*repograph.Owner]bool{}
	for _, fate := range change.Fates {
		fates[fate.Object.ID] = fate
		if fate.Outcome == repograph.Orphaned && change.Base.HoldsData(fate.Object.ID.GroupKind()) {
			sparesData[fate.Object.Owner] = true
		}
	}
	recollections := map[repograph.ID]*walk.Recollection{}
	for _, before := range change.Base.Owners {
		after, fate := change.Head.Owner(before.ID), cmp.Or(fates[before.ID], &repograph.Fate{})
		losesNamespace := slices.ContainsFunc(namespacesOf(before), func(id repograph.ID) bool {
			return fates[id] != nil && fates[id].Outcome.Lost()
		})
		var found *walk.Recollection
		switch holder := holderOf(controllers, change.Base, before); {
		case holder != nil && (fate.Outcome.Lost() || losesNamespace || after != nil && holderOf(controllers, change.Head, after) == nil):
			found = h.lastRun(change, controllers, before, holder)
		case before.WaitsForVersion && (sparesData[before] || losesNamespace || after != nil && after.ChartVersion != before.ChartVersion):
			found = h.lastPackaged(change, before)
		case !before.TracksOrphans || before.Prunes || before.Failure != nil:
		case fate.Outcome.Lost() && !fate.SparesObjects:
			found = h.withOrphans(change, before, "nothing was pruned", true)
		case after != nil && after.Prunes:
			found = h.withOrphans(change, before, "nothing was pruned", false)
		case losesNamespace:
			found = h.withOrphans(change, before, "nothing was pruned", true)
		}
		if found != nil {
			recollections[before.ID] = found
		}
	}
	return recollections
}

// namespacesOf returns the Namespaces that an owner applies objects in.
func namespacesOf(owner *repograph.Owner) []repograph.ID {
	ids := []repograph.ID{repograph.Namespace.Named(owner.Destination.Cluster, "", owner.Destination.Namespace)}
	for _, object := range owner.Objects {
		ids = append(ids, repograph.Namespace.Named(object.ID.Cluster, "", object.ID.Namespace))
	}
	return slices.Compact(ids)
}

// lastRun returns what an owner applied at the last commit before the suspension of its holder, which may be itself.
func (h *history) lastRun(change *repograph.Change, controllers controller.All, owner, holder *repograph.Owner) *walk.Recollection {
	for revision := range h.earlier(h.commits(maxEdits, h.maySuspend(holder))) {
		ran := revision.Graph.Owner(owner.ID)
		if ran == nil || holderOf(controllers, revision.Graph, ran) != nil || ran.Failure != nil {
			continue
		}
		return &walk.Recollection{Ran: ran, LastRun: ran.Object.Manifest, Objects: asRecalled(owner, ran.Objects, &repograph.Recalled{
			Why:    fmt.Sprintf("it is live as it was before %s, which suspended %s", revision.Commit, holder.ID.Title()),
			Remedy: "first resume " + holder.ID.Title() + " with the object in git, and let it reconcile",
		})}
	}
	// It may never have run, or last ran before the commits that can be seen.
	found := h.withOrphans(change, owner, holder.ID.Title()+" was suspended", false)
	if h.isCut {
		found = cmp.Or(found, &walk.Recollection{Ran: owner, Objects: owner.Objects})
		found.Gaps = []repograph.Gap{{
			Kind: repograph.GapMissingRef, Key: "last run", Scope: owner.Scope,
			Reason: "it is suspended, and this shallow clone lacks the last commit at which it ran",
		}}
	}
	return found
}

// maySuspend picks the commits that are worth a render: those that edit a line about suspension in a file
// that gives an owner its manifest.
func (h *history) maySuspend(owner *repograph.Owner) func(git.Revised) bool {
	aboutSuspension := func(text []byte) map[string]bool {
		lines := lineSet(bytes.ToLower(text))
		maps.DeleteFunc(lines, func(line string, _ bool) bool {
			return !strings.Contains(line, "suspend") && !strings.Contains(line, "/reconcile")
		})
		return lines
	}
	count := func(text []byte) int { return bytes.Count(text, []byte("suspend")) }
	files := filesAbove(owner)
	return func(version git.Revised) bool {
		if !files[version.Path] {
			return false
		}
		now, _ := h.base.rev.Files.ReadFile(version.Path) // a render has read it
		old := h.blob(version)
		return count(old) != count(now) || !maps.Equal(aboutSuspension(old), aboutSuspension(now))
	}
}

// filesAbove returns the files that can have a part in an owner's own manifest.
func filesAbove(owner *repograph.Owner) map[string]bool {
	files := map[string]bool{owner.Root().Object.Manifest.Origin.Path: true}
	for above := owner.Parent(); above != nil; above = above.Parent() {
		for _, file := range above.Inputs {
			files[file] = true
		}
	}
	return files
}

// lastPackaged returns what a release's chart in git gave when it got its version. It returns nil unless
// the chart was edited since.
func (h *history) lastPackaged(change *repograph.Change, owner *repograph.Owner) *walk.Recollection {
	if len(owner.Paths) == 0 || !owner.Complete() {
		return nil
	}
	edits := h.commits(recentCommits, func(version git.Revised) bool { return tree.Within(version.Path, owner.Paths[0]) })
	bumps := h.commits(1, func(version git.Revised) bool {
		if version.Path != path.Join(owner.Paths[0], "Chart.yaml") {
			return false
		}
		chart, _ := helm.ParseValues(h.blob(version)) // one that can't be read has no version
		return fmt.Sprint(chart["version"]) != owner.ChartVersion
	})
	if len(bumps) > 0 {
		edits = edits[:slices.Index(edits, bumps[0])]
	}
	slices.Reverse(edits)
	for revision := range h.earlier(edits[:min(len(edits), maxEdits)]) {
		if then := revision.Graph.Owner(owner.ID); then == nil || !then.WaitsForVersion || then.ChartVersion != owner.ChartVersion {
			continue
		}
		ran := revision.render(owner, change.Base)
		if !ran.Complete() || repograph.SameObjects(ran, owner) {
			return nil
		}
		return &walk.Recollection{Ran: ran, Objects: asRecalled(owner, ran.Objects, &repograph.Recalled{
			Why:    fmt.Sprintf("it is live as it was before %s, which left the chart's version alone, so Flux never delivered it", revision.Commit),
			Remedy: fmt.Sprintf("first merge a new version of the chart that gives it with `%s`, and let it reconcile", owner.Guard),
		})}
	}
	return nil
}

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
	above := filesAbove(owner)
	picked := slices.Concat(
		h.commits(maxEdits, func(version git.Revised) bool {
			return version.Deleted && slices.ContainsFunc(owner.Paths, func(dir string) bool { return tree.Within(version.Path, dir) })
		}),
		h.commits(maxEdits, func(version git.Revised) bool { return slices.Contains(owner.Inputs, version.Path) }),
		h.commits(1, func(version git.Revised) bool {
			return above[version.Path] && bytes.Contains(h.blob(version), []byte(owner.ID.Name))
		}),
	)
	return h.commits(len(picked), func(version git.Revised) bool {
		return slices.ContainsFunc(picked, func(commit repograph.Commit) bool { return commit.ID == version.Commit })
	})
}

// asRecalled returns the objects of an earlier commit as they go into base. One that base has just so stays as it is there.
func asRecalled(owner *repograph.Owner, objects []*repograph.Object, why *repograph.Recalled) []*repograph.Object {
	inFiles := map[repograph.ID]*repograph.Object{}
	for _, object := range owner.Objects {
		inFiles[object.ID] = object
	}
	var recalled []*repograph.Object
	for _, object := range objects {
		written := inFiles[object.ID]
		if written != nil && written.Manifest.Equal(object.Manifest) {
			recalled = append(recalled, written)
			continue
		}
		live := *object
		live.Manifest, live.Recalled = new(*object.Manifest), why
		live.Manifest.Origin = repograph.Origin{Field: "metadata.name"} // no file of base has it, so its owner stands for it
		if written != nil {
			live.Manifest.Origin = written.Manifest.Origin
		}
		recalled = append(recalled, &live)
	}
	return recalled
}
