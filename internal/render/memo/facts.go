package memo

import (
	"fmt"
	"reflect"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

type fileVersion struct{ Path, ID string }

// inputs is what the key is derived from with which the facts of a file are encrypted.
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

// FileFacts interprets one version of a file once for all the revisions and runs that have it. The interpreter
// also reports whether its result may be kept on disk. Each needs a type of its own, with exported fields.
func FileFacts[Facts any](c *Cache, name, id string, interpret func() (facts Facts, isLasting bool)) Facts {
	type key fileVersion
	return Value(c, key{name, id}, func() Facts {
		t, version := tableOf[Facts](c), fileVersion{name, id}
		facts, isStored := t.open(version)
		if !isStored {
			var isLasting bool
			if facts, isLasting = interpret(); !isLasting {
				return facts
			}
		}
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.used[version] = facts
		t.grew = t.grew || !isStored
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
