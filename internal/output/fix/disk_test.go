package fix

import (
	"os"
	"path/filepath"
	"testing"
)

func openDisk(t *testing.T) (*Disk, string) {
	t.Helper()
	dir := t.TempDir()
	disk, err := OpenDisk(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = disk.Close() })
	return disk, dir
}

func rewrite(path string) File { return File{Path: path, Before: []byte("old"), After: []byte("new")} }

func TestSaveKeepsTheMode(t *testing.T) {
	disk, dir := openDisk(t)
	path := filepath.Join(dir, "run.sh")
	write(t, path, "old", 0o750)
	before, _ := os.Stat(path)
	if err := disk.Save([]File{rewrite("run.sh")}); err != nil {
		t.Fatal(err)
	}
	if after, _ := os.Stat(path); after.Mode() != before.Mode() || read(t, path) != "new" {
		t.Errorf("got %v %q", after.Mode(), read(t, path))
	}
}

func TestSaveChangesNothingUnlessItCanChangeAll(t *testing.T) {
	disk, dir := openDisk(t)
	outside := t.TempDir()
	write(t, filepath.Join(outside, "file"), "old", 0o600)
	write(t, filepath.Join(dir, "good"), "old", 0o600)
	write(t, filepath.Join(dir, "edited"), "saved meanwhile", 0o600)
	for name, target := range map[string]string{"dir": outside, "link": filepath.Join(outside, "file")} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Skip("no symlinks here:", err)
		}
	}
	for _, bad := range []string{"edited", "missing", "link", "dir/file", "../" + filepath.Base(outside) + "/file"} {
		if disk.Save([]File{rewrite("good"), rewrite(bad)}) == nil {
			t.Errorf("%s was saved", bad)
		}
		entries, _ := os.ReadDir(dir)
		if len(entries) != 4 || read(t, filepath.Join(dir, "good")) != "old" || read(t, filepath.Join(outside, "file")) != "old" {
			t.Errorf("%s changed something: %v", bad, entries)
		}
	}
}
