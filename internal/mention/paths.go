package mention

import (
	"path"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func (f *finder) findLostPaths() {
	f.lostPaths = map[string][]string{}
	seen := map[string]bool{}
	for _, change := range f.Change.Files {
		for name := change.Path; change.Deleted && !seen[name] && !f.exists(name); name = path.Dir(name) {
			seen[name] = true
			f.lostPaths[path.Base(name)] = append(f.lostPaths[path.Base(name)], name)
			f.lostInOrder = append(f.lostInOrder, name)
		}
	}
}

// exists reports whether head has a path, or a symlink or submodule that may lead to it.
func (f *finder) exists(name string) bool {
	if f.Head.Exists(name) {
		return true
	}
	file, _ := f.Head.File(path.Dir(f.firstMissing(name)))
	return file.Symlink || file.Submodule
}

// firstMissing returns the shortest start of a path that head lacks.
func (f *finder) firstMissing(name string) string {
	for !f.Head.Exists(path.Dir(name)) {
		name = path.Dir(name)
	}
	return name
}

// endsSomePath reports whether a path of head ends in some segments.
func (f *finder) endsSomePath(segments string) bool {
	if f.headPaths == nil {
		f.headPaths = map[string][]string{}
		seen := map[string]bool{".": true}
		for _, file := range f.Head.Files() {
			for name := file.Path; !seen[name]; name = path.Dir(name) {
				seen[name] = true
				f.headPaths[path.Base(name)] = append(f.headPaths[path.Base(name)], name)
			}
		}
	}
	return slices.ContainsFunc(f.headPaths[path.Base(segments)], func(name string) bool { return endsIn(name, segments) })
}

func endsIn(name, segments string) bool { return strings.HasSuffix("/"+name, "/"+segments) }

// lastSegments returns a path that may be only the end of one, or "".
func (use pathUse) lastSegments() string {
	segments, open := strings.CutPrefix(use.path.s, anyText+"/")
	if segments = path.Clean(segments); !open && !use.prose || segments[0] == '/' || strings.HasPrefix(segments, "../") {
		return ""
	}
	return segments
}

// looksLikePath tells a path from namespace/name, owner/repository and and/or.
func (use pathUse) looksLikePath() bool {
	slashes := strings.Count(use.path.s, "/")
	return slashes > 1 || slashes == 1 && hasExtension(use.path.s)
}

// staleUse is a use with the lost path that it stands for.
type staleUse struct {
	pathUse
	reading
	deletedBy repograph.Commit
}

// resolve finds the lost path that a use stands for, unless it can stand for one that head has.
func (f *finder) resolve(use pathUse, file string, useHistory bool) (staleUse, bool) {
	all := readings(use.path.s, file)
	// A documentation site drops the extension from its links.
	if slices.ContainsFunc(all, func(r reading) bool { return f.exists(r.name) || !use.runs && f.Head.Exists(r.name+".md") }) {
		return staleUse{}, false
	}
	segments := use.lastSegments()
	isIgnored := func(r reading) bool { return f.isIgnored(r.name) }
	oneSegment := segments != "" && !strings.Contains(segments, "/")
	if use.prose && !use.looksLikePath() {
		all = slices.DeleteFunc(all, func(r reading) bool { return r.dir != "." && r.dir != path.Dir(file) })
	}
	if i := slices.IndexFunc(all, func(r reading) bool { return f.Base.Exists(r.name) }); i >= 0 {
		return staleUse{pathUse: use, reading: all[i]}, (!oneSegment || !f.endsSomePath(segments)) && !slices.ContainsFunc(all, isIgnored)
	}
	if oneSegment {
		return staleUse{}, false
	}
	if segments != "" && use.looksLikePath() {
		for _, name := range f.lostPaths[path.Base(segments)] {
			if dir, ok := strings.CutSuffix("/"+name, "/"+segments); ok {
				return staleUse{pathUse: use, reading: reading{path.Join(".", dir), name}}, !f.endsSomePath(segments)
			}
		}
	}
	// Most words with a slash never were paths, and asking git is the slow part.
	all = slices.DeleteFunc(all, func(r reading) bool {
		return !useHistory || use.prose && !hasExtension(r.name) && path.Dir(f.firstMissing(r.name)) == r.dir
	})
	if len(all) == 0 || segments != "" && f.endsSomePath(segments) || slices.ContainsFunc(all, isIgnored) {
		return staleUse{}, false
	}
	for _, r := range all {
		if version, deleted := f.history().deletions[r.name]; deleted {
			return staleUse{use, r, commitOf(version)}, true
		}
	}
	return staleUse{}, false
}

// isIgnored reports whether git ignores a path at head, so that it may be there although no revision shows it.
func (f *finder) isIgnored(name string) bool {
	segments := strings.Split(name, "/")
	var patterns []gitignore.Pattern
	for depth := range segments {
		file := path.Join(path.Join(segments[:depth]...), ".gitignore")
		if _, parsed := f.ignores[file]; !parsed && f.Head.Exists(file) {
			for line := range strings.Lines(f.files.open(file).content) {
				if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
					f.ignores[file] = append(f.ignores[file], gitignore.ParsePattern(line, segments[:depth]))
				}
			}
		}
		patterns = append(patterns, f.ignores[file]...)
	}
	return gitignore.NewMatcher(patterns).Match(segments, !hasExtension(name))
}

// stalePaths returns a scan's mentions of lost paths.
func (f *finder) stalePaths(s *scan) []repograph.Mention {
	var mentions []repograph.Mention
	file, count := s.sources[0].path, 0
	for _, use := range s.paths {
		// An included file's own scan knows where its comments start from.
		holder := s.source(use.path.start()).path
		if use.need > needed || use.prose && holder != file || count == maxPerFile {
			continue
		}
		if stale, lost := f.resolve(use, file, f.Git != nil && (f.All || f.Change.Touches(holder))); lost {
			count++
			m, meant := f.pathMention(s, stale)
			// Whoever deletes a path and writes about it in the same change knows that it is gone.
			isAboutTheChange := use.prose && !m.Earlier() && f.Base.Exists(holder) && f.isAdded(s, use.path.start())
			if !meant && !isAboutTheChange {
				mentions = append(mentions, m)
			}
		}
	}
	return mentions
}

// pathMention places a stale use, unless its author seems to know that the path is gone.
func (f *finder) pathMention(s *scan, stale staleUse) (m repograph.Mention, meant bool) {
	strongest, earlier := strongestNeed(s, stale.name, f.Head), stale.deletedBy.ID != ""
	if strongest > optional || strongest == optional && earlier || f.isIgnored(stale.name) || f.isGenerated(stale.name) {
		return m, true
	}
	from, to := f.missingPiece(stale)
	piece := stale.path.slice(from, to)
	holder := s.source(piece.at[0])
	if _, _, before, after := holder.place(piece.at[0]); stale.prose && (earlier || f.isAdded(s, piece.at[0])) && tellsHistory(before, after) {
		return m, true
	}
	m = mentionAt(s, piece, stale.command)
	m.Path, m.DeletedBy = stale.name, stale.deletedBy
	m.Breaks = stale.need == needed && strongest != optional && !strings.HasPrefix(stale.path.s, anyText)
	next := f.renameOf(stale.name)
	if m.Successor = next.to; next.certain && !isShared(s, stale.pathUse, from) {
		m.Replacement = respell(stale, from, to, next.to, holder.path)
	}
	return m, false
}

// strongestNeed tells whether a file makes, removes or tests for a path.
func strongestNeed(s *scan, name string, head *tree.Tree) need {
	strongest := named
	for _, use := range s.paths {
		if use.need <= max(strongest, needed) {
			continue
		}
		covers := slices.ContainsFunc(readings(use.path.s, s.sources[0].path), func(r reading) bool {
			return tree.Within(name, r.name) && (use.partial || !head.Exists(r.name)) || use.need == created && tree.Within(r.name, name)
		})
		if segments := use.lastSegments(); covers || segments != "" && endsIn(name, segments) {
			strongest = use.need
		}
	}
	return strongest
}

// isGenerated reports whether any script writes a path.
func (f *finder) isGenerated(name string) bool {
	return f.madeByScript(path.Base(name), func(s *scan) bool {
		return slices.ContainsFunc(s.paths, func(use pathUse) bool {
			return use.need == created && use.runs &&
				slices.ContainsFunc(readings(use.path.s, s.sources[0].path), func(r reading) bool { return r.name == name })
		})
	})
}

// missingPiece returns the part of a path that is written in one place with the first segment that head lacks.
func (f *finder) missingPiece(stale staleUse) (from, to int) {
	t := stale.path
	end := len(strings.TrimRight(t.s, "/"))
	for range strings.Count(strings.TrimPrefix(stale.name, f.firstMissing(stale.name)), "/") {
		end = max(strings.LastIndexByte(t.s[:end], '/'), 1)
	}
	i := end - 1
	for i < len(t.at) && t.at[i] == 0 {
		i++
	}
	if i == len(t.at) {
		i = slices.Index(t.at, t.start())
	}
	from, to = t.run(i)
	if t.s[from] == '/' && to-from > 1 {
		from++
	}
	return from, to
}

// isShared reports whether a piece of a path also follows something else, as in a loop over directories.
func isShared(s *scan, use pathUse, from int) bool {
	return slices.ContainsFunc(s.paths, func(other pathUse) bool {
		i := slices.Index(other.path.at, use.path.at[from])
		return i >= 0 && other.path.s[:i] != use.path.s[:from]
	})
}
