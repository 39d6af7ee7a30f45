package repograph

// Mention is a name or path in a script, task file, CI file, Markdown file or comment
// that points at something that head does not have.
type Mention struct {
	// At is where it is written, with Text as it is spelt there.
	At Ref
	// Objects is the lost object, once for each cluster that had it. For a lost path, Path is set instead.
	Objects []ID
	Path    string
	// Breaks is set when a command that runs needs the object or reads the path.
	Breaks bool
	// Command is where that command is written, if it is on another line.
	Command Ref
	// Was is where base has it. If it was gone before base, DeletedBy is set instead.
	Was       Ref
	DeletedBy Commit
	// Successor is the object or path that seems to take its place.
	Successor string
	// Replacement is what At.Text must become. It is empty unless that is certain.
	Replacement string
}

// Commit names a commit of the repository.
type Commit struct{ ID, Subject string }

// Earlier reports whether what it names was gone before the change.
func (m Mention) Earlier() bool { return m.DeletedBy.ID != "" }
