package mention

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// openPart matches what stands for many names in a path: a value that is not known, a glob, or a placeholder in prose.
var openPart = regexp.MustCompile(`(?:\x01|\*+|\?|<[^<>/]*>|\$?\{+[^{}/]*\}+|\$\w+)+`)

// addPattern records a path with an open part, unless nothing but its directory is written out.
func (s *scanner) addPattern(use pathUse) {
	whole := use.path.trimRight("/")
	rest := strings.TrimPrefix(strings.TrimPrefix(whole.s, top+"/"), anyText+"/")
	open := openPart.FindStringIndex(rest)
	if open == nil || len(rest) > maxPathLength || strings.ContainsAny(rest, ":\n[") || strings.IndexAny(rest, "/~-") == 0 {
		return
	}
	if strings.Trim(openPart.ReplaceAllString(rest[open[0]:], ""), "./") != "" && s.isNew(whole, "pattern", use.need) {
		use.path = whole.clone()
		s.patterns = append(s.patterns, use)
	}
}

// pattern is a path with open parts, read from one directory.
type pattern struct {
	// dir is the directory that is written out in full, and shown is the path with a star for each open part.
	dir, shown string
	// narrow takes an unknown value for a part of one segment, and wide for any number of them.
	narrow, wide *regexp.Regexp
}

// patternsOf returns what a path with open parts can stand for, the likeliest first.
func patternsOf(written, file string) []pattern {
	rest, isAnywhere := strings.CutPrefix(written, anyText+"/")
	marked := openPart.ReplaceAllStringFunc(rest, func(part string) string {
		switch part {
		case "**":
			return "**"
		case "*", "?":
			return "*"
		}
		return "?"
	})
	if isAnywhere {
		// Its start is not known, so its end must tell it from other paths.
		if !strings.Contains(marked, "/") || strings.ContainsAny(path.Base(marked), "*?") {
			return nil
		}
		return []pattern{newPattern("**/" + marked)}
	}
	var patterns []pattern
	for _, r := range readings(marked, file) {
		if strings.ContainsAny(r.name, "*?") {
			patterns = append(patterns, newPattern(r.name))
		}
	}
	return patterns
}

// newPattern reads a glob in which ? is a value that is not known.
func newPattern(glob string) pattern {
	expression := func(unknown string) *regexp.Regexp {
		wildcards := strings.NewReplacer(`\*\*/`, `(?:.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`, `\?`, unknown)
		return regexp.MustCompile("^" + wildcards.Replace(regexp.QuoteMeta(strings.ToValidUTF8(glob, "?"))) + "$")
	}
	return pattern{
		dir: path.Dir(glob[:strings.IndexAny(glob, "*?")+1]), shown: strings.ReplaceAll(glob, "?", "*"),
		narrow: expression(`[^/]*`), wide: expression(`.*`),
	}
}

// find returns the first file or directory of a tree below the pattern's own that passes a test, or "".
func (p pattern) find(in *tree.Tree, test func(name string) bool) string {
	last := ""
	for _, file := range in.Under(p.dir) {
		for name := file.Path; name != p.dir && name != "." && !tree.Within(last, name); name = path.Dir(name) {
			if test(name) {
				return name
			}
		}
		last = file.Path
	}
	return ""
}

// matchesAtHead reports whether a pattern has a match. One that needs a value with a slash counts
// only if base had it too, since the callers are written for base.
func (f *finder) matchesAtHead(p pattern) bool {
	return !f.Head.Exists(p.dir) && f.exists(p.dir) || p.find(f.Head, func(name string) bool {
		return p.wide.MatchString(name) && (p.narrow.MatchString(name) || f.Base.Exists(name) || !f.matchesOnlyNarrowly(p))
	}) != ""
}

// matchesOnlyNarrowly reports whether base has no match for which a value needs a slash.
func (f *finder) matchesOnlyNarrowly(p pattern) bool {
	return p.find(f.Base, func(name string) bool { return p.wide.MatchString(name) && !p.narrow.MatchString(name) }) == ""
}

// lostMatch returns a path that a pattern matched at base and that head lacks, or "".
func (f *finder) lostMatch(p pattern) string {
	for _, name := range f.lostInOrder {
		if tree.Within(name, p.dir) && p.wide.MatchString(name) {
			return name
		}
	}
	return ""
}

// stalePatterns returns a scan's paths with a parameter that matched something at base, and match nothing at head.
// One whose directory is gone is left to stalePaths.
func (f *finder) stalePatterns(s *scan) []repograph.Mention {
	if len(f.lostInOrder) == 0 {
		return nil
	}
	var mentions []repograph.Mention
	file := s.sources[0].path
	for _, use := range s.patterns[:min(len(s.patterns), maxPerFile)] {
		if use.need > needed || use.prose && (s.source(use.path.start()).path != file || f.isAdded(s, use.path.start())) {
			continue
		}
		patterns := patternsOf(use.path.s, file)
		i := slices.IndexFunc(patterns, func(p pattern) bool { return f.Head.Exists(p.dir) && f.lostMatch(p) != "" })
		if i < 0 || slices.ContainsFunc(patterns, f.matchesAtHead) {
			continue
		}
		lost := f.lostMatch(patterns[i])
		if allowsFor(s, lost) || f.isIgnored(lost) || f.isGenerated(lost) {
			continue
		}
		m := mentionAt(s, lastRun(use.path), use.command)
		m.Path, m.Pattern, m.Successor = lost, patterns[i].shown, f.renameOf(lost).to
		// If what it matched is deleted, the command may only have no work left. If that moves, the command is left behind.
		m.Breaks = use.need == needed && m.Successor != "" && patterns[i].narrow.MatchString(lost) && !strings.HasPrefix(m.Pattern, "**")
		mentions = append(mentions, m)
	}
	return mentions
}

// allowsFor reports whether a file makes, removes or tests for some path by a pattern.
func allowsFor(s *scan, name string) bool {
	return slices.ContainsFunc(s.patterns, func(use pathUse) bool {
		return use.need > needed && slices.ContainsFunc(patternsOf(use.path.s, s.sources[0].path), func(p pattern) bool {
			return p.wide.MatchString(name) || use.need == optional && p.wide.MatchString(path.Dir(name))
		})
	})
}

// lastRun returns the last piece of a path that is written in one place, without a slash before it.
func lastRun(t text) text {
	runs := t.runs()
	last := runs[len(runs)-1]
	if trimmed := last.trimLeft("/"); trimmed.s != "" {
		return trimmed
	}
	return last
}
