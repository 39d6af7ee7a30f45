package repograph

import (
	"fmt"
	"iter"
)

// Mention is a name or path in a script, task file, CI file, Markdown file or comment
// that points at something that head does not have.
type Mention struct {
	// At is where it is written, with Text as it is spelt there.
	At Ref
	// Objects is the lost object, once for each cluster that had it. For a lost path, Path is set instead.
	Objects []ID
	Path    string
	// Pattern is set for a path with a parameter or a glob, and has a star for each. Path is then one that it matched at base.
	Pattern string
	// IsStray is set if the mention no longer leads to Path because it now starts elsewhere, as when its file moves.
	IsStray bool
	// Breaks is set when a command that runs needs the object or reads the path.
	Breaks bool
	// Command is where that command is written, if it is on another line.
	Command Ref
	// Was is where base declares the object. DeletedBy is set for what was gone before base.
	Was       Ref
	DeletedBy Commit
	// Successor is the object or path that seems to take its place.
	Successor string
	// Replacement is what At.Text must become. It is empty unless that is certain.
	Replacement string
}

// Commit names a commit of the repository.
type Commit struct{ ID, Subject string }

// String returns the short ID and the subject.
func (c Commit) String() string { return fmt.Sprintf("%.10s (%q)", c.ID, c.Subject) }

// Earlier reports whether what it names was gone before the change.
func (m Mention) Earlier() bool { return m.DeletedBy.ID != "" }

// MentionsByLine yields the mentions of each line that pass a test, with one that breaks first if there is one.
// The key names the line by its file and what it mentions, so it outlasts edits to other lines.
func (c *Change) MentionsByLine(keep func(Mention) bool) iter.Seq2[string, []Mention] {
	var lines [][]Mention
	for _, m := range c.Mentions {
		last := len(lines) - 1
		switch {
		case !keep(m):
		case last < 0 || lines[last][0].At.Path != m.At.Path || lines[last][0].At.Line != m.At.Line:
			lines = append(lines, []Mention{m})
		case m.Breaks && !lines[last][0].Breaks:
			lines[last] = append([]Mention{m}, lines[last]...)
		default:
			lines[last] = append(lines[last], m)
		}
	}
	return func(yield func(string, []Mention) bool) {
		seen := map[string]int{}
		for _, line := range lines {
			key := line[0].At.Path + " " + line[0].Path
			if len(line[0].Objects) > 0 {
				key += line[0].Objects[0].String()
			}
			if seen[key]++; !yield(fmt.Sprint(key, " ", seen[key]), line) {
				return
			}
		}
	}
}
