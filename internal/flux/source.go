package flux

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const gitRepository = "GitRepository"

type sourceSpec struct {
	URL            string
	Ref            gitRef
	Ignore         string
	SparseCheckout []string
	Include        []struct{}
}

type gitRef struct{ Branch, Tag, SemVer, Name, Commit string }

// String gives the field that wins. A ref that is not in git is taken for the default branch.
func (r gitRef) String() string {
	if ref := cmp.Or(r.Commit, r.Name, r.SemVer, r.Tag, r.Branch); !unresolved(ref) {
		return strings.TrimPrefix(ref, "refs/heads/")
	}
	return ""
}

func sourceSpecOf(m *repograph.Manifest) sourceSpec { return *manifest.Spec[sourceSpec](m) }

// artifact is the files that a source hands to an owner. Without files, gap says why.
type artifact struct {
	files *tree.Tree
	gap   repograph.Gap
	// pin is the other ref or repository that the files come from.
	pin string
	// lacks says what is missing from the files, if they are not the whole artifact.
	lacks string
}

func noArtifact(format string, args ...any) artifact {
	return artifact{gap: repograph.Gap{Reason: fmt.Sprintf(format, args...)}}
}

// qualify keeps a build from claiming more than the artifact shows.
func (a artifact) qualify(build memo.Build) memo.Build {
	if build.Failure != nil && a.lacks != "" {
		return memo.Unknown("it does not build without %s", a.lacks)
	}
	if a.pin == "" {
		return build
	}
	if build.Failure != nil {
		return memo.Unknown("it does not build at %s: %s", a.pin, build.Failure.Message)
	}
	build.Inputs, build.PatchFiles, build.Patches = nil, nil, nil
	return build
}

// findArtifact gives the files of the source that an owner names. Wanted is the path that the
// owner reads there, which helps to tell whether the source is this repository.
func findArtifact(rev *controller.Revision, live controller.Live, owner *repograph.Owner, ref objectRef, wanted string) artifact {
	id := ref.from(owner.ID, sourceGroup)
	if generated, ok := findGenerated(live, id); ok {
		return generated.assemble(rev, live, owner)
	}
	m := live.Find(id)
	spec := sourceSpecOf(m)
	if owner.Assumed {
		return artifact{files: pack(rev, rev.Files, ".", sourceSpec{})}
	}
	top, local := identify(rev, live, use{owner, id, wanted}, m)
	switch {
	case local:
		return localArtifact(rev, id, top, spec)
	case m == nil:
		return noArtifact("its source %s is not in git, and %s is not in this repository", id.Title(), cmp.Or(wanted, "its path"))
	case id.Kind == gitRepository && !unresolved(spec.URL):
		return remoteArtifact(rev, spec)
	}
	return noArtifact("its source %s is not built from this repository", id.Title())
}

func localArtifact(rev *controller.Revision, id repograph.ID, top string, spec sourceSpec) artifact {
	a, files := artifact{}, rev.Files
	if id.Kind == gitRepository {
		var pinned bool
		if files, pinned = rev.FilesAt(spec.Ref.String()); files == nil {
			a = remoteArtifact(rev, spec)
			a.gap.Reason = fmt.Sprintf("its source follows %s, which this clone does not have", spec.Ref)
			return a
		} else if pinned {
			a.pin = cmp.Or(spec.Ref.String(), rev.DefaultBranch)
		}
	}
	if len(spec.Include) > 0 {
		a.lacks = "the repositories that its source includes"
	}
	a.files = pack(rev, files, top, spec)
	return a
}

func remoteArtifact(rev *controller.Revision, spec sourceSpec) artifact {
	remote := repograph.Remote{Kind: repograph.RemoteGit, URL: spec.URL, Version: spec.Ref.String()}
	address := tree.WithoutCredentials(spec.URL)
	a, err := artifact{pin: address}, tree.ErrNotFetched
	if rev.Remotes != nil {
		var files *tree.Tree
		if files, err = rev.Remotes.Open(remote); err == nil {
			a.files = pack(rev, files, ".", spec)
			return a
		}
	}
	a.gap = repograph.Gap{Reason: fmt.Sprintf("its source is another repository, %s: %v", address, err), Remote: &remote}
	return a
}

// use is one owner's reading of a path in a source.
type use struct {
	owner  *repograph.Owner
	source repograph.ID
	path   string
}

// sourceUse is the part of a Kustomization's spec that says where its files are.
type sourceUse struct {
	Path      string
	SourceRef objectRef
}

func useOf(object *repograph.Object) use {
	spec := manifest.Spec[sourceUse](object.Manifest)
	return use{object.Owner, spec.SourceRef.from(object.ID, sourceGroup), spec.Path}
}

// identify tells whether a source is this repository, and which directory is the top of its artifact.
func identify(rev *controller.Revision, live controller.Live, u use, source *repograph.Manifest) (top string, local bool) {
	url := sourceSpecOf(source).URL
	if u.source.Kind == gitRepository && rev.IsOwnURL(url) {
		return ".", true
	}
	root := u.owner
	for root.Parent() != nil {
		root = root.Parent()
	}
	rootUse := useOf(root.Object)
	tops := []string{"."}
	if u.source.Kind != gitRepository {
		tops = dirsAbove(root.Object.Manifest.Origin.Path)
	}
	sharesRoot := u.source == rootUse.source || url != "" && url == sourceSpecOf(live.Find(rootUse.source)).URL
	if sharesRoot && !root.Assumed && root.Engine == repograph.Flux {
		if top, found := findTop(rev.Files, tops, rootUse.path); found {
			return top, true
		}
		return ".", u.source.Kind == gitRepository
	}
	if !sharesRoot && source != nil && !namedLikeOurs(rev, url) && hasOwnSource(root, rootUse) {
		// A stranger's repository may well have a deploy or an apps directory too.
		if u.source.Kind == gitRepository || !strings.Contains(path.Clean(u.path), "/") {
			return "", false
		}
	}
	if top, found := findTop(rev.Files, tops, u.path); found {
		return top, true
	}
	return topOfSiblings(rev, tops, u)
}

// hasOwnSource reports whether the source that stands for this repository is known from the root.
func hasOwnSource(root *repograph.Owner, rootUse use) bool {
	return !root.Assumed || slices.ContainsFunc(root.Objects, func(object *repograph.Object) bool {
		return object.ID.GroupKind() == kustomizationKind && useOf(object).source == rootUse.source
	})
}

func namedLikeOurs(rev *controller.Revision, url string) bool {
	name := path.Base(controller.NormalURL(url))
	return slices.ContainsFunc(rev.URLs, func(own string) bool { return path.Base(controller.NormalURL(own)) == name })
}

// topOfSiblings judges a source whose path is absent by what the owner's parent and siblings read from it.
func topOfSiblings(rev *controller.Revision, tops []string, u use) (top string, local bool) {
	parent := u.owner.Parent()
	if parent == nil {
		return "", false
	}
	balance := 0
	for _, object := range append([]*repograph.Object{parent.Object}, parent.Objects...) {
		if object.ID.GroupKind() != kustomizationKind || object == u.owner.Object {
			continue
		}
		if sibling := useOf(object); sibling.source == u.source {
			if found, ok := findTop(rev.Files, tops, sibling.path); !ok {
				balance--
			} else if balance++; object != parent.Object || top == "" {
				top = found
			}
		}
	}
	return top, balance > 0
}

// findTop gives the first directory that holds a path. The top of an artifact fits any, so it tells nothing.
func findTop(files *tree.Tree, tops []string, written string) (string, bool) {
	dir, _ := tree.Join(".", path.Clean("/"+written))
	for _, top := range tops {
		if dir != "." && files.Exists(path.Join(top, dir)) {
			return top, true
		}
	}
	return "", false
}

// dirsAbove gives the directories that hold a file, from the top down.
func dirsAbove(file string) []string {
	dirs := []string{"."}
	for i, c := range file {
		if c == '/' {
			dirs = append(dirs, file[:i])
		}
	}
	return dirs
}
