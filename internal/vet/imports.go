package vet

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/input/config"
	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/imports"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Identify returns the top of the repository that holds a directory, and its URLs, from its remotes and its config.
// A directory outside git is its own top.
func Identify(ctx context.Context, dir string, rules []*lint.Analyzer) (top string, urls []string, err error) {
	top = dir
	if repo, err := git.Open(ctx, dir); err == nil {
		defer repo.Close()
		top, urls = repo.Top, repo.URLs()
	} else if !errors.Is(err, git.ErrNoRepository) {
		return "", nil, err
	}
	root, err := os.OpenRoot(top)
	if err != nil {
		return "", nil, err
	}
	defer root.Close()
	data, _ := root.ReadFile(config.FileName) // there need be none
	settings, err := (&shared{options: Options{Rules: rules}}).parseConfig(config.FileName, data)
	return top, append(urls, settings.Repos...), err
}

// importSet is the imports of a session. Base and head are always rendered with the same ones.
type importSet struct {
	// used are those that the renders take. merged are those of them that base has too.
	used, merged []*repograph.Import
	// waiting are the paths of the imports whose edit or deletion does not count yet.
	waiting []string
	// isOnTrial is set where used has an import that arrives together with other changes.
	isOnTrial bool
}

// readImports chooses the imports. What a change does to one could hide what it does to the cluster, so base's
// counts, unless the change is to nothing else. One that base lacks counts on trial: see Check.
func (s *Session) readImports() error {
	base, head := s.Pair.Base, s.Pair.Head
	atHead, err := imports.LoadAll(head)
	if err != nil {
		return err
	}
	var set importSet
	var added []*repograph.Import
	for _, name := range imports.In(base) {
		if i := slices.IndexFunc(atHead, isFile(name)); i >= 0 && isSameFile(base, head, name) {
			set.merged = append(set.merged, atHead[i])
		} else if imported, err := imports.Load(base, name); err == nil { // a change may mend one that can't be read
			set.merged, set.waiting = append(set.merged, imported), append(set.waiting, name)
		}
	}
	for _, imported := range atHead {
		if !slices.ContainsFunc(set.merged, isFile(imported.File)) {
			added = append(added, imported)
		}
	}
	switch {
	case len(added)+len(set.waiting) == 0:
		set.used = set.merged
	case !changesOtherFiles(base, head):
		set.used, set.waiting = atHead, nil
	case s.options.PolicyFromBase:
		set.used = set.merged
	default:
		set.used, set.isOnTrial = slices.Concat(set.merged, added), len(added) > 0
	}
	s.imports, s.importsAtHead = set, atHead
	return nil
}

// isExcluded also keeps the imports out of every search of the files, which would find each revision's own.
func isExcluded(settings config.Config) func(path string) bool {
	return func(path string) bool { return imports.Holds(path) || settings.Excluded(path) }
}

func isFile(name string) func(*repograph.Import) bool {
	return func(imported *repograph.Import) bool { return imported.File == name }
}

func isSameFile(base, head *tree.Tree, name string) bool {
	return tree.NewView(base, nil).ID(name) == tree.NewView(head, nil).ID(name)
}

// changesOtherFiles reports whether two revisions differ in more than their imports. With no base, nothing is a change.
func changesOtherFiles(base, head *tree.Tree) bool {
	others := func(files *tree.Tree) []tree.File {
		return slices.DeleteFunc(slices.Clone(files.Files()), func(file tree.File) bool { return imports.Holds(file.Path) })
	}
	isSame := func(a, b tree.File) bool { return a.Path == b.Path && a.ID == b.ID }
	return len(base.Files()) > 0 && !slices.EqualFunc(others(base), others(head), isSame)
}

// with returns the session with other imports.
func (s *Session) with(used []*repograph.Import) *Session {
	other := *s
	other.imports.used, other.imports.isOnTrial = used, false
	return &other
}

// Check runs the rules on the change. If the change adds an import, it also runs them without that,
// and takes that result if the import would take a finding away.
func (s *Session) Check(ctx context.Context) (*check.Result, *repograph.Change, error) {
	result, change, err := s.check(ctx)
	if !s.imports.isOnTrial || err != nil {
		return result, change, err
	}
	without := s.with(s.imports.merged)
	for _, added := range s.imports.used[len(s.imports.merged):] {
		without.imports.waiting = append(slices.Clip(without.imports.waiting), added.File)
	}
	stricter, itsChange, err := without.check(ctx)
	switch {
	case errors.Is(err, ErrNoOwner):
	case err != nil || isSilenced(stricter, result):
		return stricter, itsChange, err
	}
	return result, change, nil
}

// isSilenced reports whether a result lacks an error that another has or, unless it blocks anyway, a warning.
func isSilenced(before, after *check.Result) bool {
	least := lint.Warning
	if slices.ContainsFunc(after.Findings, func(f check.Finding) bool { return f.Severity == lint.Error }) {
		least = lint.Error
	}
	return slices.ContainsFunc(before.Findings, func(old check.Finding) bool {
		// To bring a part into sight is what an import is for.
		if old.Severity < least || old.Rule == "unchecked-change" {
			return false
		}
		return !slices.ContainsFunc(after.Findings, func(f check.Finding) bool {
			return f.Rule == old.Rule && f.Severity >= old.Severity && f.Location.Path == old.Location.Path
		})
	})
}

func (set importSet) caveats() []string {
	var caveats []string
	for _, name := range set.waiting {
		caveats = append(caveats, "what this change does to "+name+" counts only once it is merged; commit an import by itself")
	}
	return caveats
}
