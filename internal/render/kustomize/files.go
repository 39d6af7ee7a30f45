package kustomize

import (
	"io/fs"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// files is the read-only filesystem that kustomize sees. Each view is mounted under its number:
// the repository under /0, and downloaded bases after it. So no relative path leads out.
type files struct {
	// The builtin generators and transformers call only the methods below.
	filesys.FileSystem
	mounts []*tree.View
	// written holds the files that stand in for, or are added to, those of the views.
	written map[string][]byte
}

func (f *files) mount(view *tree.View) string {
	f.mounts = append(f.mounts, view)
	return "/" + strconv.Itoa(len(f.mounts)-1)
}

// locate returns the view that holds an absolute path, or nil, and the path within it.
func (f *files) locate(name string) (*tree.View, string) {
	number, rest, _ := strings.Cut(strings.TrimPrefix(name, "/"), "/")
	i, err := strconv.Atoi(number)
	if err != nil || i < 0 || i >= len(f.mounts) {
		return nil, ""
	}
	return f.mounts[i], path.Clean(rest)
}

// source returns the repository's path for an absolute one, or "" if it lies elsewhere.
func (f *files) source(name string) string {
	if view, rest := f.locate(name); view != nil {
		return view.Source(rest)
	}
	return ""
}

func clean(name string) string { return path.Clean(filepath.ToSlash(name)) }

func (f *files) isFile(name string) bool {
	view, rest := f.locate(name)
	return f.written[name] != nil || view != nil && view.IsFile(rest)
}

func (f *files) IsDir(name string) bool {
	view, rest := f.locate(clean(name))
	return view != nil && view.IsDir(rest)
}

func (f *files) Exists(name string) bool { return f.isFile(clean(name)) || f.IsDir(name) }

func (f *files) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	name = clean(name)
	switch {
	case f.IsDir(name):
		return filesys.ConfirmedDir(filepath.FromSlash(name)), "", nil
	case f.isFile(name):
		return filesys.ConfirmedDir(filepath.FromSlash(path.Dir(name))), path.Base(name), nil
	}
	return "", "", &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

func (f *files) ReadFile(name string) ([]byte, error) {
	name = clean(name)
	if data, ok := f.written[name]; ok {
		return data, nil
	}
	view, rest := f.locate(name)
	if view == nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return view.ReadFile(rest)
}

func (f *files) RemoveAll(string) error { return fs.ErrPermission }
