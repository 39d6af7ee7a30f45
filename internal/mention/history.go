package mention

import (
	"bytes"
	"cmp"
	"path"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// These bound the search of history: in commits for a change and for a whole repository, and in the
// old versions of YAML files that are read, for edited files and in all.
const (
	changeDepth, wholeDepth = 1_000, 10_000
	maxEdits, maxVersions   = 3_000, 20_000
)

// history is what the commits up to one replaced and deleted.
type history struct {
	commit string
	depth  int
	// versions has the oldest first.
	versions []git.Revised
	// deletions has the last deletion of each file, and the last one below each directory.
	deletions map[string]git.Revised
}

// history asks git, the first time that it is needed, for the commits that the cache lacks.
func (f *finder) history() *history {
	h, commit, depth := &f.Cache.history, cmp.Or(f.BaseCommit, "HEAD"), changeDepth
	if f.All {
		depth = wholeDepth
	}
	if h.commit == commit && h.depth == depth {
		return h
	}
	if h.depth != depth || f.Git.MergeBase(h.commit, commit) != h.commit {
		*h = history{depth: depth, deletions: map[string]git.Revised{}}
	}
	// Where a clone lacks older trees, the commits before the failure are all that it can tell.
	versions, _ := f.Git.Revisions(commit, h.commit, depth)
	h.commit = commit
	for _, version := range slices.Backward(versions) {
		h.versions = append(h.versions, version)
		for name := version.Path; version.Deleted && name != "."; name = path.Dir(name) {
			h.deletions[name] = version
		}
	}
	return h
}

func commitOf(version git.Revised) repograph.Commit {
	return repograph.Commit{ID: version.Commit, Subject: version.Subject}
}

// namesDeletedEarlier keeps the names that an old version of a file declares and no file of head does.
func (f *finder) namesDeletedEarlier(missing []missingName) []repograph.Mention {
	isDeclared := map[repograph.ID]bool{}
	missing = slices.DeleteFunc(missing, func(name missingName) bool {
		id := name.use.kind.Named("", "", name.use.name.s)
		if _, known := isDeclared[id]; !known {
			isDeclared[id] = f.isDeclared(name.use.kind, id.Name)
		}
		return isDeclared[id]
	})
	if len(missing) == 0 {
		return nil
	}
	var mentions []repograph.Mention
	edits, reads := 0, 0
	for _, version := range slices.Backward(f.history().versions) {
		if len(missing) == 0 || reads == maxVersions {
			break
		}
		if formatOf(tree.File{Path: version.Path}) != yamlFormat || f.excluded(version.Path) {
			continue
		}
		if !version.Deleted {
			if edits++; edits > maxEdits {
				continue
			}
		}
		reads++
		data, err := f.Git.Blob(version.Blob)
		if err != nil || len(data) > maxFileSize ||
			!slices.ContainsFunc(missing, func(name missingName) bool { return bytes.Contains(data, []byte(name.use.name.s)) }) {
			continue
		}
		for _, id := range declaredOwners(normalize(data)) {
			missing = slices.DeleteFunc(missing, func(name missingName) bool {
				use := name.use
				found := id.GroupKind() == use.kind && id.Name == use.name.s &&
					(id.Namespace == "" || use.namespace == "" || id.Namespace == use.namespace)
				if found {
					mentions = append(mentions, f.deletedName(name, id, version))
				}
				return found
			})
		}
	}
	return mentions
}

func (f *finder) deletedName(name missingName, id repograph.ID, version git.Revised) repograph.Mention {
	m := nameMention(name.scan, name.use)
	id.Namespace = cmp.Or(id.Namespace, name.use.namespace)
	m.Objects, m.DeletedBy = []repograph.ID{id}, commitOf(version)
	// Since then it may have moved to where nothing can be rendered.
	m.Breaks = m.Breaks && !f.mayHide(id, &repograph.Graph{})
	return m
}
