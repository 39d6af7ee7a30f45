package controller

import (
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Revision is the files of base or head, and what a controller may know besides.
type Revision struct {
	Files *tree.Tree
	*Repo
	// Sources is set by discovery, before anything is rendered.
	Sources Sources

	shared memo.Cache
}

// Repo is what all revisions have in common.
type Repo struct {
	// Name is empty for the repository under check, and its URL for one given with --with.
	Name string
	// URLs are the repository's remotes and the other URLs that the config lists.
	URLs []string
	// Branch is the branch that the change deploys to, and DefaultBranch the one that HEAD names.
	// They are empty where git does not tell.
	Branch, DefaultBranch string
	// AtRef returns the files at another branch, tag or commit, or nil if the clone lacks it. It may be nil.
	AtRef func(ref string) *tree.Tree
	// Excluded reports whether the config keeps roots and findings out of a path.
	Excluded func(path string) bool
	// Skips reports whether a file lies among archives, examples or fixtures.
	Skips func(path string) bool
	// Versions holds the controllers' versions from the config, such as "2.9". Absent means the newest.
	Versions map[repograph.Engine]string
	// KubernetesVersion is the clusters' MAJOR.MINOR from the config, or empty.
	KubernetesVersion string
	// Plugins says how to render the Argo CD plugins that the config names.
	Plugins map[string]PluginKind
	// Clusters are the clusters that Argo CD knows although their Secrets are not in git.
	Clusters []DeclaredCluster
	// Imports are those of all clusters. A render asks Live for the one of its own.
	Imports []*repograph.Import
	Remotes tree.Remotes
	Cache   *memo.Cache
}

// Before reports whether the config says that a controller is older than a version such as "2.9".
func (r *Repo) Before(engine repograph.Engine, version string) bool {
	return IsBefore(r.Versions[engine], version)
}

// IsBefore reports whether a version is known, and older than another.
func IsBefore(running, version string) bool {
	parsed, err := semver.NewVersion(running)
	return err == nil && parsed.LessThan(semver.MustParse(version))
}

// View starts a recording on some files.
func (r *Repo) View(files *tree.Tree) *tree.View { return tree.NewView(files, r.Remotes) }

// Once computes a value once for a revision, for each distinct key.
func Once[Key comparable, Value any](rev *Revision, key Key, compute func() Value) Value {
	return memo.Value(&rev.shared, key, compute)
}

// Index tells what the files of the revision are.
func (rev *Revision) Index() *source.Index {
	type key struct{}
	return Once(rev, key{}, func() *source.Index { return source.NewIndex(rev.Files, rev.Cache, rev.Excluded, rev.Skips) })
}

// Overlays tells which kustomization files list which files and directories.
func (rev *Revision) Overlays() *source.Overlays { return rev.Index().Overlays() }

// Path returns the model's name for a path of this repository.
func (r *Repo) Path(name string) string {
	if r.Name == "" {
		return name
	}
	return repograph.InRepository(r.Name, name)
}

// Follows reports whether a source's ref is the branch that the change deploys to. An empty ref
// and HEAD mean the default branch. Where git names no branch, main and master are taken for it.
func (r *Repo) Follows(ref string) bool {
	ref = strings.TrimPrefix(ref, "refs/heads/")
	if ref == "" || ref == "HEAD" {
		return r.DefaultBranch == "" || r.Branch == "" || r.Branch == r.DefaultBranch
	}
	return ref == r.Branch || r.Branch == "" && (ref == "main" || ref == "master")
}

// FilesAt returns the files that a source of this repository sees at a ref, or nil if the clone lacks them.
func (rev *Revision) FilesAt(ref string) (files *tree.Tree, pinned bool) {
	switch {
	case rev.Follows(ref):
		return rev.Files, false
	case rev.AtRef == nil:
		return nil, true
	case ref == "" || ref == "HEAD":
		ref = rev.DefaultBranch
	}
	return rev.AtRef(ref), true
}
