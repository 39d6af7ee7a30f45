package locate

import (
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Anchor returns a place at head that stands for one at base or in another repository, for the tools that can only show head.
// It prefers the same line, then the edit that took the object away, then what is left of its owners.
func (l *Locator) Anchor(ref repograph.Ref, place Place) Place {
	if anchor := l.anchorAtHead(ref, place); !isForeign(anchor.Path) {
		return anchor
	}
	return l.lastResort(ref, place)
}

func isForeign(file string) bool {
	repository, _ := repograph.SplitRepository(file)
	return repository != ""
}

func (l *Locator) anchorAtHead(ref repograph.Ref, place Place) Place {
	if place.Revision != repograph.Base {
		return place
	}
	if l.head.file(place.Path).exists && l.change.Touches(place.Path) {
		return l.sameLineAtHead(place)
	}
	for object := ref.Object; object != nil; object = parentOf(object) {
		if next := l.change.Head.Object(object.ID); next != nil && object == ref.Object {
			return l.Find(next.At(ref.Field))
		} else if next != nil && next.Owns != nil && !next.Manifest.Equal(object.Manifest) {
			return l.Find(next.Ref(""))
		}
		if object.Owner == nil {
			break
		}
		if name := l.nearestEdited(object.Owner, place.Path); name != "" {
			return l.firstDifference(name)
		}
	}
	if l.head.file(place.Path).exists {
		return l.sameLineAtHead(place)
	}
	return l.lastResort(ref, place)
}

func (l *Locator) lastResort(ref repograph.Ref, place Place) Place {
	for object := ref.Object; object != nil; object = parentOf(object) {
		if next := l.change.Head.Object(object.ID); next != nil {
			if found := l.Find(next.Ref("")); l.head.file(found.Path).exists && !isForeign(found.Path) {
				return found
			}
		}
	}
	if i := slices.IndexFunc(l.change.Files, func(f repograph.FileChange) bool { return !f.Deleted }); i >= 0 {
		return l.firstDifference(l.change.Files[i].Path)
	}
	for _, owner := range l.change.Head.Owners {
		if len(owner.Inputs) > 0 && !isForeign(owner.Inputs[0]) {
			return l.head.file(owner.Inputs[0]).place(1, 0, 0)
		}
	}
	return place
}

func parentOf(object *repograph.Object) *repograph.Object {
	if object.Owner == nil {
		return nil
	}
	return object.Owner.Object
}

// nearestEdited returns the edited kustomization or values file that lies closest to a path, or "".
func (l *Locator) nearestEdited(owner *repograph.Owner, near string) string {
	edited := remember(l.edited, owner, func() []string {
		return slices.DeleteFunc(slices.Clone(owner.Inputs), func(name string) bool {
			lists := source.IsKustomization(name) || strings.HasPrefix(path.Base(name), "values")
			return !lists || !l.change.Touches(name) || !l.head.file(name).exists
		})
	})
	if len(edited) == 0 {
		return ""
	}
	return slices.MaxFunc(edited, func(a, b string) int { return commonPrefix(a, near) - commonPrefix(b, near) })
}

func (l *Locator) firstDifference(name string) Place {
	before, after := l.base.file(name).lines(), l.head.file(name).lines()
	line := 0
	for line < len(before) && line < len(after)-1 && before[line] == after[line] {
		line++
	}
	if line > 0 && after[line] == "" {
		line--
	}
	return l.head.file(name).place(line+1, 0, 0)
}

// sameLineAtHead follows a line that lies before or after all that the change edits in its file.
func (l *Locator) sameLineAtHead(place Place) Place {
	f := l.head.file(place.Path)
	before, after := l.base.file(place.Path).lines(), f.lines()
	shift := len(after) - len(before)
	switch line := place.Line; {
	case line > len(before):
	case line <= len(after) && slices.Equal(before[:line], after[:line]):
		return f.place(line, place.Column, place.Width)
	case line+shift >= 1 && slices.Equal(before[line-1:], after[line-1+shift:]):
		return f.place(line+shift, place.Column, place.Width)
	}
	return l.firstDifference(place.Path)
}
