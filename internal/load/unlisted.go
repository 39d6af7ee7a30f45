package load

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// listFinder looks for the kustomization file in which a new manifest belongs.
type listFinder struct {
	change *repograph.Change
	base   *tree.Tree
	head   *controller.Revision
	// built has the sorted kustomization files of the builds that the change does not break.
	built []string
	// read has the files that an owner or a kustomization reads at head, and readAtBase those of the owners at base.
	read, readAtBase map[string]bool
}

// findUnlisted returns the added manifests and folders that nothing reads, although a kustomization file lists their siblings.
func findUnlisted(change *repograph.Change, base *tree.Tree, head *controller.Revision) []repograph.UnlistedFile {
	added := slices.DeleteFunc(slices.Clone(change.Files), func(file repograph.FileChange) bool { return !file.Added })
	if len(base.Files()) == 0 || len(added) == 0 {
		return nil
	}
	f := newListFinder(change, base, head)
	var unlisted []repograph.UnlistedFile
	for _, file := range added {
		if f.isUsed(file.Path) || path.Ext(file.Path) == ".json" || !head.Index().HoldsManifests(file.Path) || f.isOnlyMoved(file.Path) {
			continue
		}
		if found, isUnlisted := f.find(file.Path); isUnlisted && !slices.Contains(unlisted, found) {
			unlisted = append(unlisted, found)
		}
	}
	return unlisted
}

func newListFinder(change *repograph.Change, base *tree.Tree, head *controller.Revision) *listFinder {
	f := &listFinder{change: change, base: base, head: head, read: filesRead(change.Head), readAtBase: filesRead(change.Base)}
	files := slices.Concat(change.Head.AppliedByHand, trustedInputs(change))
	if change.Alone != nil {
		files = append(files, trustedInputs(change.Alone)...)
	}
	f.built = slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(files, func(file string) bool { return !source.IsKustomization(file) }))))
	return f
}

// trustedInputs returns the files of each build, unless the change breaks it. A file that it lacks is then part of that fault.
func trustedInputs(change *repograph.Change) []string {
	var files []string
	for _, owner := range change.Head.Owners {
		before := change.Base.Owner(owner.ID)
		failedBefore := owner.Failure != nil && before != nil && before.Failure != nil
		if failedBefore || owner.Failure == nil && len(owner.Objects) > 0 {
			files = append(files, owner.Inputs...)
		}
	}
	return files
}

func (f *listFinder) isUsed(file string) bool {
	if source.IsKustomization(file) {
		return f.read[file] || f.head.Overlays().Names(path.Dir(file))
	}
	return f.read[file] || f.head.Overlays().Names(file) || isNamedByGap(f.change.Head, file) && f.head.Index().KustomizationAbove(file) == ""
}

// isOnlyMoved reports whether the change deletes a file of the same name that no owner read either.
func (f *listFinder) isOnlyMoved(file string) bool {
	return !source.IsKustomization(file) && slices.ContainsFunc(f.change.Files, func(old repograph.FileChange) bool {
		return old.Deleted && !f.readAtBase[old.Path] && path.Base(old.Path) == path.Base(file)
	})
}

func (f *listFinder) find(file string) (repograph.UnlistedFile, bool) {
	dir := f.newFolderOf(file)
	for _, list := range f.built {
		switch {
		case dir != "" && (f.listsFoldersBeside(list, dir) || f.appliesFoldersBeside(list, dir)):
			return repograph.UnlistedFile{Path: f.entryOf(dir, list), Dir: dir, Kustomization: list}, !f.mentions(list, dir)
		case !source.IsKustomization(file) && f.listsFilesBeside(list, file):
			return repograph.UnlistedFile{Path: file, Kustomization: list}, !f.mentions(list, file)
		}
	}
	return repograph.UnlistedFile{}, false
}

// newFolderOf returns the highest directory above a file that base lacks, if no owner reads from it.
func (f *listFinder) newFolderOf(file string) string {
	for _, dir := range tree.DirsAbove(file)[1:] {
		if f.base.IsDir(dir) {
			continue
		}
		isRead := slices.ContainsFunc(f.head.Files.Under(dir), func(other tree.File) bool { return f.read[other.Path] })
		if isRead || f.head.Skips(file) || f.head.Overlays().Names(dir) || f.holdsOverlayOfParent(dir) {
			return ""
		}
		return dir
	}
	return ""
}

// holdsOverlayOfParent reports whether a new folder builds on the directory above it, which then can't list the folder.
func (f *listFinder) holdsOverlayOfParent(dir string) bool {
	return slices.ContainsFunc(f.head.Files.Under(dir), func(file tree.File) bool {
		return slices.Contains(f.head.Overlays().Resources(file.Path), path.Dir(dir))
	})
}

// listsFilesBeside reports whether a kustomization file lies beside a file, or is the nearest above it and lists a sibling.
func (f *listFinder) listsFilesBeside(list, file string) bool {
	if list != f.head.Index().KustomizationAbove(file) {
		return false
	}
	return path.Dir(list) == path.Dir(file) || slices.ContainsFunc(f.head.Overlays().Resources(list), func(entry string) bool {
		return path.Dir(entry) == path.Dir(file) && !f.head.Files.IsDir(entry)
	})
}

// listsFoldersBeside reports whether a kustomization file lists the siblings of a new folder: any, if it lies above
// them, and else every one that base has.
func (f *listFinder) listsFoldersBeside(list, dir string) bool {
	siblings, listed := f.foldersBeside(dir), 0
	for _, sibling := range siblings {
		if slices.ContainsFunc(f.head.Overlays().Resources(list), func(entry string) bool { return tree.Within(entry, sibling) }) && !tree.Within(list, sibling) {
			listed++
		}
	}
	return listed > 0 && (listed == len(siblings) || tree.Within(path.Dir(dir), path.Dir(list)))
}

// appliesFoldersBeside reports whether a kustomization file lies beside a new folder, and lists an owner for each of its siblings.
func (f *listFinder) appliesFoldersBeside(list, dir string) bool {
	if path.Dir(list) != path.Dir(dir) || isNamedByGap(f.change.Head, dir) {
		return false
	}
	var applied []string
	for _, owner := range f.change.Head.Owners {
		if parent := owner.Parent(); parent != nil && reads(parent, list) {
			applied = append(applied, owner.Inputs...)
		}
	}
	siblings := f.foldersBeside(dir)
	for _, sibling := range siblings {
		if !slices.ContainsFunc(applied, func(file string) bool { return tree.Within(file, sibling) }) {
			return false
		}
	}
	return len(siblings) > 0
}

// foldersBeside returns the siblings of a new folder that both revisions have.
func (f *listFinder) foldersBeside(dir string) []string {
	var folders []string
	for _, name := range f.base.List(path.Dir(dir)) {
		if sibling := path.Join(path.Dir(dir), name); f.base.IsDir(sibling) && f.head.Files.IsDir(sibling) {
			folders = append(folders, sibling)
		}
	}
	return folders
}

// entryOf returns the file of a new folder that a kustomization file would list: one that is named as an
// entry for a sibling is, or else the highest kustomization file or manifest.
func (f *listFinder) entryOf(dir, list string) string {
	for _, entry := range f.head.Overlays().Resources(list) {
		if twin := path.Join(dir, path.Base(entry)); path.Dir(path.Dir(entry)) == path.Dir(dir) && f.head.Index().HoldsManifests(twin) {
			return twin
		}
	}
	rank := func(file tree.File) int {
		if source.IsKustomization(file.Path) {
			return 2*strings.Count(file.Path, "/") - 1
		}
		return 2 * strings.Count(file.Path, "/")
	}
	files := slices.DeleteFunc(slices.Clone(f.head.Files.Under(dir)), func(file tree.File) bool { return !f.head.Index().HoldsManifests(file.Path) })
	return slices.MinFunc(files, func(a, b tree.File) int { return rank(a) - rank(b) }).Path
}

// mentions reports whether a comment in a kustomization file has the name of a path, which is then left out on purpose.
func (f *listFinder) mentions(list, name string) bool {
	for line := range bytes.Lines(f.head.Index().Content(list).Text) {
		if _, comment, _ := bytes.Cut(line, []byte("#")); bytes.Contains(comment, []byte(path.Base(name))) {
			return true
		}
	}
	return false
}
