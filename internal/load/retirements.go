package load

import (
	"bytes"
	"path"
	"slices"
	"unicode"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// mayHaveRetired picks the commits that are worth a render, as they may have left something behind on which a change bears.
// Each takes a name out of a file: that of a new owner, of a folder that nothing reads any more, or of a Namespace or kind that goes.
func (h *history) mayHaveRetired(change *repograph.Change) []repograph.Commit {
	owners := namesOfNewOwners(change)
	names := slices.Concat(owners, namesOfUnreadFolders(change, h.base.rev.Index()))
	for _, namespace := range lostOfKind(change, repograph.Namespace) {
		names = append(names, namespace.Object.ID.Name, repograph.Claim.Kind) // a claim's file may not name its namespace
	}
	for _, crd := range lostOfKind(change, repograph.CRD) {
		names = append(names, manifest.DefinitionOf(crd.Object.Manifest).Kind.Kind)
	}
	if len(names) == 0 {
		return nil
	}
	return h.commits(maxEdits, func(version git.Revised) bool {
		if !manifest.HasExtension(version.Path) || source.IsHidden(version.Path) {
			return false
		}
		if version.Deleted && slices.ContainsFunc(owners, func(name string) bool { return hasWord([]byte(version.Path), name) }) {
			return true // a set may have made an Application of its folder
		}
		old := h.blob(version)
		return slices.ContainsFunc(names, func(name string) bool {
			if !hasWord(old, name) {
				return false
			}
			now, _ := h.base.rev.Files.ReadFile(version.Path) // a file that is absent has no words
			return !hasWord(now, name)
		})
	})
}

// namesOfNewOwners returns the names of the owners that a change adds, and those that it newly gives to Helm releases.
func namesOfNewOwners(change *repograph.Change) []string {
	var names []string
	for _, owner := range change.Head.Owners {
		before := change.Base.Owner(owner.ID)
		if before == nil {
			names = append(names, owner.ID.Name)
		}
		if before == nil && owner.ID.GroupKind() == repograph.Application {
			names = append(names, repograph.ApplicationSet.Kind) // a set may have made the name from a parameter
		}
		if owner.ReleaseName != "" && (before == nil || before.ReleaseName != owner.ReleaseName) {
			names = append(names, owner.ReleaseName)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// namesOfUnreadFolders names, for each file of a build that a change edits or deletes, the highest folder above it in which base reads nothing.
func namesOfUnreadFolders(change *repograph.Change, base *source.Index) []string {
	isRead := map[string]bool{".": true}
	for _, owner := range change.Base.Owners {
		for _, file := range owner.Inputs {
			for dir := path.Dir(file); !isRead[dir]; dir = path.Dir(dir) {
				isRead[dir] = true
			}
		}
	}
	var folders []string
	for _, file := range change.Files {
		dir := path.Dir(file.Path)
		if file.Added || isRead[dir] || source.IsHidden(file.Path) {
			continue
		}
		if role, _ := base.Role(file.Path); role == source.Tool || role == source.Prose {
			continue
		}
		for !isRead[path.Dir(dir)] {
			dir = path.Dir(dir)
		}
		folders = append(folders, path.Base(dir))
	}
	return slices.Compact(folders)
}

// hasWord reports whether a text has a name that is no part of a longer one.
func hasWord(text []byte, name string) bool {
	isInName := func(b byte) bool {
		return b == '-' || b == '_' || unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b))
	}
	for from := 0; name != ""; from++ {
		i := bytes.Index(text[from:], []byte(name))
		if i < 0 {
			return false
		}
		from += i
		end := from + len(name)
		if (from == 0 || !isInName(text[from-1])) && (end == len(text) || !isInName(text[end])) {
			return true
		}
	}
	return false
}
