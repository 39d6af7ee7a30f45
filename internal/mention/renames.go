package mention

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// Manifests share so much boilerplate that git's threshold for a rename, a half, is only a hint here.
const (
	likelyShare  = 0.5
	certainShare = 0.85
	// maxComparisons bounds the added files of its name, and of its directory, that one lost file is compared with.
	maxComparisons = 50
)

// plainWord matches what needs no quoting in a script, in YAML or in a link.
var plainWord = regexp.MustCompile(`^[\pL\pN_./+@-]+$`)

// rename is where a lost path went, if anywhere.
type rename struct {
	to      string
	certain bool
}

func (f *finder) renameOf(name string) rename {
	found, known := f.renames[name]
	if !known {
		if _, isFile := f.Base.File(name); isFile {
			found = f.fileRename(name)
		} else if f.Base.IsDir(name) {
			found = f.dirRename(name)
		} else {
			found = f.earlierRename(name)
		}
		f.renames[name] = found
	}
	return found
}

// fileRename finds the added file with the same content, or the most similar one with the same name or directory.
func (f *finder) fileRename(name string) rename {
	old, _ := f.Base.File(name)
	var best rename
	bestScore := 0.0
	for _, added := range f.addedLike(old) {
		share := 1.0
		if added.ID != old.ID {
			share = f.sharedLines(name, added.Path)
		}
		// Of two equal copies, the one that keeps more of its path's end wins.
		switch score := share + float64(commonEnd(name, added.Path))/1000; {
		case share < likelyShare:
		case score > bestScore:
			best, bestScore = rename{added.Path, share >= certainShare && bestScore < certainShare || share == 1}, score
		case score == bestScore || share >= certainShare && bestScore < 1:
			best.certain = false
		}
	}
	return best
}

// addedFiles has the files that a change adds, by what they can share with a lost one. Each list is sorted.
type addedFiles struct{ byContent, byName, byDir map[string][]tree.File }

// addedLike returns the added files with the content of a lost one, and the first few with its name or directory.
func (f *finder) addedLike(old tree.File) []tree.File {
	if f.added == nil {
		f.added = &addedFiles{map[string][]tree.File{}, map[string][]tree.File{}, map[string][]tree.File{}}
		for _, change := range f.Change.Files {
			if file, _ := f.Head.File(change.Path); change.Added {
				name, dir := path.Base(file.Path), path.Dir(file.Path)
				f.added.byContent[file.ID] = append(f.added.byContent[file.ID], file)
				f.added.byName[name], f.added.byDir[dir] = append(f.added.byName[name], file), append(f.added.byDir[dir], file)
			}
		}
	}
	first := func(files []tree.File) []tree.File { return files[:min(len(files), maxComparisons)] }
	like := slices.Concat(f.added.byContent[old.ID], first(f.added.byName[path.Base(old.Path)]), first(f.added.byDir[path.Dir(old.Path)]))
	slices.SortFunc(like, func(a, b tree.File) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(like)
}

// commonEnd counts the segments in which two paths end alike.
func commonEnd(a, b string) int {
	n := 0
	for ; a != "." && b != "." && path.Base(a) == path.Base(b); a, b = path.Dir(a), path.Dir(b) {
		n++
	}
	return n
}

// sharedLines returns the share of the longer file that the other one has too.
func (f *finder) sharedLines(oldName, newName string) float64 {
	data, err := f.Base.ReadFile(oldName)
	before, after := normalize(data), f.files.open(newName).content
	if err != nil || after == "" {
		return 0
	}
	lines, shared := map[string]int{}, 0
	for line := range strings.Lines(before) {
		lines[line]++
	}
	for line := range strings.Lines(after) {
		if lines[line]--; lines[line] >= 0 {
			shared += len(line)
		}
	}
	return float64(shared) / float64(max(len(before), len(after)))
}

// dirRename finds the directory below which most of a lost one's files keep their paths.
func (f *finder) dirRename(dir string) rename {
	files := f.Base.Under(dir)
	files = files[:min(len(files), maxComparisons)]
	votes, sure, best := map[string]int{}, map[string]int{}, ""
	for _, file := range files {
		moved := f.renameOf(file.Path)
		if to, ok := strings.CutSuffix(moved.to, file.Path[len(dir):]); ok {
			if votes[to]++; votes[to] > votes[best] {
				best = to
			}
			if moved.certain {
				sure[to]++
			}
		}
	}
	if votes[best]*2 <= len(files) {
		return rename{}
	}
	return rename{best, sure[best]*2 > len(files) && votes[best] == len(files) && !f.Base.Exists(best)}
}

// earlierRename finds the one file of head that has the content and the name of a file deleted before base.
func (f *finder) earlierRename(name string) rename {
	version := f.history().deletions[name]
	var found rename
	for _, file := range f.Head.Files() {
		if file.ID == version.Blob && path.Base(file.Path) == path.Base(version.Path) {
			to, ok := strings.CutSuffix(file.Path, strings.TrimPrefix(version.Path, name))
			if !ok || found.to != "" {
				return rename{}
			}
			found.to = to
		}
	}
	return found
}

// respell returns what one piece of a stale path must become, in the form in which it is written, or "".
func respell(stale staleUse, from, to int, next, file string) string {
	prefix, piece, rest := stale.path.s[:from], stale.path.s[from:to], stale.path.s[to:]
	next, keepsRest := strings.CutSuffix(next, strings.TrimRight(rest, "/"))
	if !keepsRest || prefix != "" && !strings.HasSuffix(prefix, "/") || rest != "" && rest[0] != '/' {
		return ""
	}
	dir, _ := tree.Join(stale.dir, strings.TrimPrefix(strings.TrimPrefix(prefix, top), anyText))
	if !tree.Within(next, dir) && (dir != path.Dir(file) || strings.HasPrefix(prefix, anyText)) && !strings.HasPrefix(piece, "../") {
		if prefix != "" || !stale.prose {
			return ""
		}
		dir = "."
	}
	return relativeTo(dir, next, piece)
}

// relativeTo returns the way from a directory to a path, in the form of the piece that it replaces, or "".
func relativeTo(dir, next, piece string) string {
	relative, err := filepath.Rel(dir, next)
	if relative = filepath.ToSlash(relative); err != nil || !plainWord.MatchString(relative) {
		return ""
	}
	if strings.HasPrefix(piece, "./") && !strings.HasPrefix(relative, "../") {
		relative = "./" + relative
	}
	if strings.HasSuffix(piece, "/") {
		relative += "/"
	}
	return relative
}
