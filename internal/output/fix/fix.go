// Package fix makes the edits that findings offer, and leaves every other byte as it is.
package fix

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gitopsvet/gitopsvet/internal/check"
)

// Set collects edits to the files of one revision.
type Set struct {
	read  func(path string) ([]byte, error)
	files map[string]File
}

// File is a file before and after its edits.
type File struct {
	Path          string
	Before, After []byte
	// OldMode and NewMode are git's. They matter only if they differ, and one is empty where the file does not exist.
	OldMode, NewMode string

	edits []check.PlacedEdit
}

// NewSet starts an empty set.
func NewSet(read func(path string) ([]byte, error)) *Set {
	return &Set{read: read, files: map[string]File{}}
}

// Add takes all the edits of one remedy or, with an error, none of them.
func (s *Set) Add(edits []check.PlacedEdit) error {
	changed := map[string]File{}
	for _, edit := range edits {
		path := edit.At.Path
		file, known := changed[path]
		if !known {
			file, known = s.files[path]
		}
		if !known {
			content, err := s.read(path)
			if err != nil {
				return err
			}
			file = File{Path: path, Before: content}
		}
		if err := file.add(edit); err != nil {
			return fmt.Errorf("%s:%d: %w", path, edit.At.Line, err)
		}
		changed[path] = file
	}
	maps.Copy(s.files, changed)
	return nil
}

// Files returns the files that the edits change, sorted by path.
func (s *Set) Files() []File {
	files := slices.SortedFunc(maps.Values(s.files), func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return slices.DeleteFunc(files, func(f File) bool { return bytes.Equal(f.Before, f.After) })
}

func (f *File) add(edit check.PlacedEdit) error {
	edit.At = check.Span{Line: edit.At.Line, Column: edit.At.Column}
	if slices.Contains(f.edits, edit) {
		return nil
	}
	if slices.ContainsFunc(f.edits, func(other check.PlacedEdit) bool { return collide(edit, other) }) {
		return errCollision
	}
	// An edit changes only what lies after its place, so the last goes first and every place stays true.
	f.edits = append(slices.Clone(f.edits), edit)
	slices.SortStableFunc(f.edits, func(a, b check.PlacedEdit) int {
		return cmp.Or(cmp.Compare(b.At.Line, a.At.Line), cmp.Compare(b.At.Column, a.At.Column))
	})
	content := source(f.Before)
	for _, edit := range f.edits {
		var err error
		if edit.Annotation.Key == "" {
			content, err = replace(content, edit)
		} else {
			content, err = annotate(content, edit.At, edit.Annotation)
		}
		if err != nil {
			return err
		}
	}
	f.After = []byte(content)
	return nil
}

func collide(a, b check.PlacedEdit) bool {
	if a.Annotation.Key != "" || b.Annotation.Key != "" {
		return a.At == b.At && a.Annotation.Key == b.Annotation.Key && a.Annotation.Key != syncOptions
	}
	end := func(e check.PlacedEdit) int { return e.At.Column + utf8.RuneCountInString(e.OldText) }
	return a.At.Line == b.At.Line && a.At.Column < end(b) && b.At.Column < end(a)
}

func replace(content source, edit check.PlacedEdit) (source, error) {
	start := content.offset(edit.At.Line, edit.At.Column)
	if !strings.HasPrefix(string(content[start:]), edit.OldText) {
		return "", errMoved
	}
	return content.splice(start, start+len(edit.OldText), edit.NewText), nil
}
