package controller

import (
	"fmt"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Adviser is a Controller that knows which edits can make a dangerous change safe. It only proposes:
// the planner writes each edit, renders it, and checks every step.
type Adviser interface {
	// Advise returns advice for each problem that its owners have in a change.
	Advise(*repograph.Change) []Advice
	// AddPatch returns the edit of an owner's manifest that applies a kustomize patch to its objects, if there is one.
	AddPatch(owner *repograph.Owner, patch manifest.Fields) (manifest.FieldEdit, bool)
	// Spellings returns other values that the template of an object can have, and still give it this text.
	Spellings(object *repograph.Object, text string) []string
	// Applied returns what shows that an object's owner has taken it over.
	Applied(*repograph.Object) Sign
}

// Problem is a kind of harm that steps can avoid.
type Problem int

// The problems.
const (
	// DeletesOnTheWay is an owner that deletes objects which head still has.
	DeletesOnTheWay Problem = iota
	// RefusesToAdopt is a new owner that does not take an object over.
	RefusesToAdopt
	// GoesOnRunning is an owner that leaves git, stays in the cluster, and fights with its successor.
	GoesOnRunning
	// Reinstalls is a chart that is installed anew.
	Reinstalls
	// Hangs is a deletion that does not end.
	Hangs
	// Stalls is a root that can't apply its own new spec.
	Stalls
	// ComesTooEarly is an object that is applied before its CRD or Namespace.
	ComesTooEarly
)

// Advice is the ways around one problem of one owner.
type Advice struct {
	Problem Problem
	Owner   repograph.ID
	// Objects are those that a finding about the problem names.
	Objects []repograph.ID
	// Options are tried in order: the fewest steps first, and of those the smallest edit.
	Options []Precaution
}

// Precaution is what to do before, during and after a change. That makes up to three steps: base with
// some edits, head with some edits, and head as the user wrote it.
type Precaution struct {
	// Before holds the edits to base, which are merged first.
	Before []Edit
	// Along holds edits to base that are not worth a step of their own. They are made only if there is such a step.
	Along []Edit
	// During holds the edits to head that the last step takes out again, and Kept those that stay.
	During, Kept []Edit
	// OldFiles are files of base that stay until the last step. A value names the file of head whose
	// content one gets, and is empty if it keeps its own.
	OldFiles map[string]string
	// Prepared shows that the edits to base are live. Moved shows that the step with the change is.
	Prepared, Moved []Sign
	// Why says in a few sentences what would go wrong, and how this avoids it.
	Why string
	// The titles are those of the commits. Each may be empty.
	PrepareTitle, MoveTitle, FinishTitle string
}

// Steps returns how many steps the precaution takes.
func (p Precaution) Steps() int {
	return 1 + min(len(p.Before), 1) + min(len(p.During)+len(p.OldFiles), 1)
}

// Held returns the precaution with its edits to base also made in the step with the change.
func (p Precaution) Held() Precaution {
	p.During = append(p.During[:len(p.During):len(p.During)], p.Before...)
	return p
}

// Edit is a change to a rendered object. The planner finds out in which file to make it.
type Edit struct {
	Object repograph.ID
	manifest.FieldEdit
}

// Set returns the edit that gives a field a string or a boolean.
func Set(object repograph.ID, field repograph.Path, value any) Edit {
	return Edit{object, manifest.FieldEdit{Field: field, Value: value}}
}

// Append returns the edit that adds a string to a list.
func Append(object repograph.ID, field repograph.Path, item string) Edit {
	return Edit{object, manifest.FieldEdit{Operation: manifest.Append, Field: field, Value: item}}
}

// Drop returns the edit that takes a string out of a list.
func Drop(object repograph.ID, field repograph.Path, item string) Edit {
	return Edit{object, manifest.FieldEdit{Operation: manifest.Drop, Field: field, Value: item}}
}

// Omit returns the edit that leaves an object out.
func Omit(object repograph.ID) Edit {
	return Edit{object, manifest.FieldEdit{Operation: manifest.Omit}}
}

// String says what the edit does, as in "spec.prune: false on Kustomization flux-system/db".
func (e Edit) String() string {
	switch e.Operation {
	case manifest.Omit:
		return "no " + e.Object.Title()
	case manifest.Drop:
		return fmt.Sprintf("no %v in %s of %s", e.Value, e.Field, e.Object.Title())
	case manifest.Append, manifest.AddOptions:
		return fmt.Sprintf("%v in %s of %s", e.Value, e.Field, e.Object.Title())
	}
	return fmt.Sprintf("%s: %v on %s", e.Field, e.Value, e.Object.Title())
}

// Sign is something that a person can read from the cluster.
type Sign struct {
	Object repograph.ID
	// Path is in kubectl's JSONPath, without the braces. With no path, the sign is that the object is gone.
	Path string
	// Expect is what kubectl prints for the path. It is empty if the path must find nothing.
	Expect string
}

// Gone returns the sign that an object no longer exists.
func Gone(object repograph.ID) Sign { return Sign{Object: object} }

// Has returns the sign that a field has a value, which is nil for one that is absent.
func Has(object repograph.ID, field repograph.Path, value any) Sign {
	sign := Sign{Object: object}
	for _, step := range field.Steps() {
		if step.IsItem {
			sign.Path += "[" + step.Key + "]"
		} else {
			sign.Path += "." + strings.ReplaceAll(step.Key, ".", `\.`)
		}
	}
	if value != nil {
		sign.Expect = fmt.Sprint(value)
	}
	return sign
}

// Sign returns what shows that the edit is live on an object that had this manifest before it.
func (e Edit) Sign(before *repograph.Manifest) Sign {
	switch e.Operation {
	case manifest.Omit:
		return Gone(e.Object)
	case manifest.Append, manifest.Drop:
		sign := Has(e.Object, e.Field, nil)
		sign.Path += fmt.Sprintf("[?(@==%q)]", e.Value)
		if e.Operation == manifest.Append {
			sign.Expect = fmt.Sprint(e.Value)
		}
		return sign
	}
	return Has(e.Object, e.Field, e.Result(manifest.FieldsOf(before)))
}

// NewSpec returns the sign that an owner has its head spec, from the first of some fields that the change alters.
func NewSpec(before, after *repograph.Owner, fields ...repograph.Path) []Sign {
	was, is := manifest.FieldsOf(before.Object.Manifest), manifest.FieldsOf(after.Object.Manifest)
	for _, field := range fields {
		if value := field.ValueIn(is); fmt.Sprint(value) != fmt.Sprint(field.ValueIn(was)) {
			return []Sign{Has(after.ID, field, value)}
		}
	}
	return nil
}

// Named returns an object's kind and name, for the title of a commit.
func Named(id repograph.ID) string {
	id.Namespace = ""
	return id.Title()
}
