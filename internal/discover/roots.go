package discover

import (
	"path"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/parallel"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// chooseRoots walks the entries, the best evidence first, and keeps those that no other one applies or leaves out.
func (f *finder) chooseRoots(entries []*entry) {
	slices.SortStableFunc(entries, func(a, b *entry) int { return int(a.Basis - b.Basis) })
	for i, e := range entries {
		e.order = i
	}
	f.chooseAmong(entries, func(e *entry) bool { return e.Basis <= controller.Unreferenced })
	f.chooseAmong(entries, func(e *entry) bool { return e.Basis == controller.ClusterDirectory })
	f.chooseAmong(entries, func(e *entry) bool { return e.Basis == controller.BesideRoot })
	hasRoot := map[repograph.Engine]bool{}
	for _, e := range f.kept {
		hasRoot[e.engine] = true
	}
	f.chooseAmong(entries, func(e *entry) bool { return e.Basis == controller.LastResort && !hasRoot[e.engine] })
}

func (f *finder) chooseAmong(all []*entry, wanted func(*entry) bool) {
	var entries []*entry
	for _, e := range all {
		if !wanted(e) {
			continue
		}
		if dir := SkippedDirectory(e.File); dir != "" && !e.isProven() && !appliesOwnSkippedDir(e) {
			f.skip(e, "it lies under "+dir)
			f.assumptions[len(f.assumptions)-1].Answer = repograph.YesIf(!e.namesLiveDirectory())
			e.Evidence, e.Reads = "it lies under "+dir, slices.DeleteFunc(slices.Clone(e.Reads), func(dir string) bool { return dir == "." })
			f.setAside = append(f.setAside, e)
		} else {
			entries = append(entries, e)
		}
	}
	// Most entries are children of a few. Walking those few first spares the walk of the rest.
	outer, inner := splitNested(entries)
	f.walkUnread(outer)
	f.walkUnread(inner)
	entries = slices.DeleteFunc(entries, func(e *entry) bool { return len(e.roots) == 0 })
	for _, e := range f.dropUnusedCharts(entries) {
		switch other, reason := f.reached.excludedBy(e); {
		case other == nil || e.Basis == controller.Declared:
			e.explain(f.doubtAbout(e))
			f.kept = append(f.kept, e)
			e.rev.Cache.Logger().Info("found a root", "file", e.file, "evidence", e.Evidence)
		case reason == leavesOut:
			f.skip(e, "it lies among what "+other.file+" applies, which leaves it out")
		}
	}
}

// doubtAbout says why an entry that nothing applies or leaves out may still be no root, or returns "".
func (f *finder) doubtAbout(e *entry) string {
	if e.Doubt != "" {
		return e.Doubt
	}
	if dir := experimentalDirectory(e.File); dir != "" {
		return "it lies under " + dir
	}
	isParent := func(other *entry) bool {
		return other.cluster == e.cluster && other.Basis < e.Basis && other.hasChildren
	}
	if e.Basis == controller.BesideRoot && slices.ContainsFunc(f.kept, isParent) {
		return "that cluster's other Kustomizations are applied from git"
	}
	return ""
}

// notePossibleParents records, on each root, a candidate that was set aside and would apply it.
func (f *finder) notePossibleParents() {
	for _, e := range f.kept {
		i := slices.IndexFunc(f.setAside, func(other *entry) bool {
			return other.engine == e.engine && other.file != e.file && len(f.reached.readers[other.file]) == 0 &&
				slices.ContainsFunc(other.Reads, func(dir string) bool { return tree.Within(e.File, dir) })
		})
		if i >= 0 && !e.isProven() {
			parent := f.setAside[i]
			e.assumptions = append(e.assumptions, repograph.Assumption{
				Kind: repograph.AssumedSkipped, Subject: parent.file, Answer: repograph.Yes,
				Message: "nothing applies " + parent.file, Evidence: parent.Evidence, Config: parent.configLine(),
			})
		}
	}
}

// appliesOwnSkippedDir reports whether an entry applies the directory that holds it, although its name is on the skip list. The top of the repository proves nothing.
func appliesOwnSkippedDir(e *entry) bool {
	return slices.ContainsFunc(e.Reads, func(dir string) bool { return dir != "." && tree.Within(e.File, dir) && Skips(dir+"/") })
}

// namesLiveDirectory reports whether an entry names a directory that exists and is not put aside.
func (e *entry) namesLiveDirectory() bool {
	return slices.ContainsFunc(e.Reads, func(dir string) bool { return dir != "." && e.rev.Files.IsDir(dir) && !Skips(dir+"/") })
}

func (f *finder) skip(e *entry, evidence string) {
	e.rev.Cache.Logger().Info("skipped a possible root", "file", e.file, "evidence", evidence)
	f.assumptions = append(f.assumptions, repograph.Assumption{
		Kind: repograph.AssumedSkipped, Subject: e.file, Config: e.configLine(), Answer: repograph.Yes,
		Message: "nothing applies " + e.rev.Path(e.Path), Evidence: evidence,
	})
}

// splitNested sets apart the entries that lie in a directory that another one names.
func splitNested(entries []*entry) (outer, inner []*entry) {
	namedBy := map[string]entrySet{}
	for _, e := range entries {
		for _, dir := range e.Reads {
			addTo(namedBy, e.rev.Path(dir), e)
		}
	}
	for _, e := range entries {
		nested := false
		for dir := path.Dir(e.file); dir != "." && !nested; dir = path.Dir(dir) {
			nested = len(namedBy[dir]) > 1 || len(namedBy[dir]) == 1 && !namedBy[dir][e]
		}
		if nested && e.Basis != controller.Declared {
			inner = append(inner, e)
		} else {
			outer = append(outer, e)
		}
	}
	return outer, inner
}

// walkUnread walks the entries whose files no earlier walk has read.
func (f *finder) walkUnread(entries []*entry) {
	parallel.Each(len(entries), func(i int) {
		if e := entries[i]; len(f.reached.readers[e.file]) == 0 || e.Basis == controller.Declared {
			e.walk(f.render)
		}
	})
	for _, e := range entries {
		if e.graph != nil {
			f.reached.add(e)
		}
	}
}

// dropUnusedCharts takes out the ways of installing a chart that nobody seems to use. One that applies itself is
// in use. Otherwise a chart that no owner renders is installed with each of its other values files, or with its own.
func (f *finder) dropUnusedCharts(entries []*entry) []*entry {
	var used, unused []*entry
	for _, e := range entries {
		switch {
		case e.chart == "" || e.appliesItself && f.reached.readers[e.file][e]:
			used = append(used, e)
		case e.OnlyIfSelfApplied:
			unused = append(unused, e)
		case len(f.reached.readers[e.chart]) > 0:
			unused = append(unused, e)
			if len(f.reached.readers[e.file]) == 0 {
				f.skip(e, "its chart is installed with other values")
			}
		default:
			used = append(used, e)
		}
	}
	for _, e := range unused {
		e.roots = nil
	}
	return used
}
