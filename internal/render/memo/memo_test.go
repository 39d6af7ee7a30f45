package memo

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// rendered reports whether a build that lists dir and reads dir/a had to run.
func rendered(cache *Cache, settings string, files map[string]string) (ran bool) {
	cache.Build(tree.NewView(tree.FromMap(files), nil), settings, func(view *tree.View) Build {
		ran = true
		data, _ := view.ReadFile("dir/a")
		view.IsFile("optional")
		return Build{Chart: string(data), Listed: view.List("dir")}
	})
	return ran
}

var files = map[string]string{"dir/a": "1", "dir/b": "1"}

func TestABuildRunsAgainOnlyWhenAnAnswerChanges(t *testing.T) {
	for name, test := range map[string]struct {
		files map[string]string
		runs  bool
	}{
		"unread file edited":  {map[string]string{"dir/a": "1", "dir/b": "2", "other": "1"}, false},
		"read file edited":    {map[string]string{"dir/a": "2", "dir/b": "1"}, true},
		"listed file removed": {map[string]string{"dir/a": "1"}, true},
		"absent file added":   {map[string]string{"dir/a": "1", "dir/b": "1", "optional": ""}, true},
	} {
		dir := t.TempDir()
		rendered(&Cache{Disk: NewDisk(dir, "v1")}, "", files)
		if got := rendered(&Cache{Disk: NewDisk(dir, "v1")}, "", test.files); got != test.runs {
			t.Errorf("%s: ran %t", name, got)
		}
	}
}

func TestOtherSettingsProgramsAndDamageAreMisses(t *testing.T) {
	dir := t.TempDir()
	run := func(program, settings string) bool {
		return rendered(&Cache{Disk: NewDisk(dir, program)}, settings, files)
	}
	run("v1", "")
	stored, _ := filepath.Glob(filepath.Join(dir, "*"))
	good, _ := os.ReadFile(stored[0])
	for _, damaged := range []string{"", string(good[:len(good)/2]), string(good[:40]) + "flipped" + string(good[47:])} {
		if err := os.WriteFile(stored[0], []byte(damaged), 0o600); err != nil {
			t.Fatal(err)
		}
		if !run("v1", "") || run("v1", "") {
			t.Errorf("a damaged entry of %d bytes was used, or not replaced", len(damaged))
		}
	}
	if !run("v2", "") || !run("v1", "other") {
		t.Error("the entry of another program or other settings was used")
	}
}

func TestConcurrentRunsLeaveOneGoodEntry(t *testing.T) {
	dir := t.TempDir()
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() { rendered(&Cache{Disk: NewDisk(dir, "")}, "", files) })
	}
	group.Wait()
	if left, _ := os.ReadDir(dir); len(left) != 1 || rendered(&Cache{Disk: NewDisk(dir, "")}, "", files) {
		t.Errorf("left %v", left)
	}
}

func TestTrimDropsWhatWasUsedLongestAgo(t *testing.T) {
	disk := NewDisk(t.TempDir(), "")
	rendered(&Cache{Disk: disk}, "old", files)
	stored, _ := filepath.Glob(filepath.Join(disk.dir, "*"))
	info, _ := os.Stat(stored[0])
	if err := os.Chtimes(stored[0], time.Time{}, time.Unix(1, 0)); err != nil {
		t.Fatal(err)
	}
	rendered(&Cache{Disk: disk}, "new", files)
	disk.limit = info.Size() * 3 / 2
	disk.Trim()
	if rendered(&Cache{Disk: disk}, "new", files) || !rendered(&Cache{Disk: disk}, "old", files) {
		t.Error("the wrong entry was dropped")
	}
}

func TestAPanicIsAGapAndIsNotKept(t *testing.T) {
	dir := t.TempDir()
	build := (&Cache{Disk: NewDisk(dir, "")}).Build(tree.NewView(tree.FromMap(files), nil), "", func(*tree.View) Build { panic("bug") })
	if left, _ := os.ReadDir(dir); len(build.Gaps) != 1 || len(left) > 0 {
		t.Errorf("got %+v and %v", build, left)
	}
}

func TestFileFactsAreReadOnceForEachVersion(t *testing.T) {
	type size struct{ Bytes int }
	dir, reads := t.TempDir(), 0
	sizeOf := func(content string) int {
		cache, files := &Cache{Disk: NewDisk(dir, "")}, tree.FromMap(map[string]string{"a": content})
		defer cache.Close()
		return FileFacts(cache, "a", files.Files()[0].ID, func() (size, bool) {
			reads++
			return size{len(content)}, true
		}).Bytes
	}
	if first, again, edited := sizeOf("x"), sizeOf("x"), sizeOf("xy"); first != 1 || again != 1 || edited != 2 || reads != 2 {
		t.Errorf("got the sizes %d, %d and %d from %d reads", first, again, edited, reads)
	}
}
