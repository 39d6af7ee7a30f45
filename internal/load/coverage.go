package load

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/alone"
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// auditor makes sure that each changed manifest is rendered, judged by itself, or named.
type auditor struct {
	change     *repograph.Change
	base, head *controller.Revision
	// read has the files that some owner reads in either revision.
	read map[string]bool
	// named has the changed files that an entry of the coverage names.
	named    map[string]bool
	coverage repograph.Coverage
}

func findCoverage(change *repograph.Change, base, head *controller.Revision, unowned alone.Result) repograph.Coverage {
	if len(base.Files.Files()) == 0 {
		return repograph.Coverage{Alone: unowned.Judged} // with no base, nothing is a change
	}
	a := &auditor{change: change, base: base, head: head, read: filesRead(change.Base), named: map[string]bool{}}
	maps.Copy(a.read, filesRead(change.Head))
	for _, after := range change.Head.Owners {
		a.auditOwner(change.Base.Owner(after.ID), after)
	}
	for _, before := range change.Base.Owners {
		if change.Head.Owner(before.ID) == nil {
			a.auditOwner(before, nil)
			a.auditRemovedRoot(before)
		}
	}
	a.auditUnowned(unowned)
	a.auditRepaired()
	a.auditUnreadable()
	for _, file := range change.Files {
		if a.read[file.Path] && !a.named[file.Path] {
			a.coverage.Rendered = append(a.coverage.Rendered, file.Path)
		}
	}
	return a.coverage
}

func filesRead(g *repograph.Graph) map[string]bool {
	read := map[string]bool{}
	for _, owner := range g.Owners {
		for _, file := range owner.Inputs {
			read[file] = true
		}
		if owner.Parent() == nil {
			read[owner.Object.Manifest.Origin.Path] = true
		}
	}
	for _, object := range g.Context {
		read[object.Manifest.Origin.Path] = true
	}
	for _, file := range g.AppliedByHand {
		read[file] = true
	}
	return read
}

func (a *auditor) add(unchecked repograph.Unchecked) {
	for _, file := range unchecked.Paths {
		a.named[file] = true
	}
	a.coverage.Unchecked = append(a.coverage.Unchecked, unchecked)
}

// auditOwner records an owner that the change touches and that can't be rendered. Either side may be nil.
func (a *auditor) auditOwner(before, after *repograph.Owner) {
	sides := slices.DeleteFunc([]*repograph.Owner{after, before}, func(owner *repograph.Owner) bool { return owner == nil })
	if !slices.ContainsFunc(sides, func(owner *repograph.Owner) bool { return !owner.Complete() }) {
		return
	}
	owner := sides[0]
	read, nearby := a.changedFilesOf(sides)
	files := slices.Sorted(slices.Values(slices.Concat(read, nearby)))
	isEdited := len(sides) == 1 || !before.Object.Manifest.Equal(after.Object.Manifest)
	if len(files) == 0 && !isEdited && !hidesMore(before, after) {
		return
	}
	if before != nil && before.Failure != nil {
		a.auditFailure(before, after, files)
		return
	}
	var parts []repograph.Unchecked
	for _, side := range sides {
		for _, gap := range side.Gaps {
			hidden := files
			if gap.Key != "" && len(sides) == 2 && hasGap(before, gap) && hasGap(after, gap) && len(owner.Objects) > 0 {
				hidden = nearby // the rest of the owner is rendered, and the unknown part is the same on both sides
			}
			// An edit of the owner's own manifest is seen, and a value from the cluster or another branch was unknown before too.
			needsFiles := len(hidden) < len(files) || !isEdited || gap.Kind == repograph.GapOutsideGit || gap.Kind == repograph.GapMissingRef
			cause := gap.CauseOfUnchecked(before, after)
			if gap.Kind == repograph.GapRemote || len(hidden) == 0 && needsFiles && cause != repograph.HiddenByChange {
				continue
			}
			parts = append(parts, repograph.Unchecked{Owner: owner, Paths: hidden, Cause: cause, Reason: gap.Reason, Remedy: gap.Kind.Remedy()})
		}
	}
	if len(parts) > 0 {
		a.add(slices.MaxFunc(parts, func(a, b repograph.Unchecked) int { return int(a.Cause - b.Cause) }))
	}
}

// hidesMore reports whether head can't render an owner that base could, as when its source moves to a missing branch.
func hidesMore(before, after *repograph.Owner) bool {
	return slices.ContainsFunc(after.Gaps, func(gap repograph.Gap) bool {
		return gap.CauseOfUnchecked(before, after) == repograph.HiddenByChange
	})
}

// auditUnowned records what became of the files that no owner reads, unless an owner's entry has them.
func (a *auditor) auditUnowned(unowned alone.Result) {
	isNamed := func(file string) bool { return a.named[file] }
	for _, part := range unowned.Unchecked {
		if part.Paths = slices.DeleteFunc(part.Paths, isNamed); len(part.Paths) > 0 {
			a.add(part)
		}
	}
	judged := slices.DeleteFunc(unowned.Judged, isNamed)
	// An owner that can't be seen may read any YAML or JSON, also one that looks like no manifest.
	unread := slices.Compact(slices.Sorted(slices.Values(slices.Concat(judged, a.unreadData()))))
	if len(unread) == 0 {
		return
	}
	if part, isHidden := a.whatHidesOwners(); isHidden {
		part.Paths = unread
		a.add(part)
	} else if len(judged) > 0 {
		a.coverage.Alone, a.coverage.Unreached = judged, mostlyUnreached(a.change.Head, a.head)
	}
}

// unreadData returns the changed YAML and JSON files that no owner reads and no entry names, apart from hidden ones and examples.
func (a *auditor) unreadData() []string {
	var files []string
	for _, changed := range a.change.Files {
		file := changed.Path
		isSetAside := source.IsHidden(file) || a.head.Excluded(file) || a.head.Skips(file)
		if manifest.HasExtension(file) && !a.read[file] && !a.named[file] && !isSetAside {
			files = append(files, file)
		}
	}
	return files
}

// auditRemovedRoot records a root that leaves git, if something that was set aside may apply it, and so delete it.
func (a *auditor) auditRemovedRoot(root *repograph.Owner) {
	for _, guess := range root.Assumptions {
		if guess.Kind == repograph.AssumedSkipped {
			a.add(repograph.Unchecked{
				Owner: root, Reason: fmt.Sprintf("%s may apply it and so delete it, but was left out, as %s", guess.Subject, guess.Evidence),
				Remedy: "if that file is in use, make it readable or add `" + guess.Config + "` to .gitopsvet.yaml",
			})
		}
	}
	if root.Parent() != nil || root.Engine != repograph.ArgoCD {
		return
	}
	for _, file := range a.base.Files.Files() {
		if a.read[file.Path] || a.base.Excluded(file.Path) || a.base.Skips(file.Path) {
			continue
		}
		if err := whyUnreadable(a.base, file.Path); err != nil {
			a.add(repograph.Unchecked{Owner: root, Reason: "a parent may apply it and so delete it, and " + err.Error(), Remedy: repograph.GapUnreadable.Remedy(), Cause: repograph.RenderFails})
			return
		}
	}
}

// auditRepaired records a root's file that could not be parsed at base, so that nothing is known of what it deployed.
func (a *auditor) auditRepaired() {
	for _, root := range a.change.Head.Owners {
		file := root.Object.Manifest.Origin.Path
		if root.Parent() != nil || a.change.Base.Owner(root.ID) != nil || a.named[file] || !a.change.Touches(file) || root.Assumed {
			continue
		}
		if content := a.base.Index().Content(file); content.Err != nil && !content.IsTemplated {
			a.add(repograph.Unchecked{
				Owner: root, Paths: []string{file}, Reason: "its file can't be parsed at base, so what is in the cluster is unknown",
				Remedy: "fix the file in a change of its own, or pass --base with the last commit in which it was whole",
			})
		}
	}
}

func hasGap(owner *repograph.Owner, gap repograph.Gap) bool {
	return slices.ContainsFunc(owner.Gaps, func(other repograph.Gap) bool { return other.Key == gap.Key })
}

// changedFilesOf returns the changed files that an owner reads, and those in its directories that no owner reads.
func (a *auditor) changedFilesOf(sides []*repograph.Owner) (read, nearby []string) {
	for _, file := range a.change.Files {
		switch {
		case a.head.Excluded(file.Path) || source.IsProse(file.Path):
		case slices.ContainsFunc(sides, func(owner *repograph.Owner) bool { return reads(owner, file.Path) }):
			read = append(read, file.Path)
		case !a.read[file.Path] && slices.ContainsFunc(sides, func(owner *repograph.Owner) bool { return names(owner, file.Path) }):
			nearby = append(nearby, file.Path)
		}
	}
	return read, nearby
}

func reads(owner *repograph.Owner, file string) bool {
	_, found := slices.BinarySearch(owner.Inputs, file)
	return found
}

// names reports whether an owner's spec names a file or a directory above it, perhaps with parts that are not in git.
func names(owner *repograph.Owner, file string) bool {
	paths := slices.Clip(owner.Paths)
	for _, gap := range owner.Gaps {
		paths = append(paths, gap.Reads...)
	}
	return slices.ContainsFunc(paths, func(named string) bool {
		if !unknown.Has(named) {
			return tree.Within(file, named) && strings.Trim(named, "./") != ""
		}
		if strings.Trim(unknown.Replace(named, ""), "./") == "" {
			return false // it could be anything
		}
		return slices.ContainsFunc(append(tree.DirsAbove(file), file), func(own string) bool {
			return unknown.MayEqual(named, own) || unknown.MayEqual(named, "./"+own)
		})
	})
}

// auditFailure is for an owner that fails at base. The cluster keeps what it last applied, which is in neither revision.
func (a *auditor) auditFailure(before, after *repograph.Owner, files []string) {
	unchecked := repograph.Unchecked{
		Owner: after, Paths: files,
		Reason: fmt.Sprintf("it does not build at base, so what is in the cluster is unknown (%s)", before.Failure.Message),
		Remedy: "fix the build in a change of its own, or pass --base with the last commit that built",
	}
	switch {
	case after == nil:
		unchecked.Owner = before
	case after.Failure != nil:
		unchecked.Reason = fmt.Sprintf("it builds neither at base nor with this change (%s)", after.Failure.Message)
		unchecked.Cause, unchecked.Remedy = repograph.RenderFails, "fix the build first"
	}
	a.add(unchecked)
}
