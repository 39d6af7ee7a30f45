// Package source says what the files of a revision are. Each blob is decoded and parsed once, and each
// file has one role. Whoever wants to know what a file holds asks here, and does not search its text.
package source

import (
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/parallel"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
)

// File is one file of a revision.
type File struct {
	Path string
	Role Role
	// Evidence says why it has that role.
	Evidence string
	*Content
}

// Index holds the files of one revision. It reads each on first use, and is safe for concurrent use.
type Index struct {
	files *tree.Tree
	cache *memo.Cache
	// isExcluded keeps a file out of Survey, and isPutAside tells archives and examples.
	isExcluded, isPutAside func(path string) bool
	overlays               func() *Overlays
	// dependents has, for a Chart.yaml, those that name it with file://.
	dependents func() map[string][]string
}

// NewIndex returns the index of a tree. Indexes with one cache share the blobs that they have in common.
func NewIndex(files *tree.Tree, cache *memo.Cache, isExcluded, isPutAside func(path string) bool) *Index {
	x := &Index{files: files, cache: cache, isExcluded: isExcluded, isPutAside: isPutAside}
	x.overlays, x.dependents = sync.OnceValue(x.readOverlays), sync.OnceValue(x.readDependents)
	return x
}

// File returns a file with its role. One that does not exist is empty.
func (x *Index) File(name string) File {
	role, evidence := x.Role(name)
	return File{Path: name, Role: role, Evidence: evidence, Content: x.Content(name)}
}

// Content returns what a file holds. It follows symlinks. The caller must not change the result.
func (x *Index) Content(name string) *Content {
	type blob struct {
		id     string
		isYAML bool
	}
	key := blob{x.idOf(name), manifest.HasExtension(name) || IsKustomization(name)}
	return memo.Value(x.cache, key, func() *Content {
		text, err := tree.NewView(x.files, nil).ReadText(name)
		switch {
		case errors.Is(err, tree.ErrUnreadable):
			return &Content{Unreadable: err}
		case !key.isYAML:
			return &Content{Text: text}
		}
		return Parse(text)
	})
}

// idOf returns a value that changes whenever a file's content does.
func (x *Index) idOf(name string) string {
	if file, exists := x.files.File(name); exists && !file.Symlink {
		return file.ID
	}
	return tree.NewView(x.files, nil).ID(name)
}

// Interpreter draws facts from one file. They are kept between runs, so each interpreter needs a type of
// its own, with exported fields, and must go by nothing but its arguments.
type Interpreter[Facts any] func(name string, content *Content) Facts

// FactsOf interprets a file once for all the revisions and runs that have it.
func FactsOf[Facts any](x *Index, name string, interpret Interpreter[Facts]) Facts {
	return memo.FileFacts(x.cache, name, x.idOf(name), func() (Facts, bool) {
		content := x.Content(name)
		return interpret(name, content), content.Unreadable == nil
	})
}

// Survey yields the path and the facts of each YAML or JSON file that is not excluded, in the order of the paths.
func Survey[Facts any](x *Index, interpret Interpreter[Facts]) iter.Seq2[string, Facts] {
	files := slices.DeleteFunc(slices.Clone(x.files.Files()), func(file tree.File) bool {
		return !manifest.HasExtension(file.Path) || file.Symlink || x.isExcluded(file.Path)
	})
	facts := make([]Facts, len(files))
	parallel.Each(len(files), func(i int) { facts[i] = FactsOf(x, files[i].Path, interpret) })
	return func(yield func(string, Facts) bool) {
		for i, file := range files {
			if !yield(file.Path, facts[i]) {
				return
			}
		}
	}
}
