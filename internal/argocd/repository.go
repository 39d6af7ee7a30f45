package argocd

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// gitUse is one place where an owner names a git repository.
type gitUse struct {
	URL, Ref string
	// Dir is the directory that it reads, as far as that is written out. It is "." where that tells nothing.
	Dir string
}

func gitUses(m *repograph.Manifest) []gitUse {
	var uses []gitUse
	var spec *appSpec
	switch manifest.GroupKind(m) {
	case Application:
		spec = appOf(m)
	case ApplicationSet:
		spec = &manifest.Spec[templated](m).Template.Spec
		uses = generatorUses(manifest.Spec[generatorTree](m))
	default:
		return nil
	}
	for _, s := range spec.sources() {
		if s.isChart() {
			continue
		}
		uses = append(uses, gitUse{s.RepoURL, s.TargetRevision, literalDir(s.Path)})
	}
	for _, lender := range spec.Sources {
		for _, s := range spec.Sources {
			for _, file := range s.Helm.ValueFiles {
				if rest, lent := strings.CutPrefix(file, "$"+lender.Ref+"/"); lent {
					uses = append(uses, gitUse{lender.RepoURL, lender.TargetRevision, literalDir(path.Dir(rest))})
				}
			}
		}
	}
	return uses
}

// generatorTree is the part of a set's generators that names git repositories.
type generatorTree struct {
	Git           *gitGenerator
	Matrix, Merge *generatorTree
	Generators    []*generatorTree
}

func generatorUses(g *generatorTree) []gitUse {
	if g == nil {
		return nil
	}
	var uses []gitUse
	if g.Git != nil {
		for _, pattern := range slices.Concat(g.Git.Directories, g.Git.Files) {
			if !pattern.Exclude {
				uses = append(uses, gitUse{g.Git.RepoURL, g.Git.Revision, literalDir(pattern.Path)})
			}
		}
	}
	for _, child := range append([]*generatorTree{g.Matrix, g.Merge}, g.Generators...) {
		uses = append(uses, generatorUses(child)...)
	}
	return uses
}

// literalDir gives the part of a path that comes before any glob or placeholder.
func literalDir(written string) string {
	if i := strings.IndexAny(written, "*?[{$<"); i >= 0 {
		written = path.Dir(written[:i] + "x")
	}
	dir, _ := tree.Join(".", written)
	return dir
}

// sightings holds, for each URL in its normal form, whether each of its paths is in this tree.
type sightings map[string]map[string]bool

func (e sightings) add(files *tree.Tree, m *repograph.Manifest) {
	for _, use := range gitUses(m) {
		url := controller.NormalURL(use.URL)
		if e[url] == nil {
			e[url] = map[string]bool{}
		}
		if use.Dir != "." {
			e[url][use.Dir] = files.Exists(use.Dir)
		}
	}
}

// ownURLs picks the forks, mirrors and former names of the repository: the URLs of which at least
// half the paths are in this tree. Where the repository also goes by its real URL, one path
// may be chance, as when a chart wraps its namesake, so it takes two or the same last name.
func (e sightings) ownURLs(repo *controller.Repo) map[string]bool {
	realInUse := slices.ContainsFunc(repo.URLs, func(url string) bool { return e[controller.NormalURL(url)] != nil })
	own := map[string]bool{}
	for url, paths := range e {
		found := 0
		for _, exists := range paths {
			if exists {
				found++
			}
		}
		namesake := slices.ContainsFunc(repo.URLs, func(own string) bool { return path.Base(controller.NormalURL(own)) == path.Base(url) })
		own[url] = found > 0 && 2*found >= len(paths) && (!realInUse || namesake || found > 1)
	}
	return own
}

// writtenURLs judges the URLs of the owners that are written in plain files.
func writtenURLs(rev *controller.Revision) map[string]bool {
	type key struct{}
	return controller.Once(rev, key{}, func() map[string]bool {
		e := sightings{}
		for _, m := range scan(rev).Owners {
			e.add(rev.Files, m)
		}
		return e.ownURLs(rev.Repo)
	})
}

// isOwn reports whether a URL means this repository. A chart or a template may be the only one to
// write it, so the owner and those above it count as evidence too.
func (r *renderer) isOwn(url string) bool {
	if r.rev.IsOwnURL(url) {
		return true
	}
	url = controller.NormalURL(url)
	own, written := writtenURLs(r.rev)[url]
	if own {
		return true
	}
	for parent := r.owner.Parent(); parent != nil; parent = parent.Parent() {
		if r.urlsOf(parent)[url] && !written {
			return true
		}
	}
	return !written && r.urlsOf(r.owner)[url]
}

func (r *renderer) urlsOf(owner *repograph.Owner) map[string]bool {
	type key struct{ owner, top *repograph.Manifest }
	top := r.top().Object.Manifest
	return controller.Once(r.rev, key{owner.Object.Manifest, top}, func() map[string]bool {
		e := sightings{}
		for above := owner; above != nil; above = above.Parent() {
			e.add(r.rev.Files, above.Object.Manifest)
		}
		return e.ownURLs(r.rev.Repo)
	})
}

// FollowedRefs gives the refs that the written sources of this repository follow, with "" for HEAD.
func FollowedRefs(rev *controller.Revision) []string {
	refs := map[string]bool{}
	for _, m := range scan(rev).Owners {
		for _, use := range gitUses(m) {
			if !unresolved(use.Ref) && (rev.IsOwnURL(use.URL) || writtenURLs(rev)[controller.NormalURL(use.URL)]) {
				refs[strings.TrimPrefix(strings.TrimPrefix(use.Ref, "refs/heads/"), "HEAD")] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(refs))
}
