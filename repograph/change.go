package repograph

import (
	"iter"
	"slices"
	"strings"
)

// Change is two revisions and what the controllers do on the way from one to the other.
type Change struct {
	// Base is empty, not nil, where there is no base.
	Base, Head *Graph
	// Fates has an entry for each base object that changes owner, leaves git or is lost on the way.
	Fates Fates
	// Files are the paths that differ, sorted.
	Files []FileChange
	// Mentions are the names and paths in head's text that point at something that is gone.
	Mentions []Mention
	// Unlisted are the added manifests and folders that nothing reads, where a kustomization file lists their siblings.
	Unlisted []UnlistedFile
	// Postponed has the objects whose edit, creation or deletion does not come with the merge, and what each waits for.
	Postponed map[ID]Assumption
	// Idle has the owners that are suspended at head or wait for one that is. A failure of theirs counts only once that is resumed.
	Idle map[ID]Assumption
	// Late has the objects whose edit, creation or deletion does not come with the merge if a race goes that way.
	Late map[ID]Lag
	// Woken has the owners that get to run what was held back at base, by a suspension or for want of a new chart version.
	Woken map[ID]bool
	// Reverts has the objects whose immutable fields go back to what they were before a recent commit.
	Reverts map[ID]Commit
	// Reinstalls has the owners of head whose chart is installed anew on the way.
	Reinstalls map[ID]Reinstall
	// Stalled has the owners that would work in a new cluster, and fail on what is live: a root that can't apply its
	// own new spec, or a release that may not take an object over.
	Stalled map[ID]Failure
	// Waiting has the owners that wait for a suspended one.
	Waiting []Remark
	// Unconfirmed has the owners whose runs wait until a person agrees to a deletion, of an object that stays or is lost in another way.
	Unconfirmed []Remark
	// Endangered has the data that an earlier commit left in the cluster, and that this change deletes if it is still there.
	Endangered []Endangered
	// Lockouts has the roots that are sent to a URL or ref from which they may fetch nothing.
	Lockouts []Lockout
	// Ineffective are the edits that will not reach the cluster.
	Ineffective []Remark
	Coverage    Coverage
	// Alone holds the builds around the changed files that no known owner reads, or is nil if there are none.
	// Each has a cluster of its own and a root of the type Build. It has no fates.
	Alone *Change
}

// Lag says why a step may not come with the merge.
type Lag struct {
	Why string
	// Until is the event that it then waits for. It is empty if it only takes another sync.
	Until Assumption
}

// FileChange is one path that differs between base and head.
type FileChange struct {
	Path           string
	Added, Deleted bool
}

// UnlistedFile is a manifest that a kustomization file leaves out.
type UnlistedFile struct {
	Path, Kustomization string
	// Dir is set if the whole directory is new. Path is then the file that stands for it.
	Dir string
}

// Touches reports whether the change adds, edits or deletes a file.
func (c *Change) Touches(path string) bool {
	_, found := slices.BinarySearchFunc(c.Files, path, func(f FileChange, path string) int {
		return strings.Compare(f.Path, path)
	})
	return found
}

// Alters reports whether an owner's manifest, chart, files or objects differ between base and head.
func (c *Change) Alters(before, after *Owner) bool {
	return !before.Object.Manifest.Equal(after.Object.Manifest) || before.ChartVersion != after.ChartVersion ||
		slices.ContainsFunc(after.Inputs, c.Touches) || !SameObjects(before, after)
}

// KeepsOldChart reports whether the change edits an owner's chart in git, and Flux does not package it again.
func (c *Change) KeepsOldChart(before, after *Owner) bool {
	if !before.WaitsForVersion || !after.WaitsForVersion || !before.Complete() || !after.Complete() {
		return false
	}
	if before.Chart != after.Chart || before.ChartVersion != after.ChartVersion || !slices.Equal(before.Paths, after.Paths) {
		return false
	}
	isEdited := func(file string) bool { return c.Touches(file) && !strings.HasSuffix(file, ".md") }
	return slices.ContainsFunc(slices.Concat(before.Inputs, after.Inputs), isEdited) && !SameObjects(before, after)
}

// SameObjects reports whether two owners apply the same objects.
func SameObjects(a, b *Owner) bool {
	return slices.EqualFunc(a.Objects, b.Objects, func(a, b *Object) bool { return a.ID == b.ID && a.Manifest.Equal(b.Manifest) })
}

// FailureOf returns why a head owner fails after this change, or nil. That can depend on what is deployed:
// a new release is installed, and one that the change alters is upgraded.
func (c *Change) FailureOf(owner *Owner) *Failure {
	stall, isStalled := c.Stalled[owner.ID]
	switch before := c.Base.Owner(owner.ID); {
	case owner.Failure != nil:
		return owner.Failure
	case isStalled:
		return &stall
	case before == nil:
		return owner.InstallFailure
	case owner.UpgradeFailure != nil && c.Alters(before, owner):
		return owner.UpgradeFailure
	}
	return nil
}

// Updates yields each object that is in both revisions with different content, base first.
func (c *Change) Updates() iter.Seq2[*Object, *Object] {
	return func(yield func(before, after *Object) bool) {
		for after := range c.Head.Objects() {
			copies := c.Base.Copies(after.ID)
			if len(copies) == 0 || slices.ContainsFunc(copies, func(o *Object) bool { return o.Manifest.Equal(after.Manifest) }) {
				continue
			}
			if !yield(copies[0], after) {
				return
			}
		}
	}
}
