package repograph

import "strings"

// Ref points at a field of an object or at a place in a file. The driver turns it into a file
// and line, so only findings pay for provenance.
type Ref struct {
	Revision Revision
	// Object and Field name a place in an object. Where the field is not written, the nearest one above it serves.
	Object *Object
	Field  Path
	// Path, when set, wins over Object. Line and Column count from 1, in code points; 0 is unknown.
	Path         string
	Line, Column int
	// Text narrows the place to the first occurrence of this text at or after it.
	Text string
}

// InRepository returns the path by which the model knows a file of another repository, such as
// git.example.com/acme/tenant:/apps/db.yaml. A Ref, an Origin, a Failure and an owner's Inputs may hold one.
func InRepository(repository, path string) string { return repository + ":/" + path }

// SplitRepository undoes InRepository. The repository is empty for a file of the one under check.
func SplitRepository(file string) (repository, path string) {
	if repository, path, found := strings.Cut(file, ":/"); found {
		return repository, path
	}
	return "", file
}

// Narrow returns the same place, narrowed to a piece of text.
func (r Ref) Narrow(text string) Ref {
	r.Text = text
	return r
}

// IsZero reports whether the reference points at nothing.
func (r Ref) IsZero() bool { return r.Object == nil && r.Path == "" }

// Evidence is one sentence and the place that shows it.
type Evidence struct {
	Message string
	At      Ref
}

// Mistake is a setting that does not do what its author meant.
type Mistake struct {
	At            Ref
	Message, Help string
}
