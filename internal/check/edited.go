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
	showsEdit := slices.ContainsFunc(f.Related, func(related Related) bool { return c.Change.Touches(related.Location.Path) })
	if showsEdit && !c.hasNewOwner(d.At.Object) {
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

// editBehind finds the changed line that adds, alters or takes over the object of a diagnostic, if that is written in another file.
func (c *checker) editBehind(d lint.Diagnostic) (locate.Place, bool) {
	object := d.At.Object
	if object == nil || object.Owner == nil || object.Revision != repograph.Head || c.Change.Touches(c.locator.Find(d.At).Path) {
		return locate.Place{}, false
	}
	if c.hasNewOwner(object) {
		name := c.locator.Find(object.Owner.Ref("metadata.name"))
		return name, c.Change.Touches(name.Path)
	}
	if before := c.Change.Base.Object(object.ID); before != nil && before.Manifest.Equal(object.Manifest) {
		return locate.Place{}, false
	}
	return c.locator.ChangedLine(d.At, c.causes.Of(object.Owner.ID))
}

// hasNewOwner reports whether the change leaves an object as it is, and gives it to an owner that it adds or renames.
func (c *checker) hasNewOwner(object *repograph.Object) bool {
	if object == nil || object.Owner == nil || c.Change.Base == nil {
		return false
	}
	before := c.Change.Base.Object(object.ID)
	return before != nil && before.Manifest.Equal(object.Manifest) && c.Change.Base.Object(object.Owner.ID) == nil
}
