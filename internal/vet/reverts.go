package vet

import (
	"maps"

	"github.com/gitopsvet/gitopsvet/internal/apiserver"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// An edit is recent if it is among the last few, to the files that the change touches, in so many commits.
const recentEdits, recentCommits = 3, 100

// findReverts finds where base may not be live: an edit of an immutable field fails to apply, so
// the change that takes it back is the cure.
func (s *Session) findReverts(change *repograph.Change) map[repograph.ID]repograph.Commit {
	refused := map[repograph.ID]*repograph.Object{}
	for before, after := range change.Updates() {
		if after.Handling.Update == repograph.Patched && apiserver.ImmutableChange(before, after) != "" {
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
		earlier := s.loader().Graph(files)
		maps.DeleteFunc(refused, func(id repograph.ID, after *repograph.Object) bool {
			old := earlier.Object(id)
			if old != nil && apiserver.ImmutableChange(old, after) == "" {
				reverts[id] = edit
			}
			return old == nil || reverts[id] == edit
		})
	}
	return reverts
}

// recentEdits has the newest first.
func (s *Session) recentEdits(change *repograph.Change) []repograph.Commit {
	if s.Pair.Git == nil || s.Pair.BaseCommit == "" {
		return nil
	}
	var edits []repograph.Commit
	versions, _ := s.Pair.Git.Revisions(s.Pair.BaseCommit, "", recentCommits) // a shallow clone tells what it can
	for _, version := range versions {
		edit := repograph.Commit{ID: version.Commit, Subject: version.Subject}
		if n := len(edits); n < recentEdits && change.Touches(version.Path) && (n == 0 || edits[n-1] != edit) {
			edits = append(edits, edit)
		}
	}
	return edits
}
