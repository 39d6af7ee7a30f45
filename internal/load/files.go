package load

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func diff(base, head *tree.Tree) []repograph.FileChange {
	var changes []repograph.FileChange
	for _, file := range head.Files() {
		if old, had := base.File(file.Path); !had || old.ID != file.ID {
			changes = append(changes, repograph.FileChange{Path: file.Path, Added: !had})
		}
	}
	for _, file := range base.Files() {
		if _, kept := head.File(file.Path); !kept {
			changes = append(changes, repograph.FileChange{Path: file.Path, Deleted: true})
		}
	}
	slices.SortFunc(changes, func(a, b repograph.FileChange) int { return strings.Compare(a.Path, b.Path) })
	return changes
}

// findUnlisted returns the added manifests that nothing reads although the kustomization file beside them is built.
func findUnlisted(change *repograph.Change, base *tree.Tree, head *controller.Revision) []repograph.UnlistedFile {
	if len(base.Files()) == 0 {
		return nil
	}
	var unlisted []repograph.UnlistedFile
	read := sync.OnceValue(func() readers { return readersOf(change.Head) })
	readAtBase := sync.OnceValue(func() readers { return readersOf(change.Base) })
	view := head.View(head.Files)
	for _, file := range change.Files {
		if ext := path.Ext(file.Path); !file.Added || ext != ".yaml" && ext != ".yml" {
			continue
		}
		list, beside := kustomize.File(view, path.Dir(file.Path))
		if _, used := read()[file.Path]; !beside || source.IsKustomization(file.Path) || used || !read()[list] {
			continue
		}
		listText, _ := view.ReadFile(list)
		holdsObjects, _ := holdsManifests(head, file.Path) // the coverage names a file that can't be read
		commentedOut := bytes.Contains(listText, []byte(path.Base(file.Path)))
		if !commentedOut && holdsObjects && !wasUnlisted(change, readAtBase(), file.Path) {
			unlisted = append(unlisted, repograph.UnlistedFile{Path: file.Path, Kustomization: list})
		}
	}
	return unlisted
}

// readers has each file that an owner reads, and whether one that builds does.
type readers map[string]bool

func readersOf(g *repograph.Graph) readers {
	read := readers{}
	for _, owner := range g.Owners {
		for _, file := range owner.Inputs {
			read[file] = read[file] || owner.Failure == nil && len(owner.Objects) > 0
		}
		if file := owner.Object.Manifest.Origin.Path; owner.Parent() == nil && !read[file] {
			read[file] = false // a root's own file is applied from outside
		}
	}
	return read
}

// wasUnlisted reports whether the file is only a move of one that nothing read at base either.
func wasUnlisted(change *repograph.Change, read readers, file string) bool {
	return slices.ContainsFunc(change.Files, func(old repograph.FileChange) bool {
		_, used := read[old.Path]
		return old.Deleted && !used && path.Base(old.Path) == path.Base(file)
	})
}
