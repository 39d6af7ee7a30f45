package tree

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/repograph"
)

const maxSymlinks = 40

// Remotes returns content that was downloaded earlier. It never uses the network.
type Remotes interface {
	// Digest identifies the content, and is empty if there is none.
	Digest(repograph.Remote) string
	// Open returns a chart with Chart.yaml at the top, a repository, or a tree of one file.
	// The error says why there is none.
	Open(repograph.Remote) (*Tree, error)
}

// ErrNotFetched is the reason for remote content that was never downloaded.
var ErrNotFetched = errors.New("not downloaded; run gitopsvet fetch")

// ErrFetchFailed is part of the reason for remote content that fetch tried to download, and did not get.
var ErrFetchFailed = errors.New("fetch failed")

// DownloadedFile is the name of the one file in the tree of a download that is no chart or repository.
const DownloadedFile = "downloaded-file.yaml"

// RemoteGap returns the gap for remote content that can't be opened. Title names it for the user.
func RemoteGap(title string, remote repograph.Remote, err error) repograph.Gap {
	return repograph.Gap{
		Kind: repograph.GapRemote, Reason: title + ": " + err.Error(),
		Remote: &remote, FetchFailed: errors.Is(err, ErrFetchFailed),
	}
}

// Op is a kind of question that a render asks of a tree.
type Op uint8

// The questions: a file's content, what kind of thing a path is, a directory's names, remote content.
const (
	OpRead Op = iota
	OpStat
	OpList
	OpRemote
)

// Question is one thing that a render asked.
type Question struct {
	Op     Op
	Path   string
	Remote repograph.Remote
}

// Read is a question with its answer. A render whose reads all hold gives the same output again.
type Read struct {
	Question
	Answer string
}

// View reads a tree for one render and records every question. It follows the symlinks that
// stay inside the tree, and treats the others as absent. It is not safe for concurrent use.
type View struct {
	*recording
	tree    *Tree
	remotes Remotes
	foreign bool
}

// recording is what a view shares with the remote content that it opens.
type recording struct {
	reads map[Question]string
	// replayed joins reads only when they are asked for, which those of most views never are.
	replayed   [][]Read
	unreadable error
}

// NewView starts a recording. Remotes may be nil.
func NewView(t *Tree, remotes Remotes) *View {
	return &View{tree: t, remotes: remotes, recording: &recording{reads: map[Question]string{}}}
}

// Fork starts another recording on the same tree.
func (v *View) Fork() *View { return NewView(v.tree, v.remotes) }

func (v *View) answer(q Question) string {
	if q.Op == OpRemote {
		if v.remotes == nil {
			return ""
		}
		return v.remotes.Digest(q.Remote)
	}
	if q.Op == OpList {
		return Digest([]byte(strings.Join(v.tree.List(q.Path), "/")))
	}
	file, isFile := v.tree.File(q.Path)
	switch {
	case isFile && q.Op == OpRead:
		return file.ID + file.Source
	case file.Symlink:
		return "link"
	case file.Submodule:
		return "submodule"
	case isFile:
		return "file"
	case v.tree.IsDir(q.Path):
		return "dir"
	}
	return ""
}

func (v *View) ask(q Question) string {
	if v.foreign && q.Op != OpRemote {
		return v.answer(q) // its digest already stands for all of it
	}
	answer, asked := v.reads[q]
	if !asked {
		answer = v.answer(q)
		v.reads[q] = answer
	}
	return answer
}

// resolve follows symlinks, and gives the real path and what it is.
func (v *View) resolve(name string) (resolved, kind string) {
	for range maxSymlinks {
		kind = v.ask(Question{Op: OpStat, Path: name})
		if kind == "file" || kind == "dir" {
			return name, kind
		}
		link := name
		for !v.tree.Exists(link) && link != "/" {
			link = path.Dir(link)
		}
		if v.tree.IsDir(link) || link == "/" {
			return name, ""
		}
		if v.ask(Question{Op: OpStat, Path: link}) == "file" {
			return name, ""
		}
		target, err := v.read(link)
		next, inside := Join(path.Dir(link), string(target)+name[len(link):])
		if err != nil || !inside || path.IsAbs(string(target)) {
			return name, ""
		}
		name = next
	}
	return name, ""
}

func (v *View) read(name string) ([]byte, error) {
	v.ask(Question{Op: OpRead, Path: name})
	data, err := v.tree.ReadFile(name)
	if bytes.HasPrefix(data, []byte("\x00GITCRYPT")) {
		data, err = nil, fmt.Errorf("%s %w: git-crypt has encrypted it", name, ErrUnreadable)
	}
	if errors.Is(err, ErrUnreadable) {
		v.unreadable = err
	}
	return data, err
}

// ReadFile returns a file's bytes. The caller must not change them.
func (v *View) ReadFile(name string) ([]byte, error) {
	resolved, kind := v.resolve(name)
	if kind != "file" {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return v.read(resolved)
}

// ID returns a value that changes whenever a file's content does.
func (v *View) ID(name string) string {
	resolved, _ := v.resolve(name)
	return v.ask(Question{Op: OpRead, Path: resolved})
}

// IsFile reports whether a file exists.
func (v *View) IsFile(name string) bool {
	_, kind := v.resolve(name)
	return kind == "file"
}

// IsDir reports whether a directory exists.
func (v *View) IsDir(name string) bool {
	_, kind := v.resolve(name)
	return kind == "dir"
}

// IsSymlink reports whether the last part of a path is a symlink. A walk that skips those can't loop.
func (v *View) IsSymlink(name string) bool {
	dir, _ := v.resolve(path.Dir(name))
	return v.ask(Question{Op: OpStat, Path: path.Join(dir, path.Base(name))}) == "link"
}

// List returns the sorted names in a directory. The caller must not change the list.
func (v *View) List(dir string) []string {
	resolved, _ := v.resolve(dir)
	v.ask(Question{Op: OpList, Path: resolved})
	return v.tree.List(resolved)
}

// Source returns the repository's path for a path of this tree, or "" in remote content.
// A path that does not exist is placed beside its nearest neighbour that does.
func (v *View) Source(name string) string {
	if v.foreign {
		return ""
	}
	if file, ok := v.tree.File(name); ok {
		return file.Source
	}
	dir := name
	for !v.tree.IsDir(dir) && dir != "/" {
		dir = path.Dir(dir)
	}
	if files := v.tree.Under(dir); len(files) > 0 {
		if files[0].Source == "" {
			return ""
		}
		if prefix, ok := strings.CutSuffix(files[0].Source, files[0].Path); ok {
			return path.Join(prefix, name)
		}
	}
	return name
}

// Remote opens downloaded content. The error says why there is none.
func (v *View) Remote(remote repograph.Remote) (*View, error) {
	v.ask(Question{Op: OpRemote, Remote: remote})
	if v.remotes == nil {
		return nil, ErrNotFetched
	}
	t, err := v.remotes.Open(remote)
	if err != nil {
		return nil, err
	}
	return &View{tree: t, remotes: v.remotes, recording: v.recording, foreign: true}, nil
}

// Unreadable returns the error of a file that the render needed and could not have, or nil.
func (v *View) Unreadable() error { return v.unreadable }

// Reads returns all that was asked so far.
func (v *View) Reads() []Read {
	asked := v.asked()
	reads := make([]Read, 0, len(asked))
	for question, answer := range asked {
		reads = append(reads, Read{question, answer})
	}
	return reads
}

// Record is the reads of a finished render. It is not safe for concurrent use.
type Record struct {
	Reads []Read
	// heldIn has the last two trees that gave these answers. A tree never changes, so it need not be asked again.
	heldIn [2]uint64
}

// Replay reports whether earlier reads hold in this tree, and if they do, records them as its own.
func (v *View) Replay(record *Record) bool {
	isKnownTree := slices.Contains(record.heldIn[:], v.tree.serial)
	for i := range record.Reads {
		read := &record.Reads[i]
		if (!isKnownTree || read.Op == OpRemote) && v.answer(read.Question) != read.Answer {
			return false
		}
	}
	if !isKnownTree {
		record.heldIn = [2]uint64{v.tree.serial, record.heldIn[0]}
	}
	v.replayed = append(v.replayed, record.Reads)
	return true
}

func (v *View) asked() map[Question]string {
	for _, reads := range v.replayed {
		for _, read := range reads {
			v.reads[read.Question] = read.Answer
		}
	}
	v.replayed = nil
	return v.reads
}

// Files returns the sorted paths, in this tree, of the files that were read.
func (v *View) Files() []string {
	var files []string
	for question := range v.asked() {
		if _, ok := v.tree.File(question.Path); ok && question.Op == OpRead {
			files = append(files, question.Path)
		}
	}
	slices.Sort(files)
	return files
}

// Inputs returns the sorted repository paths of the files that were read.
func (v *View) Inputs() []string {
	inputs := map[string]bool{}
	for question := range v.asked() {
		if file, ok := v.tree.File(question.Path); ok && question.Op == OpRead && file.Source != "" {
			inputs[file.Source] = true
		}
	}
	return slices.Sorted(maps.Keys(inputs))
}

// Downloads returns the remote content that was asked for, sorted.
func (v *View) Downloads() []repograph.Remote {
	var downloads []repograph.Remote
	for question := range v.asked() {
		if question.Op == OpRemote {
			downloads = append(downloads, question.Remote)
		}
	}
	slices.SortFunc(downloads, repograph.Remote.Compare)
	return downloads
}
