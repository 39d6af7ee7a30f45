package load

import (
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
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
