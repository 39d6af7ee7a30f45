// Package tree holds the files of one revision, and records what a render reads from them.
// Paths are slash-separated and relative, with "." for the top.
package tree

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync/atomic"
)

// MaxFileSize is the size past which a file is not read.
const MaxFileSize = 32 << 20

// ErrUnreadable marks a file that exists but can't be read: the clone lacks it, it is too large, or git
// holds a stand-in such as an LFS pointer. The error's text has the cause and the remedy.
// It makes a gap, never a failed build.
var ErrUnreadable = errors.New("can't be read")

// File is one entry of a tree.
type File struct {
	Path string
	// Source is its path in the repository. It differs from Path in an artifact made of part
	// of the repository, and is empty in remote content.
	Source string
	// ID changes whenever the content does.
	ID                  string
	Symlink, Executable bool
	// Submodule marks a directory whose content is another repository.
	Submodule bool
}

// Tree is an immutable set of files. It is safe for concurrent use.
type Tree struct {
	files []File
	index map[string]int
	dirs  map[string][]string
	read  func(File) ([]byte, error)
	// serial tells the trees of a process apart, for those who must not keep one alive.
	serial uint64
}

var lastSerial atomic.Uint64

// New makes a tree whose content comes from read. Of two files with one path, the later wins.
func New(files []File, read func(File) ([]byte, error)) *Tree {
	byPath := func(a, b File) int { return strings.Compare(a.Path, b.Path) }
	if !slices.IsSortedFunc(files, byPath) {
		slices.SortStableFunc(files, byPath)
	}
	slices.Reverse(files)
	files = slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path })
	slices.Reverse(files)
	t := &Tree{files: files, index: make(map[string]int, len(files)), dirs: map[string][]string{".": nil}, read: read, serial: lastSerial.Add(1)}
	for i, file := range files {
		t.index[file.Path] = i
		for child := file.Path; ; {
			dir, name := ".", child
			if cut := strings.LastIndexByte(child, '/'); cut >= 0 {
				dir, name = child[:cut], child[cut+1:]
			}
			_, known := t.dirs[dir]
			t.dirs[dir] = append(t.dirs[dir], name)
			if known {
				break
			}
			child = dir
		}
	}
	for _, names := range t.dirs {
		slices.Sort(names)
	}
	return t
}

// FromMap makes a tree of a repository from content in memory.
func FromMap[Content string | []byte](contents map[string]Content) *Tree {
	files := make([]File, 0, len(contents))
	for name, content := range contents {
		files = append(files, File{Path: name, Source: name, ID: Digest([]byte(content))})
	}
	return New(files, func(f File) ([]byte, error) { return []byte(contents[f.Source]), nil })
}

// Digest returns a short identity for some content.
func Digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:16])
}

// Files returns every file, sorted by path. The caller must not change the list.
func (t *Tree) Files() []File { return t.files }

// Under returns the files at any depth below a directory.
func (t *Tree) Under(dir string) []File {
	if dir == "." {
		return t.files
	}
	position := func(name string) int {
		i, _ := slices.BinarySearchFunc(t.files, name, func(f File, name string) int {
			return strings.Compare(f.Path, name)
		})
		return i
	}
	return t.files[position(dir+"/"):position(dir+"0")] // '0' follows '/'
}

// File finds an entry without following symlinks.
func (t *Tree) File(name string) (File, bool) {
	i, ok := t.index[name]
	if !ok {
		return File{}, false
	}
	return t.files[i], true
}

// IsDir reports whether a directory exists, without following symlinks.
func (t *Tree) IsDir(name string) bool {
	_, ok := t.dirs[name]
	return ok
}

// Exists reports whether a file or directory exists, without following symlinks.
func (t *Tree) Exists(name string) bool {
	_, ok := t.index[name]
	return ok || t.IsDir(name)
}

// List returns the sorted names in a directory. The caller must not change the list.
func (t *Tree) List(dir string) []string { return t.dirs[dir] }

// ReadFile returns a file's bytes, or a symlink's target. The caller must not change them.
func (t *Tree) ReadFile(name string) ([]byte, error) {
	file, ok := t.File(name)
	if !ok {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	if file.Submodule {
		return nil, fmt.Errorf("%s %w: it is a submodule, whose files are not in this repository", name, ErrUnreadable)
	}
	return t.read(file)
}

// Derive makes a tree from some of this one's files, which may have been given other paths.
func (t *Tree) Derive(files []File) *Tree { return New(files, t.read) }

// With returns the tree with other content in some of its files.
func (t *Tree) With(contents map[string][]byte) *Tree {
	if len(contents) == 0 {
		return t
	}
	files, byID := slices.Clone(t.files), map[string][]byte{}
	for name, content := range contents {
		if i, exists := t.index[name]; exists {
			files[i].ID = Digest(content)
			byID[files[i].ID] = content
		}
	}
	return New(files, func(file File) ([]byte, error) {
		if content, isReplaced := byID[file.ID]; isReplaced {
			return content, nil
		}
		return t.read(file)
	})
}

// Filter returns the tree without the files that fail a test.
func (t *Tree) Filter(keep func(File) bool) *Tree {
	kept := slices.DeleteFunc(slices.Clone(t.files), func(file File) bool { return !keep(file) })
	if len(kept) == len(t.files) {
		return t
	}
	return t.Derive(kept)
}

// Sub makes a tree whose top is a directory of this one.
func (t *Tree) Sub(dir string) *Tree {
	if dir == "." {
		return t
	}
	files := slices.Clone(t.Under(dir))
	for i := range files {
		files[i].Path = files[i].Path[len(dir)+1:]
	}
	return t.Derive(files)
}

// Join resolves a path as written against a directory. It reports false if the result leaves the tree.
func Join(dir, written string) (string, bool) {
	joined := path.Join(dir, strings.TrimLeft(written, "/"))
	if joined == "" {
		joined = "."
	}
	return joined, joined != ".." && !strings.HasPrefix(joined, "../")
}

// Within reports whether a path is a directory or lies below it.
func Within(name, dir string) bool {
	return dir == "." || strings.HasPrefix(name, dir) && (len(name) == len(dir) || name[len(dir)] == '/')
}

// DirsAbove returns the directories that hold a file, from the top down.
func DirsAbove(file string) []string {
	dirs := []string{"."}
	for i, c := range file {
		if c == '/' {
			dirs = append(dirs, file[:i])
		}
	}
	return dirs
}
