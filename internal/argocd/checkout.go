package argocd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// checkout is the files that a source sees: this revision, another ref, or downloaded content.
type checkout struct {
	files *tree.Tree
	// repository is nil for downloaded content.
	repository *controller.Repo
	// Remote is opened through files.
	Remote *repograph.Remote
	// Pin names the other ref or repository.
	Pin string
}

// checkout finds the files of a git source. Dir is the directory that is read there, or ".".
func (r *renderer) checkout(s source, dir string) (checkout, *repograph.Gap) {
	url, ref := s.RepoURL, s.TargetRevision
	if url == thisRepository {
		rev := r.rev.Sources.Holding(r.owner.Object.Manifest.Origin.Path)
		return checkout{files: rev.Files, repository: rev.Repo}, nil
	}
	location := r.locate(url, dir)
	if location.Revision == nil {
		remote := s.gitRemote()
		r.learned.Downloads = append(r.learned.Downloads, remote)
		at := checkout{files: r.rev.Files, Remote: &remote, Pin: controller.NormalURL(url)}
		if _, err := r.rev.View(at.files).Remote(remote); err != nil {
			gap := tree.RemoteGap("repository "+at.Pin, remote, err)
			gap.Key = at.Pin + "@" + s.TagPrefix + ref
			return at, &gap
		}
		return at, nil
	}
	r.learned.Assumptions = append(r.learned.Assumptions, location.Assumptions...)
	ref = s.prefixedRevision()
	files, pinned := location.Revision.FilesAt(ref)
	at := checkout{files: files, repository: location.Revision.Repo}
	if pinned {
		at.Pin = cmp.Or(ref, "HEAD")
	}
	if files == nil {
		reason := fmt.Sprintf("it follows %s, which this clone does not have", at.Pin)
		return at, &repograph.Gap{Kind: repograph.GapMissingRef, Reason: reason, Key: "ref " + at.Pin}
	}
	return at, nil
}

// locate asks which repository a URL is. A chart or a template may be the only one to write the URL,
// so the owner and those above it count as evidence.
func (r *renderer) locate(url, dir string) controller.Location {
	use := controller.SourceUse{URL: url, Dir: controller.LiteralDir(dir), File: r.owner.Root().Object.Manifest.Origin.Path}
	return r.rev.Sources.Locate(use, func() []controller.SourceUse {
		var uses []controller.SourceUse
		for owner := r.owner; owner != nil; owner = owner.Parent() {
			uses = append(uses, sourceUses(owner.Object.Manifest)...)
		}
		return uses
	})
}

// thisRepository is the URL in the Applications that stand for a directory.
const thisRepository = "."

func (r *renderer) chartCheckout(s source) checkout {
	remote := &repograph.Remote{Kind: repograph.RemoteChart, URL: s.RepoURL, Name: s.Chart, Version: s.TargetRevision}
	switch {
	case strings.HasPrefix(s.RepoURL, "oci://"):
		remote.Name = "" // With this scheme the URL is the whole artifact, and Argo CD ignores the chart field.
	case !strings.Contains(s.RepoURL, "://"):
		remote.URL = "oci://" + s.RepoURL
	}
	return checkout{files: r.rev.Files, Remote: remote}
}

// view starts a recording on a checkout that has no gap.
func (c checkout) view(rev *controller.Revision) *tree.View { return c.open(rev.View(c.files)) }

// open returns the checkout's files within a recording, or nil if they are not downloaded.
func (c checkout) open(view *tree.View) *tree.View {
	if c.Remote != nil {
		view, _ = view.Remote(*c.Remote)
	}
	return view
}

// job is the key of a memoised render.
type job[Settings any] struct {
	Checkout checkout
	Settings Settings
}

// memoised runs a render, or reuses it. The render opens the checkout in the view that it is given.
func memoised[Settings any](r *renderer, at checkout, settings Settings, render func(*tree.View) memo.Build) memo.Build {
	return at.detach(r.rev.Cache.Build(r.rev.View(at.files), job[Settings]{at, settings}, func(view *tree.View) memo.Build {
		build := render(view)
		build.Manifests = slices.Clone(build.Manifests)
		for i, m := range build.Manifests {
			build.Manifests[i] = at.adopt(m)
		}
		return build
	}))
}

// adopt gives a manifest the name and origin by which findings know it.
func (c checkout) adopt(m *repograph.Manifest) *repograph.Manifest {
	adopted := *m
	if m.Name == "" && generateName(m) != "" {
		adopted.Name, adopted.NameVaries = generateName(m), true
	}
	if c.Pin != "" && m.Origin.Path != "" {
		adopted.Origin = repograph.Origin{Template: c.Pin + ":" + m.Origin.Path}
	}
	return &adopted
}

func generateName(m *repograph.Manifest) string {
	name, _ := manifest.Child(manifest.FieldsOf(m), "metadata")["generateName"].(string)
	return name
}

// detach takes out of a build the files of another ref, which this change can't touch.
func (c checkout) detach(build memo.Build) memo.Build {
	if c.Pin != "" && c.Remote == nil {
		build.Inputs, build.PatchFiles, build.Patches, build.ChartValues = nil, nil, nil, nil
	}
	return build
}

// place puts a failure at a field of the owner, unless a file of this revision causes it.
func (c checkout) place(build memo.Build, field string) memo.Build {
	if build.Failure == nil {
		return build
	}
	failure := *build.Failure
	if c.Pin != "" {
		failure = repograph.Failure{Message: "at " + c.Pin + ", " + failure.Message, Field: failure.Field}
	}
	if failure.Path == "" {
		failure.Field = cmp.Or(failure.Field, field)
	}
	build.Failure = &failure
	return build
}
