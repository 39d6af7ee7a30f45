package memo

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

const (
	// maxDiskSize bounds the folder. Past it, the builds that were used longest ago go.
	maxDiskSize = 512 << 20
	// maxDiskEntries bounds the versions of one build in its file: enough for base, head and a branch.
	maxDiskEntries = 3
)

// Disk keeps builds in a folder, one file for each key. It is only ever a shortcut: a file that is
// damaged or can't be written is a miss. A nil Disk keeps nothing.
type Disk struct {
	dir, program string
	limit        int64
	wrote        atomic.Bool
}

// NewDisk uses a folder, and ignores what other programs have put there.
func NewDisk(dir, program string) *Disk { return &Disk{dir: dir, program: program, limit: maxDiskSize} }

func (d *Disk) file(key string) string {
	return filepath.Join(d.dir, tree.Digest([]byte(d.program+key)))
}

// read decodes the file of a key, and reports whether it could.
func (d *Disk) read(key string, into any) bool {
	if d == nil {
		return false
	}
	data, err := os.ReadFile(d.file(key))
	if err != nil || !decode(unseal(key, data), into) {
		return false
	}
	_ = os.Chtimes(d.file(key), time.Time{}, time.Now())
	return true
}

// write renames a finished file into place, so that a concurrent or killed run leaves the old one or the new.
func (d *Disk) write(key string, value any) {
	if os.MkdirAll(d.dir, 0o700) != nil {
		return
	}
	file, err := os.CreateTemp(d.dir, "partial-")
	if err != nil {
		return
	}
	_, err = file.Write(seal(key, encode(value)))
	if file.Close() != nil || err != nil || os.Rename(file.Name(), d.file(key)) != nil {
		_ = os.Remove(file.Name())
	}
	d.wrote.Store(true)
}

// Trim brings the folder back under its limit, if this run has added to it.
func (d *Disk) Trim() {
	if d == nil || !d.wrote.Swap(false) {
		return
	}
	listing, _ := os.ReadDir(d.dir)
	var files []fs.FileInfo
	for _, item := range listing {
		if info, err := item.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var size int64
	for _, info := range files {
		if size += info.Size(); size > d.limit {
			_ = os.Remove(filepath.Join(d.dir, info.Name()))
		}
	}
}
