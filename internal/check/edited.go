package check

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/output/locate"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// pointAtEdit leads the reader of a finding in a file that the change leaves alone to the line that it edits.
// If that file is a template, the edit takes its place. A plain manifest stays the place to mend, and the edit is evidence.
func (c *checker) pointAtEdit(f *Finding, d lint.Diagnostic) {
	if slices.ContainsFunc(f.Related, func(related Related) bool { return c.Change.Touches(related.Location.Path) }) {
		return
	}
	edit, found := c.editBehind(d)
	if !found {
		return
	}
	f.Anchor = c.span(edit)
	if c.locator.IsTemplate(c.locator.Find(d.At)) {
		f.Related = slices.Insert(f.Related, 0, Related{"it is rendered from here", f.Location})
		f.Location = f.Anchor
	} else {
		f.Related = slices.Insert(f.Related, 0, Related{"this edit brings it about", f.Anchor})
	}
}

// editBehind finds the changed line that adds or alters the object of a diagnostic, if that is written in another file.
func (c *checker) editBehind(d lint.Diagnostic) (locate.Place, bool) {
	object := d.At.Object
	if object == nil || object.Owner == nil || object.Revision != repograph.Head || c.Change.Touches(c.locator.Find(d.At).Path) {
		return locate.Place{}, false
	}
	if before := c.Change.Base.Object(object.ID); before != nil && before.Manifest.Equal(object.Manifest) {
		return locate.Place{}, false
	}
	return c.locator.ChangedLine(d.At, c.causes.Of(object.Owner.ID))
}
