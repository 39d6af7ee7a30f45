package git

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// Tree gives the files of a revision. Their IDs are git's, and their content is read on demand.
func (r *Repo) Tree(rev string) (*tree.Tree, error) {
	files, err := listTree(r.git, rev)
	if err != nil {
		return nil, err
	}
	return tree.New(files, r.objects.readFile), r.markAbsent("--no-walk", "--end-of-options", rev)
}

func listTree(git runner, rev string) ([]tree.File, error) {
	records, err := git.records("ls-tree", "-r", "-z", "--full-tree", "--end-of-options", rev)
	files := make([]tree.File, len(records))
	for i, record := range records {
		about, name, _ := strings.Cut(record, "\t") // MODE TYPE ID
		files[i] = entry(name, about[:6], about[strings.LastIndexByte(about, ' ')+1:])
	}
	return files, err
}

func entry(name, mode, id string) tree.File {
	return tree.File{Path: name, Source: name, ID: id, Executable: mode == "100755", Symlink: mode == "120000", Submodule: mode == "160000"}
}

// markAbsent notes the blobs that a partial clone lacks, since git dies on each that it may not fetch.
func (r *Repo) markAbsent(selection ...string) error {
	if !r.Partial() {
		return nil
	}
	out, err := r.git.output(append([]string{"rev-list", "--objects", "--missing=print", "--quiet"}, selection...)...)
	for line := range strings.FieldsSeq(string(out)) {
		if id, ok := strings.CutPrefix(line, "?"); ok {
			r.objects.blobs.LoadOrStore(id, blob{err: errAbsent})
		}
	}
	return err
}

// Merge gives the files that merging two commits would make. It fails on a conflict, and with
// git before 2.38.
func (r *Repo) Merge(base, head string) (*tree.Tree, error) {
	// New objects go to a directory of their own, which borrows the repository's.
	scratch, err := os.MkdirTemp("", "gitopsvet-merge-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if err := os.Mkdir(filepath.Join(scratch, "info"), 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(scratch, "info", "alternates"), []byte(r.objectDir+"\n"), 0o600); err != nil {
		return nil, err
	}
	git := r.git.with("GIT_OBJECT_DIRECTORY=" + scratch)
	out, err := git.output("merge-tree", "--write-tree", "--no-messages", base, head)
	if err != nil {
		return nil, fmt.Errorf("merging %s and %s: %w", base, head, err)
	}
	files, err := listTree(git, strings.TrimSpace(string(out)))
	if err != nil {
		return nil, err
	}
	merged := newObjectStore(git)
	defer merged.close()
	for _, file := range files {
		if _, err := os.Stat(filepath.Join(scratch, file.ID[:2], file.ID[2:])); err == nil {
			_, content, err := merged.read(file.ID)
			r.objects.blobs.Store(file.ID, blob{content, err})
		}
	}
	return tree.New(files, r.objects.readFile), r.markAbsent("--no-walk", base, head)
}
