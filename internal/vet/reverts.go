package vet

import (
	"context"
	"maps"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/apiserver"
	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// So many commits are searched for an edit that the change may take back, and so many of those are rendered.
const recentCommits, maxEdits = 300, 3

// findReverts finds where base may not be live: an edit of an immutable field fails to apply, so
// the change that takes it back is the cure.
func (s *Session) findReverts(ctx context.Context, change *repograph.Change) map[repograph.ID]repograph.Commit {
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
	for _, edit := range s.recentEdits(change) {
		files, err := s.Pair.Git.Tree(edit.ID + "^")
		if err != nil || len(refused) == 0 {
			break
		}
		earlier := s.loader().Graph(ctx, files)
		maps.DeleteFunc(refused, func(id repograph.ID, after *repograph.Object) bool {
			old := earlier.Object(id)
			if old != nil && apiserver.ImmutableChange(change, old, after) == nil {
				reverts[id] = edit
			}
			return old == nil || reverts[id] == edit
		})
	}
	return reverts
}

// recentEdits returns the commits that the change may take back, the newest first.
func (s *Session) recentEdits(change *repograph.Change) []repograph.Commit {
	if s.Pair.Git == nil || s.Pair.BaseCommit == "" {
		return nil
	}
	var edits []repograph.Commit
	versions, _ := s.Pair.Git.Revisions(s.Pair.BaseCommit, "", recentCommits) // a shallow clone tells what it can
	for _, version := range versions {
		edit := repograph.Commit{ID: version.Commit, Subject: version.Subject}
		if n := len(edits); n < maxEdits && (n == 0 || edits[n-1] != edit) && change.Touches(version.Path) && s.mayRestore(version) {
			edits = append(edits, edit)
		}
	}
	return edits
}

// mayRestore reports whether an old version of a file has a line that the change adds, or the change adds none.
func (s *Session) mayRestore(version git.Revised) bool {
	base, _ := s.Pair.Base.ReadFile(version.Path) // a file that is absent has no lines
	head, _ := s.Pair.Head.ReadFile(version.Path)
	old, _ := s.Pair.Git.Blob(version.Blob)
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
