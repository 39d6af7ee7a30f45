package git

import (
	"fmt"
	"strings"
)

// Revised is a version of a file that a commit replaced or deleted.
type Revised struct {
	Commit, Subject string
	Path, Blob      string
	Deleted         bool
}

// Revisions returns the versions that a commit and its first parents replaced or deleted, the newest first.
// It goes back depth commits at most, and stops at since unless that is empty. It compares trees
// alone, so it needs no blob.
func (r *Repo) Revisions(commit, since string, depth int) ([]Revised, error) {
	args := []string{
		"log", "-z", "--first-parent", "--raw", "--no-abbrev", "--no-renames", "--no-relative", "--no-color",
		"--diff-filter=DM", "--encoding=UTF-8", "--format=%H %s",
		// --max-count would count only the commits that are printed. A shorter history lacks the bound.
		"--ignore-missing", "--end-of-options", commit, fmt.Sprintf("^%s~%d", commit, depth),
	}
	if since != "" {
		args = append(args, "^"+since)
	}
	records, err := r.git.records(append(args, "--")...)
	var versions []Revised
	var id, subject string
	for i := 0; i < len(records); i++ {
		record := strings.TrimPrefix(records[i], "\n")
		if !strings.HasPrefix(record, ":") {
			id, subject, _ = strings.Cut(record, " ")
		} else if fields := strings.Fields(record); len(fields) == 5 && i+1 < len(records) { // :MODE MODE OLD NEW STATUS
			i++
			versions = append(versions, Revised{id, subject, records[i], fields[2], fields[4] == "D"})
		}
	}
	return versions, err
}

// Blob returns a file's content by its ID. It fails if the clone lacks it.
func (r *Repo) Blob(id string) ([]byte, error) {
	_, content, err := r.objects.read(id)
	return content, err
}
