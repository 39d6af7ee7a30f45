// Package mention finds the names and paths in scripts, task files, CI files, Markdown and
// comments that point at something that is gone.
//
// A scan lists what one file mentions, and depends only on that file and those that it includes.
// Find then keeps the mentions of what base or history had and head has not. So a wrong guess
// about a script is nearly always harmless: it names something that never existed.
package mention

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const (
	// maxNeedles is the number of lost names past which it is cheaper to scan a file than to search it for each.
	maxNeedles = 200
	// maxPerFile bounds the missing names, and the lost paths, that are looked into in one file.
	maxPerFile = 1000
)

var inclusion = regexp.MustCompile(`(?m)(^|[;&|:-])\s*(source|include|\.) `)

// Input is a change and the files of its two revisions.
type Input struct {
	Change     *repograph.Change
	Base, Head *tree.Tree
	// All looks for what history deleted in every file, not only where the change writes.
	All bool
	// Excluded tells the files to leave alone. It may be nil.
	Excluded func(string) bool
	// Git returns the history up to BaseCommit. It may be nil.
	Git        *git.Repo
	BaseCommit string
	// Cache may be nil.
	Cache *Cache
}

// finder is one search.
type finder struct {
	Input
	files files
	// lostOwners has, by kind and name, the owners that base has and head certainly has not.
	lostOwners map[repograph.ID][]*repograph.Owner
	// lostPaths has, by their last segment, the files and directories that only base has.
	lostPaths map[string][]string
	// lostInOrder has the same paths in one list.
	lostInOrder []string

	// The rest is filled on demand.
	headOwners  map[repograph.GroupKind][]repograph.ID
	headPaths   map[string][]string
	renames     map[string]rename
	added       *addedFiles
	formerPaths map[string]string
	baseCache   Cache
	baseLines   map[string]map[string]bool
	ignores     map[string][]gitignore.Pattern
	makers      map[string][]*scan
	// scripts are the files of head that run.
	scripts []tree.File
}

// Find returns head's mentions of what is gone, in the order of their places.
func Find(in Input) []repograph.Mention {
	in.Cache = cmp.Or(in.Cache, &Cache{})
	in.Cache.mutex.Lock()
	defer in.Cache.mutex.Unlock()
	f := &finder{
		Input: in, files: files{in.Head, in.Cache},
		renames: map[string]rename{}, baseLines: map[string]map[string]bool{}, makers: map[string][]*scan{},
		ignores: map[string][]gitignore.Pattern{},
	}
	f.findLostOwners()
	f.findLostPaths()
	var mentions []repograph.Mention
	var missing []missingName
	for _, name := range f.candidates() {
		s := f.files.scan(name)
		stale, unexplained := f.staleNames(s)
		mentions, missing = append(mentions, stale...), append(missing, unexplained...)
		mentions = append(mentions, slices.Concat(f.stalePaths(s), f.stalePatterns(s), f.strayPaths(s))...)
	}
	mentions = append(mentions, f.namesDeletedEarlier(missing)...)
	return merge(slices.DeleteFunc(mentions, func(m repograph.Mention) bool { return f.excluded(m.At.Path) }))
}

func (f *finder) excluded(name string) bool { return f.Excluded != nil && f.Excluded(name) }

// candidates returns the files that are worth a scan.
func (f *finder) candidates() []string {
	var lost []string
	for id := range f.lostOwners {
		lost = append(lost, id.Name)
	}
	for name := range f.lostPaths {
		lost = append(lost, name)
	}
	var names []string
	if f.All || len(lost) > maxNeedles {
		names = f.filesWhere(func(*cachedFile) bool { return true })
	} else if len(lost) > 0 {
		names = f.filesNaming(lost...)
	}
	// A script's path may be all parameters, or start from a variable of another script.
	searchesScripts := len(f.lostPaths) > 0
	for _, change := range f.Change.Files {
		if file, ok := f.Head.File(change.Path); ok && formatOf(file) != notSearched && !f.excluded(file.Path) {
			names, searchesScripts = append(names, file.Path), searchesScripts || formatOf(file).runs()
		}
	}
	if searchesScripts {
		for _, file := range f.runningFiles() {
			if !f.excluded(file.Path) && f.files.open(file.Path).format.runs() {
				names = append(names, file.Path)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (f *finder) filesWhere(keep func(*cachedFile) bool) []string {
	var names []string
	for _, file := range f.Head.Files() {
		if formatOf(file) != notSearched && !f.excluded(file.Path) {
			if opened := f.files.open(file.Path); opened.searched != "" && keep(opened) {
				names = append(names, file.Path)
			}
		}
	}
	return names
}

// filesNaming returns the files that can mention one of some names. A script may build a name from its
// parts, or get it from a file that it includes.
func (f *finder) filesNaming(names ...string) []string {
	needles := make([][]string, len(names))
	for i, name := range names {
		needles[i] = strings.FieldsFunc(name, func(r rune) bool { return r == '-' || r == ' ' || r > '~' })
	}
	inCode := false
	found := f.filesWhere(func(file *cachedFile) bool {
		matched := slices.ContainsFunc(needles, func(parts []string) bool {
			return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(file.searched, part) })
		})
		inCode = inCode || matched && file.format.runs()
		return matched
	})
	if inCode {
		found = append(found, f.filesWhere(mayInclude)...)
	}
	return found
}

func mayInclude(file *cachedFile) bool {
	return file.format == taskFormat || file.format.runs() && inclusion.MatchString(file.content)
}

// runningFiles returns the files of head that may run, going by their names.
func (f *finder) runningFiles() []tree.File {
	if f.scripts == nil {
		f.scripts = slices.DeleteFunc(slices.Clone(f.Head.Files()), func(file tree.File) bool { return !formatOf(file).runs() })
	}
	return f.scripts
}

// madeByScript reports whether some script that holds a name passes a test.
func (f *finder) madeByScript(name string, makes func(*scan) bool) bool {
	scans, known := f.makers[name]
	if !known {
		for _, file := range f.runningFiles() {
			if strings.Contains(f.files.open(file.Path).searched, name) {
				scans = append(scans, f.files.scan(file.Path))
			}
		}
		f.makers[name] = scans
	}
	return slices.ContainsFunc(scans, makes)
}

// mentionAt starts a mention at a piece of text that is written in one place.
func mentionAt(s *scan, piece text, command position) repograph.Mention {
	ref := func(at position) repograph.Ref {
		file := s.source(at)
		line, column, _, _ := file.place(at)
		return repograph.Ref{Revision: repograph.Head, Path: file.path, Line: line, Column: column}
	}
	m := repograph.Mention{At: ref(piece.at[0]).Narrow(strings.ToValidUTF8(piece.s, ""))}
	if command != 0 {
		if at := ref(command); at.Path != m.At.Path || at.Line > m.At.Line || at.Line < m.At.Line && !continues(s, command, piece.at[0]) {
			m.Command = at
		}
	}
	return m
}

// continues reports whether only escaped line ends lie between two places in one file.
func continues(s *scan, from, to position) bool {
	file := s.source(from)
	between := file.content[from-file.start : to-file.start]
	return strings.Count(between, "\n") == strings.Count(between, "\\\n")
}

// isAdded reports whether the change writes the line that holds a position.
func (f *finder) isAdded(s *scan, at position) bool {
	file := s.source(at)
	if !f.Change.Touches(file.path) {
		return false
	}
	lines, known := f.baseLines[file.path]
	if !known {
		lines = map[string]bool{}
		data, _ := f.Base.ReadFile(f.formerPath(file.path)) // a new file has no lines at base
		for line := range strings.Lines(normalize(data)) {
			lines[strings.TrimSpace(line)] = true
		}
		f.baseLines[file.path] = lines
	}
	_, _, before, after := file.place(at)
	return !lines[strings.TrimSpace(before+after)]
}

// merge sorts mentions and keeps the gravest of those that say the same. An edit stands only if all
// the mentions at its place ask for it.
func merge(mentions []repograph.Mention) []repograph.Mention {
	subject := func(m repograph.Mention) string {
		if len(m.Objects) > 0 {
			return m.Objects[0].String()
		}
		return m.Path
	}
	rank := map[bool]int{false: 1}
	slices.SortStableFunc(mentions, func(a, b repograph.Mention) int {
		return cmp.Or(cmp.Compare(a.At.Path, b.At.Path), cmp.Compare(a.At.Line, b.At.Line), cmp.Compare(a.At.Column, b.At.Column),
			cmp.Compare(subject(a), subject(b)), cmp.Compare(rank[a.Breaks], rank[b.Breaks]))
	})
	edits := map[repograph.Ref]string{}
	for _, m := range mentions {
		if edit, seen := edits[m.At]; seen && edit != m.Replacement {
			m.Replacement = ""
		}
		edits[m.At] = m.Replacement
	}
	for i := range mentions {
		mentions[i].Replacement = edits[mentions[i].At]
	}
	return slices.CompactFunc(mentions, func(a, b repograph.Mention) bool { return a.At == b.At && subject(a) == subject(b) })
}
