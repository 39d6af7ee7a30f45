package repograph

// Mention is a name or path in a script, task file, CI file, Markdown file or comment
// that points at something that head does not have.
type Mention struct {
	// At is where it is written, with Text as it is spelt there.
	At Ref
}
