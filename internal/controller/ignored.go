package controller

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Ignored is a part of an object that its controller is told to leave alone.
type Ignored struct {
	// Keys lead to it, as the parts of a JSON pointer do. With none, it is the whole object.
	Keys []string
	// At is the setting that says so.
	At repograph.Ref
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// IgnoredAt returns the parts that some JSON pointers name.
func IgnoredAt(pointers []string, setting repograph.Ref) []Ignored {
	var parts []Ignored
	for _, pointer := range pointers {
		if rest, isPointer := strings.CutPrefix(pointer, "/"); isPointer {
			keys := strings.Split(rest, "/")
			for i, key := range keys {
				keys[i] = pointerEscapes.Replace(key)
			}
			parts = append(parts, Ignored{keys, setting})
		}
	}
	return parts
}

// Holding returns the part that holds a field of an object, or nil. The server keeps a Secret's stringData in its data.
func Holding(parts []Ignored, object *repograph.Object, field repograph.Path) *Ignored {
	keys := field.Keys()
	stored := slices.Clone(keys)
	if object.ID.GroupKind() == repograph.Secret && keys[0] == "stringData" {
		stored[0] = "data"
	}
	for _, part := range parts {
		if n := len(part.Keys); n <= len(keys) && (slices.Equal(keys[:n], part.Keys) || slices.Equal(stored[:n], part.Keys)) {
			return &part
		}
	}
	return nil
}

// IgnoredEdit is a new value for a field that the controller leaves alone, in base and in head.
type IgnoredEdit struct {
	Object *repograph.Object
	Field  repograph.Path
	// By is the setting that has it ignored.
	By repograph.Ref
	// IsAllOfObject is set if the change alters nothing else in the object, and IsAllOfOwner if nothing else in its owner.
	IsAllOfObject, IsAllOfOwner bool
}

// IgnoredEdits returns the first such edit of each object of an owner. To remove an ignored field is no slip.
func IgnoredEdits(change *repograph.Change, owner *repograph.Owner, ignored func(*repograph.Object) []Ignored) []IgnoredEdit {
	former := change.Base.Owner(owner.ID)
	if former == nil || repograph.SameObjects(former, owner) {
		return nil
	}
	var edits []IgnoredEdit
	altersMore := len(former.Objects) != len(owner.Objects) || !owner.Complete()
	for _, object := range owner.Objects {
		before := change.Base.Object(object.ID)
		if before == nil || before.Owner != former {
			altersMore = true
		} else if !before.Manifest.Equal(object.Manifest) {
			edit := ignoredEdit(before, object, ignored)
			if altersMore = altersMore || !edit.IsAllOfObject; edit.Field != "" {
				edits = append(edits, edit)
			}
		}
	}
	for i := range edits {
		edits[i].IsAllOfOwner = !altersMore
	}
	return edits
}

// ignoredEdit returns an edit with no Field if the object has none.
func ignoredEdit(before, after *repograph.Object, ignored func(*repograph.Object) []Ignored) IgnoredEdit {
	edit := IgnoredEdit{Object: after}
	parts := ignored(after)
	if len(parts) == 0 || after.Manifest.Encrypted {
		return edit
	}
	edit.IsAllOfObject = true
	earlier, document := ignored(before), manifest.FieldsOf(after.Manifest)
	for _, field := range manifest.Differences(before.Manifest, after.Manifest) {
		part, value := Holding(parts, after, field), field.ValueIn(document)
		switch {
		case part == nil:
			edit.IsAllOfObject = false
		case edit.Field == "" && value != nil && !unknown.Has(fmt.Sprint(value)) && Holding(earlier, before, field) != nil:
			edit.Field, edit.By = field, part.At
		}
	}
	return edit
}

// Remark words the edit. Why ends the sentence "the edit of FIELD in OBJECT will not reach the cluster".
func (e IgnoredEdit) Remark(why, help string) repograph.Remark {
	return repograph.Remark{
		Subjects: []repograph.ID{e.Object.ID}, Cause: e.Object.ID.Qualified() + " " + string(e.Field),
		Related: []repograph.Evidence{{Message: "this has it ignored", At: e.By}},
		Mistake: repograph.Mistake{
			At: e.Object.At(e.Field), Help: help,
			Message: fmt.Sprintf("the edit of %s in %s will not reach the cluster%s", e.Field, e.Object.ID.Title(), why),
		},
	}
}
