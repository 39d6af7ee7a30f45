package fix

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
)

// Disk is a working tree. No path or symlink leads out of it.
type Disk struct{ root *os.Root }

// OpenDisk opens the working tree whose top is dir.
func OpenDisk(dir string) (*Disk, error) {
	root, err := os.OpenRoot(dir)
	return &Disk{root}, err
}

// Close releases the directory.
func (d *Disk) Close() error { return d.root.Close() }

// ReadFile reads a regular file. A symlink is refused, since saving would replace it.
func (d *Disk) ReadFile(name string) ([]byte, error) {
	info, err := d.root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	return d.root.ReadFile(name)
}

// Save writes every file beside its original, and only then renames them into place.
// So no file is ever half written, and a failure to write one changes none.
func (d *Disk) Save(files []File) error {
	drafts := make([]string, len(files))
	defer func() {
		for _, draft := range drafts {
			_ = d.root.Remove(draft) // after a rename there is nothing to remove
		}
	}()
	for i, file := range files {
		drafts[i] = path.Join(path.Dir(file.Path), ".gitopsvet-"+rand.Text())
		if err := d.draft(drafts[i], file); err != nil {
			return fmt.Errorf("no file was changed: %w", err)
		}
	}
	for i, file := range files {
		if err := d.root.Rename(drafts[i], file.Path); err != nil {
			return err
		}
	}
	return nil
}

func (d *Disk) draft(name string, file File) error {
	current, err := d.ReadFile(file.Path)
	if err != nil {
		return err
	}
	if !bytes.Equal(current, file.Before) {
		return fmt.Errorf("%s changed while it was being checked", file.Path)
	}
	info, err := d.root.Stat(file.Path)
	if err != nil {
		return err
	}
	out, err := d.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = out.Write(file.After)
	return errors.Join(err, out.Chmod(info.Mode()), out.Sync(), out.Close())
}
