package tree

import "slices"

// Mode returns the file's mode as git spells it.
func (f File) Mode() string {
	switch {
	case f.Submodule:
		return "160000"
	case f.Symlink:
		return "120000"
	case f.Executable:
		return "100755"
	}
	return "100644"
}

// WithFilesOf returns the tree with some files of another. The keys of paths are the paths in the result,
// and the values are those in the other tree. A file is left out if it would collide with a directory or lie below a file.
func (t *Tree) WithFilesOf(other *Tree, paths map[string]string) *Tree {
	files, taken := slices.Clone(t.files), map[string]File{}
	isFile := func(name string) bool {
		_, exists := t.index[name]
		return exists
	}
	for name, from := range paths {
		if file, exists := other.File(from); exists && !t.IsDir(name) && !slices.ContainsFunc(DirsAbove(name), isFile) {
			taken[file.ID] = file
			file.Path, file.Source = name, name
			files = append(files, file)
		}
	}
	return New(files, func(file File) ([]byte, error) {
		if original, isTaken := taken[file.ID]; isTaken {
			return other.read(original)
		}
		return t.read(file)
	})
}

// Differing returns the sorted paths that only one of two trees has, or that have another ID or mode in each.
func Differing(a, b *Tree) []string {
	var names []string
	for _, file := range a.files {
		if other, exists := b.File(file.Path); !exists || other.ID != file.ID || other.Mode() != file.Mode() {
			names = append(names, file.Path)
		}
	}
	for _, file := range b.files {
		if _, exists := a.File(file.Path); !exists {
			names = append(names, file.Path)
		}
	}
	slices.Sort(names)
	return names
}
