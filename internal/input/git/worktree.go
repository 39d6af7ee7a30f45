package git

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// The tags of `git ls-files -t`.
const (
	tagUntracked = '?'
	tagChanged   = 'C'
	tagUnmerged  = 'M'
)

// listIndex returns the index's entries, and the paths of those with each tag that means "look on disk".
func (r *Repo) listIndex(options ...string) (map[string]tree.File, map[byte][]string, error) {
	records, err := r.git.records(append([]string{"ls-files", "-z", "-t", "--stage"}, options...)...)
	if err != nil {
		return nil, nil, err
	}
	files, tagged := make(map[string]tree.File, len(records)), map[byte][]string{}
	for _, record := range records {
		tag, name := record[0], record[2:]
		if tag != tagUntracked {
			var about string // MODE ID STAGE
			about, name, _ = strings.Cut(name, "\t")
			files[name] = entry(name, about[:6], about[7:len(about)-2])
		}
		if tag == tagUntracked || tag == tagChanged || tag == tagUnmerged {
			tagged[tag] = append(tagged[tag], name)
		}
	}
	return files, tagged, r.markAbsent("--indexed-objects")
}

// Index returns the files that a commit would record.
func (r *Repo) Index() (*tree.Tree, error) {
	files, tagged, err := r.listIndex()
	if err != nil {
		return nil, err
	}
	if unmerged := tagged[tagUnmerged]; len(unmerged) > 0 {
		return nil, fmt.Errorf("%q has a merge conflict: resolve it and run git add", unmerged[0])
	}
	// `git add -N` leaves an empty entry, which a commit omits.
	list, empty := slices.Collect(maps.Values(files)), blobID(nil, r.sha256)
	if slices.ContainsFunc(list, func(f tree.File) bool { return f.ID == empty }) {
		intended, err := r.git.records("diff-files", "-z", "--name-only", "--diff-filter=A", "--ignore-submodules")
		if err != nil {
			return nil, err
		}
		list = slices.DeleteFunc(list, func(f tree.File) bool { return f.ID == empty && slices.Contains(intended, f.Path) })
	}
	return tree.New(list, r.objects.readFile), nil
}

// WorkTree returns the tracked files as they are on disk and, if asked, the untracked ones that git
// does not ignore. What a sparse checkout leaves out comes from the index.
func (r *Repo) WorkTree(untracked bool) (*tree.Tree, error) {
	options := []string{"--modified"}
	if untracked {
		options = append(options, "--others", "--exclude-standard")
	}
	files, tagged, err := r.listIndex(options...)
	if err != nil {
		return nil, err
	}
	// An untracked repository is listed as a directory, which scan leaves out.
	names := slices.Concat(tagged[tagChanged], tagged[tagUnmerged], tagged[tagUntracked])
	names = slices.DeleteFunc(names, func(name string) bool { return files[name].Submodule })
	folder := disk{r.Top, r.sha256}
	onDisk, err := folder.scan(names)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		delete(files, name)
	}
	for _, file := range onDisk {
		if file.Symlink { // git still finds the files of a directory that a link has replaced
			maps.DeleteFunc(files, func(name string, _ tree.File) bool { return tree.Within(name, file.Path) })
		}
	}
	return tree.New(slices.AppendSeq(onDisk, maps.Values(files)), func(file tree.File) ([]byte, error) {
		if _, indexed := files[file.Source]; indexed {
			return r.objects.readFile(file)
		}
		return folder.readFile(file)
	}), nil
}
