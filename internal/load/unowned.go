package load

import (
	"context"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/alone"
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/schema"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// judgeUnowned builds by themselves the changed files that no owner reads. With All, and in a repository
// that has no root, it takes every file.
func (l *Loader) judgeUnowned(ctx context.Context, change *repograph.Change, base, head *controller.Revision) alone.Result {
	readAtBase, readAtHead := filesRead(change.Base), filesRead(change.Head)
	var files []string
	switch hasRoot := len(change.Base.Owners)+len(change.Head.Owners) > 0; {
	case l.All && !hasRoot:
		for _, file := range head.Files.Files() {
			files = append(files, file.Path)
		}
	case len(base.Files.Files()) > 0: // with no base, nothing is a change
		for _, file := range change.Files {
			files = append(files, file.Path)
		}
	}
	files = slices.DeleteFunc(files, func(file string) bool { return readAtBase[file] || readAtHead[file] || head.Excluded(file) })
	if len(files) == 0 {
		return alone.Result{}
	}
	result := alone.Judge(ctx, alone.Input{
		Settings: l.Settings, Change: change, Base: base, Head: head, Files: files,
		IsOwned: func(file string) bool { return readAtHead[file] },
		IsNamed: func(file string) bool { return isNamedByGap(change.Head, file) },
	})
	if built := result.Change; built != nil {
		confirmFailures(built)
		l.reviewAlone(built.Base, change.Base, base, change.Touches)
		l.reviewAlone(built.Head, change.Head, head, func(file string) bool { return l.All || change.Touches(file) })
	}
	return result
}

// reviewAlone is review for the builds that no owner reads. They get the CRDs that the owners apply.
func (l *Loader) reviewAlone(g, owned *repograph.Graph, rev *controller.Revision, isWanted func(file string) bool) {
	g.Schemas = slices.Concat(schema.Borrow(g, owned), schema.Find(g, rev.View(rev.Files), l.Schemas))
	g.Review.RepeatedKeys = repeatedKeys(g, rev.Index(), isWanted)
}

func isNamedByGap(g *repograph.Graph, file string) bool {
	return slices.ContainsFunc(g.Owners, func(owner *repograph.Owner) bool { return !owner.Complete() && names(owner, file) })
}

// Unreached returns the manifests of a revision that no owner reads or names, apart from archives and examples.
func (l *Loader) Unreached(g *repograph.Graph, files *tree.Tree) []string {
	unreached, _ := unreachedIn(g, l.revision(files))
	return unreached
}

func unreachedIn(g *repograph.Graph, rev *controller.Revision) (unreached []string, total int) {
	read := filesRead(g)
	for _, file := range rev.Files.Files() {
		if rev.Excluded(file.Path) || !read[file.Path] && rev.Skips(file.Path) || !rev.Index().HoldsManifests(file.Path) {
			continue
		}
		if total++; !read[file.Path] && !isNamedByGap(g, file.Path) {
			unreached = append(unreached, file.Path)
		}
	}
	return unreached, total
}

// mostlyUnreached counts the manifests that no owner reads, or returns nil unless those are most.
func mostlyUnreached(g *repograph.Graph, rev *controller.Revision) *repograph.Unreached {
	unreached, total := unreachedIn(g, rev)
	if 2*len(unreached) <= total {
		return nil
	}
	most, counts := "", map[string]int{}
	for _, file := range unreached {
		top, _, isBelow := strings.Cut(file, "/")
		if !isBelow {
			top = "."
		}
		if counts[top]++; counts[top] > counts[most] {
			most = top
		}
	}
	return &repograph.Unreached{Count: len(unreached), Total: total, Dir: most}
}

// HasManifests reports whether a revision has any manifest, kustomization or chart.
func (l *Loader) HasManifests(files *tree.Tree) bool {
	index := l.revision(files).Index()
	return slices.ContainsFunc(files.Files(), func(file tree.File) bool {
		return index.HoldsManifests(file.Path) || index.ChartAbove(file.Path) != ""
	})
}
