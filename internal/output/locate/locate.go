// Package locate finds where a rendered object or one of its fields is written. Positions do not
// survive a build, so it searches the files that the build read, and only when it is asked.
package locate

import (
	"cmp"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Files is the content of one revision.
type Files interface {
	ReadFile(name string) ([]byte, error)
}

// Place is a piece of one line. Line and Column count from 1, Column and Width in code points.
type Place struct {
	Revision            repograph.Revision
	Path                string
	Line, Column, Width int
	// Exact is set when the reference's text is written there, so that an edit may replace it.
	Exact bool
	// Template names the remote file that the place stands for.
	Template string
}

// Locator finds places in the two revisions of a change. It is not safe for concurrent use.
type Locator struct {
	change     *repograph.Change
	base, head *revision
	edited     map[*repograph.Owner][]string
	// placing has the objects whose owners are being searched.
	placing map[*repograph.Object]bool
}

// New makes a locator. Either set of files may be nil.
func New(change *repograph.Change, base, head Files) *Locator {
	return &Locator{
		change: change, edited: map[*repograph.Owner][]string{}, placing: map[*repograph.Object]bool{},
		base: newRevision(repograph.Base, change.Base, base), head: newRevision(repograph.Head, change.Head, head),
	}
}

func (l *Locator) revision(name repograph.Revision) *revision {
	if name == repograph.Base {
		return l.base
	}
	return l.head
}

// Find returns the best place for a reference, which always has a path and a line.
func (l *Locator) Find(ref repograph.Ref) Place {
	ref.Text = unknown.Display(ref.Text) // that is how a variable is written
	if ref.Path != "" || ref.Object == nil {
		return l.revision(ref.Revision).file(cmp.Or(ref.Path, ".")).placeOfText(ref)
	}
	object := ref.Object
	rev := l.revision(cmp.Or(ref.Revision, object.Revision))
	doc := rev.document(object)
	if doc == nil || doc.file.template && !strings.Contains(doc.file.text, ref.Text) {
		if place, found := l.placeInValues(rev, ref); found {
			return place
		}
	}
	if doc != nil {
		return rev.placeOfField(doc, ref)
	}
	origin := object.Manifest.Origin
	switch {
	case origin.Path != "":
		return rev.file(origin.Path).placeOfStandIn(ref)
	case object.Owner == nil && object.Owns != nil && len(object.Owns.Inputs) > 0:
		return rev.file(object.Owns.Inputs[0]).place(1, 0, 0)
	case object.Owner == nil:
		return rev.file(cmp.Or(object.ID.Cluster, ".")).place(1, 0, 0)
	}
	if l.placing[object] { // a pinned root leads back to the source that it applies itself
		return l.Find(object.Owner.Root().Ref(""))
	}
	l.placing[object] = true
	defer delete(l.placing, object)
	place := l.placeInOwner(rev, object)
	place.Exact, place.Template = false, cmp.Or(origin.Template, place.Template)
	return place
}

// placeInOwner stands for an object that is written nowhere in the repository.
func (l *Locator) placeInOwner(rev *revision, object *repograph.Object) Place {
	origin := object.Manifest.Origin
	switch {
	case origin.Template != "":
		if place, ok := rev.placeOfInflatedChart(object); ok {
			return place
		}
	case origin.Field != "":
		return l.Find(object.Owner.Ref(origin.Field))
	case object.Owner.Pin == "":
		if place, ok := l.placeOfRemoteBase(rev, object.Owner); ok {
			return place
		}
		return l.Find(object.Owner.Ref(""))
	}
	return l.Find(l.chartSetting(rev, object.Owner))
}

// Manifest returns the start of an object's mapping. It reports false unless the object is surely
// written there, in plain YAML that can be edited.
func (l *Locator) Manifest(ref repograph.Ref) (Place, bool) {
	if ref.Object == nil || ref.Object.Manifest.Encrypted {
		return Place{}, false
	}
	doc := l.revision(cmp.Or(ref.Revision, ref.Object.Revision)).document(ref.Object)
	if doc == nil || doc.guessed || doc.generated || doc.file.template {
		return Place{}, false
	}
	return doc.file.place(doc.node.Line, doc.node.Column, 1), true
}

// Exists reports whether a revision has a file that can be read.
func (l *Locator) Exists(name repograph.Revision, path string) bool {
	return l.revision(name).file(path).exists
}

// Lines returns a file's lines, with no line ends or byte order mark. They may hold a Secret's value.
func (l *Locator) Lines(name repograph.Revision, path string) []string {
	return l.revision(name).file(path).lines()
}
