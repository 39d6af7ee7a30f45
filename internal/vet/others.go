package vet

import (
	"context"
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/imports"
	"github.com/gitopsvet/gitopsvet/internal/input/revisions"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// otherRepository is a clone that was given with --with. Its files say which repository they are in.
type otherRepository struct {
	*revisions.Clone
	name  string
	files *tree.Tree
}

func (s *Session) openOthers(ctx context.Context) error {
	known := slices.Concat(s.Pair.URLs, s.Config.Repos)
	for _, dir := range s.options.With {
		clone, err := revisions.OpenClone(ctx, dir)
		if err != nil {
			return err
		}
		other := otherRepository{Clone: clone, name: controller.NormalURL(clone.URLs[0])}
		other.files = other.label(clone.Files)
		s.others = append(s.others, other)
		if slices.ContainsFunc(known, func(url string) bool { return controller.NormalURL(url) == other.name }) {
			return fmt.Errorf("--with %s: it is a clone of %s, which is here already", dir, other.name)
		}
		known = append(known, clone.URLs...)
	}
	return nil
}

// label returns a tree whose files have this repository in their source.
func (o otherRepository) label(files *tree.Tree) *tree.Tree {
	if files == nil {
		return nil
	}
	labelled := slices.Clone(files.Files())
	for i := range labelled {
		labelled[i].Source = repograph.InRepository(o.name, labelled[i].Path)
	}
	return tree.New(labelled, func(file tree.File) ([]byte, error) {
		_, name := repograph.SplitRepository(file.Source)
		return files.ReadFile(name)
	})
}

// revision returns the clone for one load. Settings are those of the repository under check.
func (o otherRepository) revision(settings controller.Repo) *controller.Revision {
	settings.Name, settings.URLs, settings.Branch, settings.DefaultBranch = o.name, o.URLs, o.Branch, o.DefaultBranch
	settings.Excluded, settings.Imports = imports.Holds, nil
	settings.AtRef = func(ref string) *tree.Tree { return o.label(o.AtRef(ref)) }
	return &controller.Revision{Files: o.files, Repo: &settings}
}

// allFiles reads the files of one revision, and those of the other repositories by the model's names for them.
type allFiles struct {
	own    *tree.Tree
	others []otherRepository
}

func (f allFiles) ReadFile(file string) ([]byte, error) {
	repository, name := repograph.SplitRepository(file)
	for _, other := range f.others {
		if other.name == repository {
			return other.files.ReadFile(name)
		}
	}
	return f.own.ReadFile(file)
}

// HeadFiles reads the files of head, and those of the other repositories.
func (s *Session) HeadFiles() check.Files { return allFiles{s.Pair.Head, s.others} }
