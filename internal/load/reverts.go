package load

import (
	"maps"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/apiserver"
	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// findReverts finds where base may not be live: an edit of an immutable field fails to apply, so
// the change that takes it back is the cure.
func (l *Loader) findReverts(past *history, change *repograph.Change, base, head *tree.Tree) map[repograph.ID]repograph.Commit {
	refused := map[repograph.ID]*repograph.Object{}
	for before, after := range change.Updates() {
		if after.Handling.Update == repograph.Patched && apiserver.ImmutableChange(change, before, after) != nil {
			refused[after.ID] = after
		}
	}
	if len(refused) == 0 {
		return nil
	}
	reverts := map[repograph.ID]repograph.Commit{}
	mayBeTakenBack := func(version git.Revised) bool {
		return change.Touches(version.Path) && mayRestore(version.Path, past.blob(version), base, head)
	}
	for earlier := range past.earlier(past.commits(maxEdits, mayBeTakenBack)) {
		maps.DeleteFunc(refused, func(id repograph.ID, after *repograph.Object) bool {
			old := earlier.Graph.Object(id)
			if old != nil && apiserver.ImmutableChange(change, old, after) == nil {
				reverts[id] = earlier.Commit
			}
			return old == nil || reverts[id] == earlier.Commit
		})
		if len(refused) == 0 {
			break
		}
	}
	return reverts
}

// mayRestore reports whether an old version of a file has a line that the change adds, or the change adds none.
func mayRestore(name string, old []byte, baseFiles, headFiles *tree.Tree) bool {
	base, _ := baseFiles.ReadFile(name) // a file that is absent has no lines
	head, _ := headFiles.ReadFile(name)
	added := lineSet(head)
	for line := range lineSet(base) {
		delete(added, line)
	}
	for line := range lineSet(old) {
		if added[line] {
			return true
		}
	}
	return len(added) == 0
}

// lineSet leaves out comments and indentation.
func lineSet(data []byte) map[string]bool {
	lines := map[string]bool{}
	for line := range strings.Lines(string(data)) {
		line, _, _ = strings.Cut(line, "#")
		lines[strings.TrimSpace(line)] = true
	}
	delete(lines, "")
	return lines
}
