package mention

import (
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// formerPath returns the path that a file of head had at base.
func (f *finder) formerPath(name string) string {
	if f.Base.Exists(name) {
		return name
	}
	if f.formerPaths == nil {
		f.formerPaths = map[string]string{}
		for _, change := range f.Change.Files {
			if file, _ := f.Base.File(change.Path); change.Deleted && formatOf(file) != notSearched {
				f.formerPaths[f.renameOf(change.Path).to] = change.Path
			}
		}
	}
	if former, isMoved := f.formerPaths[name]; isMoved {
		return former
	}
	return name
}

// strayPaths returns a scan's paths that led to a file at base and lead nowhere at head because they now start elsewhere:
// the file that holds them has moved, or a variable or a directory that they build on has changed.
func (f *finder) strayPaths(s *scan) []repograph.Mention {
	file := s.sources[0].path
	if !slices.ContainsFunc(s.sources, func(included source) bool { return f.Change.Touches(included.path) }) {
		return nil
	}
	if f.Base.Exists(file) && !f.files.open(file).format.runs() {
		return nil
	}
	uses := slices.DeleteFunc(slices.Concat(s.paths, s.patterns), func(use pathUse) bool {
		return use.need > needed || use.prose && s.source(use.path.start()).path != file
	})
	// A path with several values is stray only if none of them leads anywhere.
	works := map[position]bool{}
	for _, use := range uses {
		works[lastRun(use.path).start()] = works[lastRun(use.path).start()] || f.mayLeadSomewhere(use, file)
	}
	uses = slices.DeleteFunc(uses, func(use pathUse) bool { return works[lastRun(use.path).start()] })
	if len(uses) == 0 || !f.Base.Exists(f.formerPath(file)) {
		return nil
	}
	var mentions []repograph.Mention
	reached, ledNowhere := f.reachedAtBase(f.formerPath(file))
	for _, use := range uses[:min(len(uses), maxPerFile)] {
		if ledNowhere[use.path.s] {
			continue // the change did not break it, even if the same words led somewhere on another line
		}
		if target, was := reached[wordingOf(use)]; was && !f.isExpected(s, use) && (f.exists(target) || file != f.formerPath(file)) {
			mentions = append(mentions, f.strayMention(s, use, target))
		}
	}
	return mentions
}

// wording tells a path of head from the others at base: by its last piece as it is written, without the way up to it.
type wording struct {
	piece string
	prose bool
}

func wordingOf(use pathUse) wording {
	return wording{strings.TrimLeft(lastRun(use.path).s, "./"), use.prose}
}

// reachedAtBase returns what the paths in a file of base led to, and the paths that led nowhere.
func (f *finder) reachedAtBase(file string) (reached map[wording]string, ledNowhere map[string]bool) {
	reached, ledNowhere = map[wording]string{}, map[string]bool{}
	s := files{f.Base, &f.baseCache}.scan(file)
	for _, use := range s.paths {
		all := readings(use.path.s, file)
		switch i := slices.IndexFunc(all, func(r reading) bool { return f.Base.Exists(r.name) }); {
		case use.need > needed:
		case i >= 0:
			reached[wordingOf(use)] = all[i].name
		default:
			ledNowhere[use.path.s] = true
		}
	}
	for _, use := range s.patterns[:min(len(s.patterns), maxPerFile)] {
		for _, p := range patternsOf(use.path.s, file) {
			if match := p.find(f.Base, p.narrow.MatchString); match != "" && use.need <= needed {
				reached[wordingOf(use)] = match
			}
		}
	}
	delete(reached, wording{"", true})
	delete(reached, wording{"", false})
	return reached, ledNowhere
}

// mayLeadSomewhere reports whether head has what a path names, or whether that can't be told.
func (f *finder) mayLeadSomewhere(use pathUse, file string) bool {
	if strings.HasPrefix(use.path.s, anyText) {
		return true
	}
	if openPart.MatchString(use.path.s) {
		return slices.ContainsFunc(patternsOf(use.path.s, file), f.matchesAtHead)
	}
	// A reader can do with the last segments of a path, unless it says where it starts.
	if segments := use.lastSegments(); segments != "" && !strings.HasPrefix(use.path.s, "./") && f.endsSomePath(segments) {
		return true
	}
	return slices.ContainsFunc(readings(use.path.s, file), func(r reading) bool {
		return f.exists(r.name) || !use.runs && f.Head.Exists(r.name+".md")
	})
}

// isExpected reports whether what a path now names may be there although git does not have it.
func (f *finder) isExpected(s *scan, use pathUse) bool {
	return slices.ContainsFunc(readings(use.path.s, s.sources[0].path), func(r reading) bool {
		return strongestNeed(s, r.name, f.Head) > needed || f.isIgnored(r.name) || f.isGenerated(r.name)
	})
}

func (f *finder) strayMention(s *scan, use pathUse, target string) repograph.Mention {
	file, piece := s.sources[0].path, lastRun(use.path)
	m := mentionAt(s, piece, use.command)
	m.Path, m.IsStray, m.Successor = target, true, target
	if !f.exists(target) {
		m.Successor = f.renameOf(target).to
	}
	// Where the caller chooses the working directory, it may still choose the old one.
	m.Breaks = use.need == needed && strings.HasPrefix(use.path.s, top)
	all := readings(use.path.s, file)
	isOwnDirectory := m.Breaks || use.prose && strings.HasPrefix(piece.s, ".")
	if f.exists(target) && isOwnDirectory && file != f.formerPath(file) && !openPart.MatchString(use.path.s) && !use.partial {
		start := path.Dir(file)
		if from := len(use.path.s) - len(piece.s); m.Breaks && len(all) > 0 && strings.HasSuffix(use.path.s, piece.s) {
			start = path.Clean("./" + strings.TrimPrefix(use.path.s[:from], top))
		}
		if start == path.Dir(file) {
			m.Replacement = relativeTo(start, target, piece.s)
		}
	}
	return m
}
