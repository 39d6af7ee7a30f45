package git

import (
	"crypto/sha1" //nolint:gosec // It is how git names a blob.
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// maxDirectoryFiles stops a run that was started in a home directory by mistake.
const maxDirectoryFiles = 200_000

// Directory returns the files of a plain directory, with the IDs that git would give them. It runs no git.
func Directory(dir string) (*tree.Tree, error) {
	var names []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case len(names) == maxDirectoryFiles:
			return fmt.Errorf("it holds more than %d files: name the repository's own directory", maxDirectoryFiles)
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Name() != ".git" && !entry.IsDir():
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", dir, err)
	}
	folder := disk{dir: dir}
	files, err := folder.scan(names)
	return tree.New(files, folder.readFile), err
}

// disk reads files below one directory, and follows no link out of it.
type disk struct {
	dir    string
	sha256 bool
}

// scan describes those of some paths that are files or symlinks.
func (d disk) scan(names []string) ([]tree.File, error) {
	root, err := os.OpenRoot(d.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var files []tree.File
	for _, name := range names {
		info, err := root.Lstat(name)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		file := tree.File{Path: name, Source: name, ID: "unreadable"}
		if err == nil {
			if file.Symlink = info.Mode()&fs.ModeSymlink != 0; !file.Symlink && !info.Mode().IsRegular() {
				continue
			}
			file.Executable = !file.Symlink && info.Mode()&0o100 != 0
			if content, err := readIn(root, name); err == nil {
				file.ID = blobID(content, d.sha256)
			}
		}
		files = append(files, file)
	}
	return files, nil
}

// readFile reads a file again, so that files which nothing needs take no memory.
func (d disk) readFile(file tree.File) ([]byte, error) {
	root, err := os.OpenRoot(d.dir)
	if err != nil {
		return nil, unreadable(file, err)
	}
	defer root.Close()
	content, err := readIn(root, file.Source)
	if err != nil {
		return nil, unreadable(file, err)
	}
	if blobID(content, d.sha256) != file.ID {
		return nil, unreadable(file, errors.New("it changed during the check"))
	}
	return checkContent(file, content)
}

func readIn(root *os.Root, name string) ([]byte, error) {
	info, err := root.Lstat(name)
	switch {
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := root.Readlink(name)
		return []byte(filepath.ToSlash(target)), err
	case info.Size() > tree.MaxFileSize:
		return nil, errTooLarge
	}
	return root.ReadFile(name)
}

func blobID(content []byte, useSHA256 bool) string {
	sum := sha1.New() //nolint:gosec // See the import.
	if useSHA256 {
		sum = sha256.New()
	}
	sum.Write(fmt.Appendf(nil, "blob %d\x00", len(content)))
	sum.Write(content)
	return hex.EncodeToString(sum.Sum(nil))
}
