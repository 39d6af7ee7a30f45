package memo

import (
	"fmt"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

type fileVersion struct{ Path, ID string }

// table holds one type of facts about a repository's files, so that a search of them all reads only the new ones.
type table[Facts any] struct {
	stored map[fileVersion]Facts

	mutex sync.Mutex
	used  map[fileVersion]Facts
	grew  bool
}

// FileFacts interprets a file once for all the revisions and runs that have it. One that can't be
// read counts as empty. Each interpreter needs a type of its own, with exported fields and no secrets.
func FileFacts[Facts any](c *Cache, files *tree.Tree, file tree.File, interpret func(name string, data []byte) Facts) Facts {
	type key fileVersion
	return Value(c, key{file.Path, file.ID}, func() Facts {
		t, version := tableOf[Facts](c), fileVersion{file.Path, file.ID}
		facts, stored := t.stored[version]
		if !stored {
			data, err := files.ReadFile(file.Path)
			if facts = interpret(file.Path, data); err != nil {
				return facts
			}
		}
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.used[version], t.grew = facts, t.grew || !stored
		return facts
	})
}

func tableOf[Facts any](c *Cache) *table[Facts] {
	type key struct{}
	return Value(c, key{}, func() *table[Facts] {
		t := &table[Facts]{used: map[fileVersion]Facts{}}
		name := fmt.Sprintf("%T of %s", t, c.Repository)
		if c.Disk != nil && !c.Disk.read(name, &t.stored) {
			t.stored = nil
		}
		c.savers.Store(name, func() {
			if t.grew {
				c.Disk.write(name, t.used)
			}
		})
		return t
	})
}

// Close saves the facts about files, and trims the disk. Nothing else may be using the cache.
func (c *Cache) Close() {
	if c.Disk == nil {
		return
	}
	for _, save := range c.savers.Range {
		save.(func())()
	}
	c.Disk.Trim()
}
