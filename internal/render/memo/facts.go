package memo

import (
	"fmt"
	"reflect"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

type fileVersion struct{ Path, ID string }

// inputs is the key that seals the facts of a file.
func (v fileVersion) inputs() string { return v.Path + "\x00" + v.ID }

// index finds those facts, and does not reveal the key.
func (v fileVersion) index() string { return tree.Digest([]byte(v.inputs())) }

// sealedFacts is a table as the disk holds it.
type sealedFacts struct {
	// Types starts the gob stream that each box continues.
	Types []byte
	// Boxes has an empty box for a file with no facts.
	Boxes map[string][]byte
}

// table holds one type of facts about a repository's files, so that a search of them all reads only the new ones.
type table[Facts any] struct {
	stored sealedFacts

	mutex sync.Mutex
	used  map[fileVersion]Facts
	grew  bool
}

// FileFacts interprets a file once for all the revisions and runs that have it. One that can't be
// read counts as empty. Each interpreter needs a type of its own, with exported fields.
func FileFacts[Facts any](
	c *Cache, files *tree.Tree, file tree.File, interpret func(name string, data []byte) Facts,
) Facts {
	type key fileVersion
	return Value(c, key{file.Path, file.ID}, func() Facts {
		t, version := tableOf[Facts](c), fileVersion{file.Path, file.ID}
		facts, stored := t.open(version)
		if !stored {
			data, err := files.ReadFile(file.Path)
			facts = interpret(file.Path, data)
			if err != nil {
				return facts
			}
		}
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.used[version] = facts
		t.grew = t.grew || !stored
		return facts
	})
}

func tableOf[Facts any](c *Cache) *table[Facts] {
	type key struct{}
	return Value(c, key{}, func() *table[Facts] {
		t := &table[Facts]{used: map[fileVersion]Facts{}}
		name := fmt.Sprintf("%T of %s", t, c.Repository)
		if !c.Disk.read(name, &t.stored) {
			t.stored = sealedFacts{}
		}
		c.savers.Store(name, func() {
			if t.grew {
				c.Disk.write(name, t.seal())
			}
		})
		return t
	})
}

func (t *table[Facts]) open(version fileVersion) (Facts, bool) {
	var facts Facts
	box, stored := t.stored.Boxes[version.index()]
	if len(box) > 0 {
		stored = decodeValue(t.stored.Types, unseal(version.inputs(), box), &facts)
	}
	return facts, stored
}

func (t *table[Facts]) seal() sealedFacts {
	encoder := newEncoder(reflect.TypeFor[Facts]())
	sealed := sealedFacts{Types: encoder.types, Boxes: map[string][]byte{}}
	for version, facts := range t.used {
		if reflect.ValueOf(&facts).Elem().IsZero() {
			sealed.Boxes[version.index()] = nil
		} else {
			sealed.Boxes[version.index()] = seal(version.inputs(), encoder.value(&facts))
		}
	}
	return sealed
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
