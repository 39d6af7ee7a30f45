package git

import (
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// Tree returns the files of a revision. Their IDs are git's, and their content is read on demand.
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
			r.objects.blobs.LoadOrStore(id, blob{err: errFiltered})
		}
	}
	return err
}
