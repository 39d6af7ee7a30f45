package load

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// auditor makes sure that each changed manifest is either rendered or named.
type auditor struct {
	change     *repograph.Change
	base, head *controller.Revision
	// read has the files that some owner reads in either revision, and readAtHead those that one reads at head.
	read, readAtHead map[string]bool
	// named has the changed files that an entry of the coverage names.
	named    map[string]bool
	coverage repograph.Coverage
}

func findCoverage(change *repograph.Change, base, head *controller.Revision) repograph.Coverage {
	if len(base.Files.Files()) == 0 {
		return repograph.Coverage{} // with no base, nothing is a change
	}
	a := &auditor{change: change, base: base, head: head, read: filesRead(change.Base), readAtHead: filesRead(change.Head), named: map[string]bool{}}
	for file := range a.readAtHead {
		a.read[file] = true
	}
	for _, after := range change.Head.Owners {
		a.auditOwner(change.Base.Owner(after.ID), after)
	}
	for _, before := range change.Base.Owners {
		if change.Head.Owner(before.ID) == nil {
			a.auditOwner(before, nil)
			a.auditRemovedRoot(before)
		}
	}
	a.auditUnread()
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
	if len(files) == 0 && !isEdited {
		return
	}
	if before != nil && before.Failure != nil {
		a.auditFailure(before, after, files)
		return
	}
	for _, side := range sides {
		for _, gap := range side.Gaps {
			hidden := files
			if gap.Key != "" && len(sides) == 2 && hasGap(before, gap) && hasGap(after, gap) && len(owner.Objects) > 0 {
				hidden = nearby // the rest of the owner is rendered, and the unknown part is the same on both sides
			}
			// An edit of the owner's own manifest is seen, and a value from the cluster or another branch was unknown before too.
			needsFiles := len(hidden) < len(files) || !isEdited || gap.Kind == repograph.GapOutsideGit || gap.Kind == repograph.GapMissingRef
			if gap.Kind == repograph.GapRemote || len(hidden) == 0 && needsFiles {
				continue
			}
			a.add(repograph.Unchecked{
				Owner: owner, Paths: hidden, Reason: gap.Reason, Remedy: gapRemedies[gap.Kind], LikelyUnused: gap.Kind == repograph.GapMissingRef,
			})
			return
		}
	}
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
			a.add(repograph.Unchecked{Owner: root, Reason: "a parent may apply it and so delete it, and " + err.Error(), Remedy: gapRemedies[repograph.GapUnreadable]})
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

var gapRemedies = map[repograph.GapKind]string{
	repograph.GapOutsideGit:  "give what is missing under `roots:` or `clusters:` in .gitopsvet.yaml; `gitopsvet init` suggests the lines",
	repograph.GapMissingRef:  "fetch that branch or tag, or pass --branch if this change deploys to it",
	repograph.GapPlugin:      "if the plugin comes down to kustomize, helm or plain files, say so under `plugins:` in .gitopsvet.yaml",
	repograph.GapEncrypted:   "encrypt only the values, so that kinds, names and keys stay readable",
	repograph.GapUnreadable:  "check a clone that has the content of every file",
	repograph.GapLimit:       "split it into smaller parts, or review this change by hand",
	repograph.GapUnsupported: "review this change by hand",
	repograph.GapFailedBuild: "fix that build first",
	repograph.GapCrash:       "run again with --verbose, and report the stack as a bug",
}

// changedFilesOf returns the changed files that an owner reads, and those in its directories that no owner reads.
func (a *auditor) changedFilesOf(sides []*repograph.Owner) (read, nearby []string) {
	for _, file := range a.change.Files {
		switch {
		case a.head.Excluded(file.Path) || source.IsProse(file.Path):
		case slices.ContainsFunc(sides, func(owner *repograph.Owner) bool { return reads(owner, file.Path) }):
			read = append(read, file.Path)
		case !a.read[file.Path] && slices.ContainsFunc(sides, func(owner *repograph.Owner) bool { return namesDirectoryOf(owner, file.Path) }):
			nearby = append(nearby, file.Path)
		}
	}
	return read, nearby
}

func reads(owner *repograph.Owner, file string) bool {
	_, found := slices.BinarySearch(owner.Inputs, file)
	return found
}

func namesDirectoryOf(owner *repograph.Owner, file string) bool {
	return slices.ContainsFunc(owner.Paths, func(dir string) bool { return dir != "." && tree.Within(file, dir) })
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
		unchecked.Remedy = "fix the build first"
	default:
		others := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
			return file == before.Failure.Path || before.Failure.Missing != "" && tree.Within(file, before.Failure.Missing)
		})
		unchecked.LikelyUnused = len(a.change.Files) == 1 || len(others) == 0 || len(files) == 1
	}
	a.add(unchecked)
}
