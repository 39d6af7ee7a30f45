package affected

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// Causes traces the effect on an owner back to changed files.
type Causes struct {
	change *repograph.Change
	fileOf func(*repograph.Object) string
	known  map[repograph.ID][]string
}

// NewCauses takes a function that gives the file in which an object is written.
func NewCauses(change *repograph.Change, fileOf func(*repograph.Object) string) *Causes {
	return &Causes{change, fileOf, map[repograph.ID][]string{}}
}

// Of returns the changed files that touch an owner, sorted.
func (c *Causes) Of(id repograph.ID) []string {
	if files, known := c.known[id]; known {
		return files
	}
	before, after := c.change.Base.Owner(id), c.change.Head.Owner(id)
	files := touchedInputs(c.change, before, after)
	c.known[id] = files // an owner can apply itself, or its own source
	altered := []*repograph.Object{cmp.Or(before, after).Object}
	if before != nil && after != nil {
		altered = alteredObjects(c.change, before, after)
	}
	for _, object := range altered {
		// Where the object's own file is as it was, a patch, a list or a variable of its owner's changed.
		if path := c.fileOf(object); c.change.Touches(path) {
			files = append(files, path)
		} else if object.Owner != nil {
			files = append(files, c.Of(object.Owner.ID)...)
		}
	}
	c.known[id] = slices.Compact(slices.Sorted(slices.Values(files)))
	return c.known[id]
}
