package git

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// NewBranch is a branch to create, with one new commit.
type NewBranch struct {
	Name, Message string
	Files         *tree.Tree
	// OnDisk reports whether the content of a file comes from the working tree, where git may have converted it.
	OnDisk func(path string) bool
}

// Branches returns the sorted names of the local branches.
func (r *Repo) Branches() []string {
	var names []string
	for _, ref := range slices.Sorted(maps.Keys(r.refs)) {
		if name, isLocal := strings.CutPrefix(ref, "refs/heads/"); isLocal {
			names = append(names, name)
		}
	}
	return names
}

// IsBranchName reports whether git takes a name for a branch.
func (r *Repo) IsBranchName(name string) bool {
	_, err := r.git.output("check-ref-format", "refs/heads/"+name)
	return err == nil && !strings.HasPrefix(name, "-")
}

// CreateBranches creates branches that build on each other, the first on a parent commit, and returns their commits.
// It creates all or none, moves no branch that exists, and touches neither the index nor the working tree.
func (r *Repo) CreateBranches(parent string, branches []NewBranch) ([]string, error) {
	scratch, err := os.MkdirTemp("", "gitopsvet-index-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if err := r.refuseFiltered(branches); err != nil {
		return nil, err
	}
	git := r.git.with(r.missingIdentity()...)
	var commits []string
	var transaction strings.Builder
	for i, branch := range branches {
		treeID, err := r.writeTree(branch, filepath.Join(scratch, fmt.Sprint(i)))
		if err != nil {
			return nil, err
		}
		args := []string{"-c", "i18n.commitEncoding=UTF-8", "commit-tree", "--no-gpg-sign", treeID}
		if parent != "" {
			args = append(args, "-p", parent)
		}
		out, err := git.pipe(strings.NewReader(branch.Message), args...)
		if err != nil {
			return nil, err
		}
		parent = strings.TrimSpace(string(out))
		commits = append(commits, parent)
		fmt.Fprintf(&transaction, "create refs/heads/%s\x00%s\x00", branch.Name, parent)
	}
	_, err = git.pipe(strings.NewReader(transaction.String()), "update-ref", "-m", "gitopsvet split", "-z", "--stdin")
	return commits, err
}

// missingIdentity returns the variables that name the program as the author, if git does not know the user.
func (r *Repo) missingIdentity() []string {
	var env []string
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		if _, err := r.git.output("var", role+"IDENT"); err != nil {
			env = append(env, role+"NAME=gitopsvet", role+"EMAIL=gitopsvet@localhost")
		}
	}
	return env
}

// refuseFiltered refuses a file of the working tree that a filter would clean. No filter runs here, so
// the commit would hold the plain text of what the filter encrypts.
func (r *Repo) refuseFiltered(branches []NewBranch) error {
	var paths strings.Builder
	for _, branch := range branches {
		for _, file := range branch.Files.Files() {
			if branch.OnDisk(file.Path) {
				paths.WriteString(file.Path + "\x00")
			}
		}
	}
	if paths.Len() == 0 {
		return nil
	}
	out, err := r.git.pipe(strings.NewReader(paths.String()), "check-attr", "-z", "--stdin", "filter")
	for answer := range slices.Chunk(strings.Split(string(out), "\x00"), 3) { // PATH, filter, VALUE
		if len(answer) == 3 && answer[2] != "unspecified" && answer[2] != "unset" {
			return fmt.Errorf("%s goes through the git filter %s, which gitopsvet never runs: `git add` the change, and pass --staged",
				answer[0], answer[2])
		}
	}
	return err
}

// writeTree writes the files of a branch by way of an index of its own, and returns the tree's ID.
func (r *Repo) writeTree(branch NewBranch, index string) (string, error) {
	var entries strings.Builder
	for _, file := range branch.Files.Files() {
		id, err := r.writeBlob(branch, file)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&entries, "%s %s\t%s\x00", file.Mode(), id, file.Path)
	}
	git := r.git.with("GIT_INDEX_FILE=" + index)
	plainIndex := []string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.ignoreCase=false"}
	if _, err := git.pipe(strings.NewReader(entries.String()), append(plainIndex, "update-index", "-z", "--index-info")...); err != nil {
		return "", err
	}
	out, err := git.output(append(plainIndex, "write-tree", "--missing-ok")...) // a partial clone lacks some blobs
	return strings.TrimSpace(string(out)), err
}

// writeBlob returns the ID of a file's blob, which it writes if the content comes from the disk or from an edit.
func (r *Repo) writeBlob(branch NewBranch, file tree.File) (string, error) {
	isOnDisk := branch.OnDisk(file.Path)
	if hasGitID := len(file.ID) == len(blobID(nil, r.sha256)); hasGitID && !isOnDisk || file.Submodule {
		return file.ID, nil
	}
	content, err := branch.Files.ReadFile(file.Path)
	if err != nil {
		return "", err
	}
	conversion := "--no-filters"
	if isOnDisk && !file.Symlink {
		conversion = "--path=" + file.Path // for its line ends, as git add would store them
	}
	out, err := r.git.pipe(bytes.NewReader(content), "hash-object", "-w", "--stdin", conversion)
	return strings.TrimSpace(string(out)), err
}

// Unstaged returns the paths in the working tree that differ from the index, and those that it does not have.
func (r *Repo) Unstaged() (changed, untracked []string, err error) {
	_, tagged, err := r.listIndex("--modified", "--others", "--exclude-standard")
	return slices.Concat(tagged[tagChanged], tagged[tagUnmerged]), tagged[tagUntracked], err
}
