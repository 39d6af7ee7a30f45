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

// This file finds what an owner last applied, where something has kept it from applying base.

// lastRun returns what an owner applied at the last commit before the suspension of its holder, which may be itself.
func (h *history) lastRun(change *repograph.Change, controllers controller.All, owner, holder *repograph.Owner) *walk.Recollection {
	for revision := range h.earlier(h.commits(maxEdits, h.maySuspend(holder.Object))) {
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
// that gives an owner or a source its manifest.
func (h *history) maySuspend(object *repograph.Object) func(git.Revised) bool {
	aboutSuspension := func(text []byte) map[string]bool {
		lines := lineSet(bytes.ToLower(text))
		maps.DeleteFunc(lines, func(line string, _ bool) bool {
			return !strings.Contains(line, "suspend") && !strings.Contains(line, "reconcile")
		})
		return lines
	}
	count := func(text []byte) int { return bytes.Count(text, []byte("suspend")) }
	files := filesAbove(object)
	return func(version git.Revised) bool {
		if !files[version.Path] {
			return false
		}
		now, _ := h.base.rev.Files.ReadFile(version.Path) // a render has read it
		old := h.blob(version)
		return count(old) != count(now) || !maps.Equal(aboutSuspension(old), aboutSuspension(now))
	}
}

// filesAbove returns the files that can have a part in an object's manifest.
func filesAbove(object *repograph.Object) map[string]bool {
	files := map[string]bool{}
	for ; object.Owner != nil; object = object.Owner.Object {
		for _, file := range object.Owner.Inputs {
			files[file] = true
		}
	}
	files[object.Manifest.Origin.Path] = true
	return files
}

// lastFetched returns what an owner gives on the files of the last commit before its source was suspended, or nil.
func (h *history) lastFetched(change *repograph.Change, owner *repograph.Owner) *walk.Recollection {
	source := change.Base.Object(owner.SuspendedSource)
	if source == nil {
		return nil
	}
	for revision := range h.earlier(h.commits(maxEdits, h.maySuspend(source))) {
		if then := revision.Graph.Owner(owner.ID); then == nil || hasSuspendedSource(then) {
			continue
		}
		ran := revision.render(owner, change.Base)
		if ran.Failure != nil {
			return nil
		}
		return &walk.Recollection{Ran: ran, Objects: asRecalled(owner, ran.Objects, &repograph.Recalled{
			Why:    fmt.Sprintf("it is live as it was before %s, which suspended %s", revision.Commit, source.ID.Title()),
			Remedy: "first resume " + source.ID.Title() + " with the object in git, and let it reconcile",
		})}
	}
	return nil
}

// lastBuilt returns what an owner that fails at base applied before it began to fail, or nil.
func (h *history) lastBuilt(owner *repograph.Owner) *walk.Recollection {
	if _, isGuessed := owner.OpenAssumption(); isGuessed || owner.Assumed {
		return nil // it may not fail at all
	}
	for revision := range h.earlier(h.mayHaveBroken(owner)) {
		ran := revision.Graph.Owner(owner.ID)
		if ran == nil {
			return nil
		}
		if fails(revision.Graph, ran) {
			continue
		}
		recalled := &repograph.Recalled{
			Why:    fmt.Sprintf("it is live as it was before %s, since when %s has failed", revision.Commit, owner.ID.Title()),
			Remedy: "first repair the build with the object in git, and let it reconcile",
		}
		if failure := cmp.Or(owner.Failure, variableFailure(owner)); failure != nil {
			recalled.Doubt = failure.RestsOn
		}
		return &walk.Recollection{Ran: ran, Objects: asRecalled(owner, ran.Objects, recalled)}
	}
	return nil
}

// mayHaveBroken returns the last few commits that edited or deleted a file which an owner reads or misses, or that edited
// what may be its own manifest.
func (h *history) mayHaveBroken(owner *repograph.Owner) []repograph.Commit {
	mayHaveItsManifest := h.mayDefine(owner)
	return h.commits(maxEdits, func(version git.Revised) bool {
		isMissed := owner.Failure != nil && owner.Failure.Missing != "" && tree.Within(version.Path, owner.Failure.Missing)
		return isMissed || slices.Contains(owner.Inputs, version.Path) || mayHaveItsManifest(version)
	})
}

// mayDefine picks the versions of files that may hold an owner's own manifest.
func (h *history) mayDefine(owner *repograph.Owner) func(git.Revised) bool {
	above := filesAbove(owner.Object)
	return func(version git.Revised) bool {
		return above[version.Path] && bytes.Contains(h.blob(version), []byte(owner.ID.Name))
	}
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
