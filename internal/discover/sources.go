package discover

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// repository is what the files of one repository, in all its revisions, say about their sources.
type repository struct {
	revisions []*controller.Revision
	// urls holds its remotes and the URLs that the config lists, in normal form.
	urls []string
	uses map[string][]controller.SourceUse
	// hasKnownSource is set when some source is certainly this repository, so that others need more evidence.
	hasKnownSource bool
	verdicts       sync.Map
}

// verdict says whether a source is a repository, and at which directory its paths start.
type verdict struct {
	isOurs        repograph.Answer
	top, evidence string
}

func newRepository(controllers []controller.Controller, revisions ...*controller.Revision) *repository {
	r := &repository{revisions: revisions, uses: map[string][]controller.SourceUse{}}
	for _, url := range revisions[0].URLs {
		r.urls = append(r.urls, controller.NormalURL(url))
	}
	written := make([][]controller.SourceUse, len(revisions))
	var group sync.WaitGroup
	for i, rev := range revisions {
		group.Go(func() {
			for _, c := range controllers {
				written[i] = append(written[i], c.SourceUses(rev)...)
			}
		})
	}
	group.Wait()
	for _, use := range slices.Concat(written...) {
		if !Skips(use.File) || use.Dir != "." && tree.Within(use.File, use.Dir) {
			r.uses[keyOf(use)] = append(r.uses[keyOf(use)], use)
			r.hasKnownSource = r.hasKnownSource || r.hasURL(use) || use.IsBootstrap && r.topOf(use) != ""
		}
	}
	return r
}

func keyOf(use controller.SourceUse) string { return cmp.Or(controller.NormalURL(use.URL), use.Name) }

func (r *repository) hasURL(use controller.SourceUse) bool {
	return use.URL != "" && slices.Contains(r.urls, controller.NormalURL(use.URL))
}

// topOf returns the directory below which a use's path is found in some revision, or "".
// An archive, or the tree that Flux was bootstrapped from, may be a folder above the file that names it.
func (r *repository) topOf(use controller.SourceUse) string {
	tops := []string{"."}
	if use.IsArchive || use.IsBootstrap {
		tops = tree.DirsAbove(strings.TrimPrefix(use.File, r.revisions[0].Path("")))
	}
	for _, top := range tops {
		dir := path.Join(top, use.Dir)
		if slices.ContainsFunc(r.revisions, func(rev *controller.Revision) bool { return rev.Files.Exists(dir) }) {
			return top
		}
	}
	return ""
}

// judge decides from the uses of one source whether it is this repository: a fork, a mirror, or an artifact of it.
func (r *repository) judge(uses []controller.SourceUse) verdict {
	found, tops := map[string]bool{}, map[string]int{}
	count, ownPaths, hasDeepPath := 0, 0, false
	for _, use := range uses {
		top := r.topOf(use)
		if use.IsBootstrap && top != "" && (use.Dir != "." || !use.IsArchive) {
			return verdict{repograph.Yes, top, ""}
		}
		if _, seen := found[use.Dir]; seen || use.Dir == "." {
			continue
		}
		if found[use.Dir] = top != ""; top != "" {
			count++
			tops[top]++
			hasDeepPath = hasDeepPath || strings.Contains(use.Dir, "/")
			if !tree.Within(use.File, use.Dir) {
				ownPaths++
			}
		}
	}
	top := "."
	for _, other := range slices.Sorted(maps.Keys(tops)) {
		if tops[other] > tops[top] {
			top = other
		}
	}
	if r.hasURL(uses[0]) {
		return verdict{repograph.Yes, top, ""}
	}
	v := verdict{repograph.Yes, top, fmt.Sprintf("%d of the %d paths that are read from it are here", count, len(found))}
	switch {
	case count == 0 || 2*count < len(found):
		v.isOurs = repograph.No
	case r.hasKnownSource && (!uses[0].IsArchive || !hasDeepPath):
		v.isOurs = r.isAnotherName(uses, ownPaths)
	}
	return v
}

// isAnotherName tells whether a source is this repository although another source certainly is. A stranger's
// repository may well have a deploy directory too, and a tenant's or a private twin may have the same layout.
func (r *repository) isAnotherName(uses []controller.SourceUse, pathsFound int) repograph.Answer {
	url := controller.NormalURL(uses[0].URL)
	switch {
	case url == "" && uses[0].IsArchive:
		return repograph.No
	case url == "":
		return repograph.Yes
	}
	host, _, _ := strings.Cut(url, "/")
	sharesHost, sharesOwner := false, false
	for _, own := range r.urls {
		if path.Base(own) == path.Base(url) {
			return repograph.Yes // a mirror, or the repository before it was handed to another owner
		}
		sharesHost = sharesHost || strings.HasPrefix(own, host+"/")
		sharesOwner = sharesOwner || path.Dir(own) == path.Dir(url)
	}
	if pathsFound <= 1 || sharesHost && !sharesOwner || slices.ContainsFunc(uses, r.isReadThroughOwnURL) {
		return repograph.No
	}
	return repograph.Open // it may be an earlier name
}

// isReadThroughOwnURL reports whether some owner reads the same directory from this repository.
// Nobody applies one directory twice, so the other source must hold something else there.
func (r *repository) isReadThroughOwnURL(use controller.SourceUse) bool {
	return use.Dir != "." && slices.ContainsFunc(r.urls, func(own string) bool {
		return slices.ContainsFunc(r.uses[own], func(other controller.SourceUse) bool { return other.Dir == use.Dir })
	})
}

// locator is the controller.Sources of one revision.
type locator struct {
	// repositories has the one under check first, and revisions the revision of each to render.
	repositories []*repository
	revisions    []*controller.Revision
}

// locateSources lets the revisions of the repository under check tell which repository a source is.
func locateSources(controllers []controller.Controller, revisions, others []*controller.Revision) {
	repositories := []*repository{newRepository(controllers, revisions...)}
	for _, other := range others {
		repositories = append(repositories, newRepository(controllers, other))
	}
	for _, rev := range revisions {
		rev.Sources = locator{repositories, slices.Concat([]*controller.Revision{rev}, others)}
	}
	for _, other := range others {
		other.Sources = revisions[len(revisions)-1].Sources
	}
}

func (l locator) Holding(file string) *controller.Revision { return l.revisions[l.indexOf(file)] }

func (l locator) indexOf(file string) int {
	return max(0, slices.IndexFunc(l.revisions, func(rev *controller.Revision) bool {
		return rev.Name != "" && strings.HasPrefix(file, rev.Path(""))
	}))
}

func (l locator) Locate(use controller.SourceUse, related func() []controller.SourceUse) controller.Location {
	key := keyOf(use)
	i := slices.IndexFunc(l.repositories, func(r *repository) bool { return r.hasURL(use) })
	if i < 0 {
		i = l.indexOf(use.File)
	}
	r := l.repositories[i]
	var v verdict
	if written := r.uses[key]; slices.ContainsFunc(written, func(w controller.SourceUse) bool { return w.Dir != "." || w.IsBootstrap }) {
		judged, _ := r.verdicts.LoadOrStore(key, sync.OnceValue(func() verdict { return r.judge(written) }))
		v = judged.(func() verdict)()
		// A patch or a replacement may be what writes the real path.
		if v.isOurs == repograph.No && use.URL == "" && !slices.ContainsFunc(written, func(w controller.SourceUse) bool { return w.Dir == use.Dir }) {
			v = r.judge([]controller.SourceUse{use})
		}
	} else if r.hasURL(use) && !use.IsArchive {
		v = verdict{isOurs: repograph.Yes, top: "."}
	} else {
		uses := slices.DeleteFunc(related(), func(other controller.SourceUse) bool { return keyOf(other) != key })
		v = r.judge(append(uses, use))
	}
	if v.isOurs == repograph.No {
		return controller.Location{}
	}
	location := controller.Location{Revision: l.revisions[i], Top: v.top}
	if v.evidence != "" {
		name := cmp.Or(tree.WithoutCredentials(use.URL), use.Name)
		assumption := repograph.Assumption{
			Kind: repograph.AssumedSource, Subject: name, Message: name + " is this repository", Evidence: v.evidence, Answer: v.isOurs,
		}
		if use.URL != "" {
			assumption.Config = fmt.Sprintf("repos: [%q]", name)
		}
		location.Assumptions = []repograph.Assumption{assumption}
	}
	return location
}

// FollowedRefs returns the refs that the written sources of this repository follow, with "" for the default branch.
func FollowedRefs(controllers []controller.Controller, rev *controller.Revision) []string {
	r, refs := newRepository(controllers, rev), map[string]bool{}
	for _, uses := range r.uses {
		if uses[0].IsArchive || r.judge(uses).isOurs == repograph.No {
			continue
		}
		for _, use := range uses {
			if !unknown.Has(use.Ref) {
				refs[strings.TrimPrefix(strings.TrimPrefix(use.Ref, "refs/heads/"), "HEAD")] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(refs))
}
