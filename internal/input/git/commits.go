package git

import (
	"slices"
	"strings"
)

// Commit is one step of a history.
type Commit struct {
	ID string
	// Parent is the first parent, or empty for a first commit. A shallow clone may lack it.
	Parent           string
	Subject, Message string
}

// Resolve returns the ID of the commit that a revision names, if the clone has it.
func (r *Repo) Resolve(rev string) (id string, ok bool) {
	if strings.HasPrefix(rev, ":/") { // all that follows is a pattern
		rev, _, _ = r.objects.read(rev)
	}
	id, _, err := r.objects.read(rev + "^{commit}")
	return id, err == nil
}

// Parents returns the parents that a commit records, even those that a shallow clone hides.
func (r *Repo) Parents(commit string) []string {
	_, content, _ := r.objects.read(commit)
	header, _, _ := strings.Cut(string(content), "\n\n")
	var parents []string
	for line := range strings.SplitSeq(header, "\n") {
		if id, ok := strings.CutPrefix(line, "parent "); ok {
			parents = append(parents, id)
		}
	}
	return parents
}

// MergeBase returns the best common ancestor of a commit and the merge of some others. It is
// empty if the clone has none.
func (r *Repo) MergeBase(commit string, others ...string) string {
	if slices.Contains(others, commit) {
		return commit
	}
	if _, ok := r.Resolve(commit); ok && slices.Contains(r.Parents(others[0]), commit) {
		return commit
	}
	out, _ := r.git.output(append([]string{"merge-base", "--end-of-options", commit}, others...)...)
	return strings.TrimSpace(string(out))
}

// IsAncestor reports whether a commit is in the history of another, or is that commit.
func (r *Repo) IsAncestor(commit, descendant string) bool {
	return commit != "" && r.MergeBase(commit, descendant) == commit
}

// FirstParents returns the first-parent commits of a range such as A..B, the oldest first.
func (r *Repo) FirstParents(revRange string) ([]Commit, error) {
	commits, err := r.log(revRange, "--first-parent")
	if len(commits) > 0 && commits[0].Parent == "" {
		if hidden := r.Parents(commits[0].ID); len(hidden) > 0 {
			commits[0].Parent = hidden[0]
		}
	}
	return commits, err
}

// Messages returns the messages of all the commits that head has and base has not, the oldest first.
// An empty base has none.
func (r *Repo) Messages(base, head string) ([]string, error) {
	if base == head {
		return nil, nil
	}
	commits, err := r.log(strings.TrimPrefix(base+".."+head, ".."))
	messages := make([]string, len(commits))
	for i, commit := range commits {
		messages[i] = commit.Message
	}
	return messages, err
}

func (r *Repo) log(revRange string, options ...string) ([]Commit, error) {
	args := append([]string{"log", "-z", "--reverse", "--encoding=UTF-8", "--format=%H %P%n%s%n%B"}, options...)
	records, err := r.git.records(append(args, "--end-of-options", revRange, "--")...)
	commits := make([]Commit, len(records))
	for i, record := range records {
		ids, text, _ := strings.Cut(record, "\n")
		id, parents, _ := strings.Cut(ids, " ")
		parent, _, _ := strings.Cut(parents, " ")
		subject, message, _ := strings.Cut(text, "\n")
		commits[i] = Commit{ID: id, Parent: parent, Subject: subject, Message: message}
	}
	return commits, err
}
