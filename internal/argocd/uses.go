package argocd

import (
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// sourceUses returns each place where an owner names a git repository.
func sourceUses(m *repograph.Manifest) []controller.SourceUse {
	var uses []controller.SourceUse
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
		uses = append(uses, controller.SourceUse{URL: s.RepoURL, Ref: s.TargetRevision, Dir: controller.LiteralDir(s.Path)})
	}
	for _, lender := range spec.Sources {
		for _, s := range spec.Sources {
			for _, file := range s.Helm.ValueFiles {
				if rest, lent := strings.CutPrefix(file, "$"+lender.Ref+"/"); lent {
					uses = append(uses, controller.SourceUse{URL: lender.RepoURL, Ref: lender.TargetRevision, Dir: controller.LiteralDir(path.Dir(rest))})
				}
			}
		}
	}
	for i, use := range uses {
		if m.Kind == ApplicationSet.Kind && strings.Contains(use.Ref, "{{") {
			uses[i].Ref = unknown.Any // the set fills it in
		}
	}
	return uses
}

// generatorTree is the part of a set's generators that names git repositories.
type generatorTree struct {
	Git        *gitGenerator    `json:"git"`
	Matrix     *generatorTree   `json:"matrix"`
	Merge      *generatorTree   `json:"merge"`
	Generators []*generatorTree `json:"generators"`
}

func generatorUses(g *generatorTree) []controller.SourceUse {
	if g == nil {
		return nil
	}
	var uses []controller.SourceUse
	if g.Git != nil {
		for _, pattern := range slices.Concat(g.Git.Directories, g.Git.Files) {
			if !pattern.Exclude {
				uses = append(uses, controller.SourceUse{URL: g.Git.RepoURL, Ref: g.Git.Revision, Dir: controller.LiteralDir(pattern.Path)})
			}
		}
	}
	for _, child := range append([]*generatorTree{g.Matrix, g.Merge}, g.Generators...) {
		uses = append(uses, generatorUses(child)...)
	}
	return uses
}

// SourceUses returns each place where the files name a git repository.
func (argo) SourceUses(rev *controller.Revision) []controller.SourceUse {
	uses := importedUses(rev)
	for _, m := range scan(rev).Owners {
		for _, use := range sourceUses(m) {
			use.File = m.Origin.Path
			uses = append(uses, use)
		}
	}
	return uses
}
