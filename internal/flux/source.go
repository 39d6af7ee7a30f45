package flux

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const gitRepository = "GitRepository"

type sourceSpec struct {
	URL            string     `json:"url"`
	Ref            gitRef     `json:"ref"`
	Ignore         string     `json:"ignore"`
	SparseCheckout []string   `json:"sparseCheckout"`
	Include        []struct{} `json:"include"`
	Suspend        bool       `json:"suspend"`
}

type gitRef struct {
	Branch string `json:"branch"`
	Tag    string `json:"tag"`
	SemVer string `json:"semver"`
	Name   string `json:"name"`
	Commit string `json:"commit"`
}

// String returns the field that wins. A ref that is not in git is taken for the default branch.
func (r gitRef) String() string {
	if ref := cmp.Or(r.Commit, r.Name, r.SemVer, r.Tag, r.Branch); !unknown.Has(ref) {
		return strings.TrimPrefix(ref, "refs/heads/")
	}
	return ""
}

// versionMatch tells ref.semver from the other fields of a ref, which never fall back on a range.
func versionMatch(isSemver bool) repograph.VersionMatch {
	if isSemver {
		return repograph.MatchRange
	}
	return repograph.MatchName
}

func sourceSpecOf(m *repograph.Manifest) sourceSpec { return *manifest.Spec[sourceSpec](m) }

// artifact is the files that a source hands to an owner. Without files, gap says why.
type artifact struct {
	files *tree.Tree
	gap   repograph.Gap
	// failure is set instead of gap where the controller gets no files either.
	failure *repograph.Failure
	// location is empty unless the source is a repository that is at hand.
	location controller.Location
	// pin is the other ref or repository that the files come from.
	pin string
	// suspended names the source if it fetches no new commit of this branch.
	suspended repograph.ID
	// lacks says what is missing from the files, if they are not the whole artifact.
	lacks string
	// downloads holds the other repository, if the files come from one.
	downloads []repograph.Remote
	// leavesOut says why a path of the repository is not among the files, and how to bring it in. It is nil for a download.
	leavesOut func(name string) (why, help string)
}

func noArtifact(format string, args ...any) artifact {
	return artifact{gap: repograph.Gap{Kind: repograph.GapOutsideGit, Reason: fmt.Sprintf(format, args...)}}
}

// whyMissing returns the build of an owner whose artifact has no files.
func (a artifact) whyMissing() *memo.Build {
	if a.failure != nil {
		return &memo.Build{Failure: a.failure}
	}
	return &memo.Build{Gaps: []repograph.Gap{a.gap}}
}

// qualify keeps a build from claiming more than the artifact shows.
func (a artifact) qualify(build memo.Build) memo.Build {
	if build.Failure != nil && a.lacks != "" {
		return memo.Unknown(repograph.GapUnsupported, "it does not build without %s", a.lacks)
	}
	if a.pin == "" {
		build.Failure = a.explain(build.Failure)
		return build
	}
	if build.Failure != nil {
		return memo.Unknown(repograph.GapFailedBuild, "it does not build at %s: %s", a.pin, build.Failure.Message)
	}
	build.Inputs, build.PatchFiles, build.Patches, build.ChartValues = nil, nil, nil, nil
	return build
}

// explain rewords a failure for a path that git has and the artifact lacks. The failure may be nil.
func (a artifact) explain(failure *repograph.Failure) *repograph.Failure {
	if failure == nil || failure.Missing == "" || a.leavesOut == nil {
		return failure
	}
	why, help := a.leavesOut(failure.Missing)
	if why == "" {
		return failure
	}
	explained := *failure // the build is shared
	explained.Message, explained.Help = failure.Missing+" is in git, but "+why, help
	return &explained
}

// describe records where an owner's files come from. Dir is the directory that it reads in the artifact.
func (a artifact) describe(owner *repograph.Owner, dir string) {
	owner.Pin, owner.Assumptions, owner.Downloads = a.pin, a.location.Assumptions, a.downloads
	owner.SuspendedSource = a.suspended
	if a.location.Revision != nil {
		owner.Paths = []string{a.location.Path(controller.LiteralDir(dir))}
	}
}

// findArtifact returns the files of the source that an owner names. Wanted is the path that the
// owner reads there, which helps to tell whether the source is this repository.
func findArtifact(rev *controller.Revision, live controller.Live, owner *repograph.Owner, ref objectRef, wanted string) artifact {
	id := ref.from(owner.ID, sourceGroup)
	if generated, ok := findGenerated(live, id); ok {
		return generated.assemble(rev, live, owner)
	}
	if owner.Assumed {
		rev = rev.Sources.Holding(owner.Object.Manifest.Origin.Path)
		return artifact{files: pack(rev, rev.Files, ".", sourceSpec{}), location: controller.Location{Revision: rev, Top: "."}}
	}
	m := live.Find(id)
	spec := sourceSpecOf(m)
	location := locate(rev, owner, id, spec, wanted)
	switch {
	case location.Revision != nil:
		a := localArtifact(location.Revision, id, location.Top, spec)
		a.location = location
		return a
	case m == nil:
		return noArtifact("its source %s is not in git, and %s is not in this repository", id.Title(), cmp.Or(wanted, "its path"))
	case id.Kind == gitRepository && !unknown.Has(spec.URL):
		return remoteArtifact(rev, spec)
	}
	return noArtifact("its source %s is not built from this repository", id.Title())
}

// locate asks which repository a source is. The Kustomizations beside the owner count as evidence.
func locate(rev *controller.Revision, owner *repograph.Owner, source repograph.ID, spec sourceSpec, wanted string) controller.Location {
	file := owner.Root().Object.Manifest.Origin.Path
	use := newSourceUse(source.Kind, source.Name, spec, wanted, file)
	return rev.Sources.Locate(use, func() []controller.SourceUse {
		var uses []controller.SourceUse
		for above := owner.Parent(); above != nil; above = above.Parent() {
			for _, dir := range pathsBySource(rev, above)[source] {
				uses = append(uses, newSourceUse(source.Kind, source.Name, spec, dir, file))
			}
		}
		return uses
	})
}

// pathsBySource returns the paths that an owner and the Kustomizations among its objects read from each source.
func pathsBySource(rev *controller.Revision, owner *repograph.Owner) map[repograph.ID][]string {
	type pathsOf struct{ owner *repograph.Owner }
	return controller.Once(rev, pathsOf{owner}, func() map[repograph.ID][]string {
		paths := map[repograph.ID][]string{}
		for _, object := range append([]*repograph.Object{owner.Object}, owner.Objects...) {
			if object.ID.GroupKind() == kustomizationKind {
				spec := manifest.Spec[sourcePath](object.Manifest)
				source := spec.SourceRef.from(object.ID, sourceGroup)
				paths[source] = append(paths[source], spec.Path)
			}
		}
		return paths
	})
}

// sourcePath is the part of a Kustomization's spec that says where its files are.
type sourcePath struct {
	Path      string    `json:"path"`
	SourceRef objectRef `json:"sourceRef"`
}

func newSourceUse(kind, name string, spec sourceSpec, dir, file string) controller.SourceUse {
	return controller.SourceUse{
		URL: spec.URL, Name: kind + " " + name, Ref: spec.Ref.String(), Dir: controller.LiteralDir(path.Clean("/" + dir)),
		File: file, IsArchive: kind != gitRepository,
	}
}

func localArtifact(rev *controller.Revision, id repograph.ID, top string, spec sourceSpec) artifact {
	a, files := artifact{}, rev.Files
	if id.Kind == gitRepository {
		var pinned bool
		files, pinned = rev.FilesAt(spec.Ref.String())
		if files == nil {
			a = remoteArtifact(rev, spec)
			a.pin = cmp.Or(spec.Ref.String(), rev.DefaultBranch)
			a.gap.Kind = repograph.GapMissingRef
			a.gap.Reason = fmt.Sprintf("its source follows %s, which this clone does not have", a.pin)
			return a
		}
		if pinned {
			a.pin = cmp.Or(spec.Ref.String(), rev.DefaultBranch)
		}
	}
	if spec.Suspend && a.pin == "" {
		a.suspended = id
	}
	if len(spec.Include) > 0 {
		a.lacks = "the repositories that its source includes"
	}
	a.files = pack(rev, files, top, spec)
	a.leavesOut = func(name string) (why, help string) {
		if !files.Exists(name) || !tree.Within(name, top) {
			return "", ""
		}
		return whyLeftOut(files.Sub(top), strings.TrimPrefix(name, top+"/"), id, spec)
	}
	return a
}

func remoteArtifact(rev *controller.Revision, spec sourceSpec) artifact {
	remote := repograph.Remote{Kind: repograph.RemoteGit, URL: spec.URL, Version: spec.Ref.String()}
	remote.Match = versionMatch(spec.Ref.Commit == "" && spec.Ref.Name == "" && spec.Ref.SemVer != "")
	address := tree.WithoutCredentials(spec.URL)
	a, err := artifact{pin: address, downloads: []repograph.Remote{remote}}, tree.ErrNotFetched
	if rev.Remotes != nil {
		var files *tree.Tree
		if files, err = rev.Remotes.Open(remote); err == nil {
			a.files = pack(rev, files, ".", spec)
			return a
		}
	}
	a.gap = tree.RemoteGap("its source is another repository, "+address, remote, err)
	return a
}
