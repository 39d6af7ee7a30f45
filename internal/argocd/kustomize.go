package argocd

import (
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func (r *renderer) kustomization(at checkout, spec kustomize.Spec) memo.Build {
	spec.RunsPlugins = true // the build tells which flags that takes
	r.probes = append(r.probes, r.probeKustomization(at, spec))
	return memoised(r, at, spec, func(view *tree.View) memo.Build {
		view = at.open(view)
		return withOrigins(view, kustomize.Build(view, spec), func(file string) facts { return factsIn(r.rev, file) })
	})
}

// withOrigins tells each owner of a build which file holds it, since a policy can go by path.
func withOrigins(view *tree.View, build memo.Build, written func(file string) facts) memo.Build {
	if !slices.ContainsFunc(build.Manifests, isOwnerManifest) {
		return build
	}
	files := map[repograph.ID][]string{}
	for _, name := range view.Inputs() {
		if slices.Contains(build.PatchFiles, name) || !manifest.HasExtension(name) {
			continue
		}
		for _, m := range written(name).Owners {
			id := repograph.ID{Kind: m.Kind, Name: m.Name}
			files[id] = append(files[id], name)
		}
	}
	for _, m := range build.Manifests {
		if found := files[repograph.ID{Kind: m.Kind, Name: m.Name}]; len(found) == 1 && isOwnerManifest(m) && m.Origin == (repograph.Origin{}) {
			m.Origin.Path = found[0]
		}
	}
	return build
}

func (r *renderer) kustomizeSpec(dir string, s source) kustomize.Spec {
	o, expand := s.Kustomize, r.environment(s)
	spec := kustomize.Spec{Dir: dir, IgnoreMissingComponents: o.IgnoreMissingComponents, Overlay: types.Kustomization{
		NamePrefix: o.NamePrefix, NameSuffix: o.NameSuffix, Namespace: o.Namespace,
		CommonAnnotations: o.CommonAnnotations, Patches: o.Patches, Components: o.Components,
	}}
	if len(o.Patches) > 0 {
		spec.PatchField = s.field + ".kustomize.patches"
	}
	if o.CommonAnnotationsEnvsubst {
		spec.Overlay.CommonAnnotations = expandValues(o.CommonAnnotations, expand)
	}
	if len(o.CommonLabels) > 0 {
		spec.Overlay.Labels = []types.Label{{
			Pairs: expandValues(o.CommonLabels, expand), IncludeSelectors: !o.LabelWithoutSelector, IncludeTemplates: o.LabelIncludeTemplates,
		}}
	}
	for _, image := range o.Images {
		spec.ImageField = s.field + ".kustomize.images"
		spec.Overlay.Images = append(spec.Overlay.Images, parseImage(expand(image)))
	}
	for _, replica := range o.Replicas {
		count, _ := replica.Count.Int64() // an absent count is zero
		spec.Overlay.Replicas = append(spec.Overlay.Replicas, types.Replica{Name: replica.Name, Count: count})
	}
	return spec
}

// parseImage reads the argument of kustomize edit set image: [NAME=]IMAGE[:TAG][@DIGEST].
func parseImage(text string) types.Image {
	name, replacement, renames := strings.Cut(text, "=")
	if !renames {
		replacement = text
	}
	var image types.Image
	replacement, image.Digest, _ = strings.Cut(replacement, "@")
	if colon := strings.LastIndexByte(replacement, ':'); colon > strings.LastIndexByte(replacement, '/') {
		replacement, image.NewTag = replacement[:colon], replacement[colon+1:]
	}
	if image.Name = replacement; renames {
		image.Name, image.NewName = name, replacement
	}
	return image
}

// standInRevision stands for the commit, so that a render does not differ for its sake alone.
// It has the form of one, since charts cut it and put it into names and labels.
const (
	shortStandInRevision = "c0ffee0"
	standInRevision      = shortStandInRevision + "c0ffee0c0ffee0c0ffee0c0ffee0c0ffe"
)

// buildVariables returns Argo CD's build environment.
func (r *renderer) buildVariables(s source) map[string]string {
	spec := appOf(r.owner.Object.Manifest)
	return map[string]string{
		"$":                                 "$",
		"ARGOCD_APP_NAME":                   r.owner.ID.Name,
		"ARGOCD_APP_NAMESPACE":              spec.Destination.Namespace,
		"ARGOCD_APP_PROJECT_NAME":           spec.Project,
		"ARGOCD_APP_REVISION":               standInRevision,
		"ARGOCD_APP_REVISION_SHORT":         shortStandInRevision,
		"ARGOCD_APP_REVISION_SHORT_8":       standInRevision[:8],
		"ARGOCD_APP_SOURCE_REPO_URL":        s.RepoURL,
		"ARGOCD_APP_SOURCE_PATH":            s.Path,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": s.TargetRevision,
	}
}

// environment returns the function that fills in the build variables. Other variables are empty.
func (r *renderer) environment(s source) func(string) string {
	return func(text string) string {
		return os.Expand(text, func(name string) string {
			value := r.buildVariables(s)[name]
			r.usesRevision = r.usesRevision || strings.HasPrefix(value, shortStandInRevision)
			return value
		})
	}
}

func expandValues(pairs map[string]string, expand func(string) string) map[string]string {
	expanded := make(map[string]string, len(pairs))
	for key, value := range pairs {
		expanded[key] = expand(value)
	}
	return expanded
}
