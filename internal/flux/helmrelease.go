package flux

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

type releaseSpec struct {
	Chart struct {
		Spec chartSpec `json:"spec"`
	} `json:"chart"`
	ChartRef         objectRef    `json:"chartRef"`
	ReleaseName      string       `json:"releaseName"`
	TargetNamespace  string       `json:"targetNamespace"`
	StorageNamespace string       `json:"storageNamespace"`
	Suspend          bool         `json:"suspend"`
	DependsOn        []dependency `json:"dependsOn"`
	KubeConfig       *kubeConfig  `json:"kubeConfig"`
	Uninstall        struct {
		DeletionPropagation string `json:"deletionPropagation"`
	} `json:"uninstall"`
	Install        releaseAction `json:"install"`
	Upgrade        releaseAction `json:"upgrade"`
	DriftDetection struct {
		Mode string `json:"mode"`
	} `json:"driftDetection"`
	ValuesFrom         []valuesSource `json:"valuesFrom"`
	PostRenderers      []postRenderer `json:"postRenderers"`
	PostRenderStrategy string         `json:"postRenderStrategy"`
	CommonMetadata     commonMetadata `json:"commonMetadata"`
}

type releaseAction struct {
	CRDs                    string      `json:"crds"`
	ChartNameChangeStrategy string      `json:"chartNameChangeStrategy"`
	SkipCRDs                bool        `json:"skipCRDs"`
	DisableHooks            bool        `json:"disableHooks"`
	DisableWait             bool        `json:"disableWait"`
	PreserveValues          bool        `json:"preserveValues"`
	DisableSchemaValidation bool        `json:"disableSchemaValidation"`
	DisableTakeOwnership    bool        `json:"disableTakeOwnership"`
	Remediation             remediation `json:"remediation"`
	Strategy                struct {
		Name string `json:"name"`
	} `json:"strategy"`
}

type postRenderer struct {
	Kustomize struct {
		Patches []types.Patch `json:"patches"`
		Images  []types.Image `json:"images"`
		// These two exist only in the beta APIs.
		PatchesStrategicMerge []struct{} `json:"patchesStrategicMerge"`
		PatchesJSON6902       []struct{} `json:"patchesJson6902"`
	} `json:"kustomize"`
}

func releaseSpecOf(owner *repograph.Owner) releaseSpec {
	return *manifest.Spec[releaseSpec](owner.Object.Manifest)
}

// releaseRecipe is all that a HelmRelease's output depends on besides its files.
type releaseRecipe struct {
	Chart         chartLocation
	Release       helm.Release
	PostRenderers []postRenderer
	// SpareHooks keeps hooks from the post-renderers.
	SpareHooks bool
	Metadata   commonMetadata
}

func (*Flux) renderRelease(rev *controller.Revision, live controller.Live, owner *repograph.Owner) controller.Output {
	spec := releaseSpecOf(owner)
	out := controller.Output{Cluster: spec.KubeConfig.cluster(owner.ID), Namespace: spec.target(owner.ID).namespace, Handle: spec.handle}
	out.Owner = repograph.Owner{
		Prunes: true, Guard: helmKeepMarker, ReplaceJob: upgradeHook, References: spec.references(live, owner.ID),
		Manual: spec.Suspend, Suspended: spec.Suspend, HowToStop: suspendFirst, ReleaseName: spec.ReleaseName,
		RefusesOCILinks: true, // source-controller downloads from an HTTP repository with its HTTP client alone
	}
	for _, from := range spec.ValuesFrom {
		out.Owner.Settings = append(out.Owner.Settings, from.id(owner.ID))
	}
	r, source, unusable := spec.recipe(rev, live, owner)
	source.describe(&out.Owner, r.Chart.Path)
	if r.Chart.Remote != nil {
		out.Owner.Downloads = []repograph.Remote{*r.Chart.Remote}
	}
	if unusable != nil {
		values := r.Release.Values
		if values == nil {
			values = inlineValues(owner.Object.Manifest)
		}
		out.Build, out.Owner.Scope = *unusable, helm.ScopeOf(out.Namespace, values)
		return out
	}
	out.Owner.Scope = repograph.Scope{Kinds: repograph.ChartKinds, Namespaces: []string{out.Namespace}}
	if spec.Upgrade.PreserveValues {
		r.preserveValues(live, owner)
	}
	view := func() *tree.View { return rev.View(source.files) }
	asked := rev.Cache.Build(view(), r.Chart, r.Chart.askedAPIs).Listed
	r.Release.APIVersions = controller.ServedAPIs(live, cmp.Or(out.Cluster, owner.ID.Cluster), asked)
	r.Release.KubeVersion = controller.KubernetesVersion(rev, live, cmp.Or(out.Cluster, owner.ID.Cluster))
	r.Release.VersionMetadata = spec.versionMetadata(live, owner)
	out.Build = source.qualify(rev.Cache.Build(view(), r, r.render))
	out.Owner.Assumptions = slices.Concat(out.Owner.Assumptions, spec.digestAssumptions(live, owner, out.Manifests))
	chart := spec.Chart.Spec
	out.Owner.WaitsForVersion = chart.Chart != "" && chart.ReconcileStrategy != "Revision" && len(chart.ValuesFiles) == 0 &&
		slices.ContainsFunc(out.Inputs, isChartFile)
	out.UnusedValues = valuesProbe{r.Chart, r.Release}.in(rev, source.files)
	return out
}

func isChartFile(file string) bool { return path.Base(file) == "Chart.yaml" }

// recipe gathers the chart and the values. If it can't, it returns the build that says why.
func (s releaseSpec) recipe(rev *controller.Revision, live controller.Live, owner *repograph.Owner) (releaseRecipe, artifact, *memo.Build) {
	location, source := s.findChart(rev, live, owner)
	r := releaseRecipe{Chart: location, PostRenderers: s.PostRenderers, SpareHooks: s.PostRenderStrategy == "nohooks", Metadata: s.CommonMetadata}
	if source.files == nil {
		return r, source, source.whyMissing()
	}
	values, unusable := s.values(live, owner, inlineValues(owner.Object.Manifest))
	target := s.target(owner.ID)
	r.Release = helm.Release{
		Name: target.name, Namespace: target.namespace, Values: values, Installed: true, SkipTests: true,
		SkipCRDs: s.Install.SkipCRDs || s.Install.CRDs == "Skip", SkipSchema: s.Install.DisableSchemaValidation || s.Upgrade.DisableSchemaValidation,
	}
	return r, source, cmp.Or(unusable, location.absence(rev.Remotes))
}

// preserveValues lays the new values over those of the deployed release, whose chart's defaults stay in force too.
func (r *releaseRecipe) preserveValues(live controller.Live, owner *repograph.Owner) {
	base, deployed := live.Deployed()
	if base == nil || deployed.Find(owner.ID) == nil {
		return
	}
	earlier := *owner
	earlier.Object = &repograph.Object{ID: owner.ID, Manifest: deployed.Find(owner.ID), Owner: owner.Object.Owner}
	old, source, unusable := releaseSpecOf(&earlier).recipe(base, deployed, &earlier)
	if unusable != nil {
		return
	}
	view, release, failed := old.Chart.open(base.View(source.files), old.Release)
	if failed != nil {
		return
	}
	if release.Defaults == nil {
		release.Defaults, _ = helm.ReadValues(view, path.Join(old.Chart.Path, "values.yaml")) // a chart needs none
	}
	r.Release.Values, r.Release.Defaults = helm.Merge(old.Release.Values, r.Release.Values), helm.Merge(helm.Values{}, release.Defaults)
}

// source names what the chart comes from.
func (s releaseSpec) source(holder repograph.ID) repograph.ID {
	if s.ChartRef.Name != "" {
		return s.ChartRef.from(holder, sourceGroup)
	}
	return s.Chart.Spec.SourceRef.from(holder, sourceGroup)
}

func (s releaseSpec) references(live controller.Live, holder repograph.ID) []repograph.Reference {
	var references []repograph.Reference
	source, field := s.source(holder), "spec.chart.spec.sourceRef.name"
	if s.ChartRef.Name != "" {
		field = "spec.chartRef.name"
	}
	if _, generated := findGenerated(live, source); source.Name != "" && !generated {
		references = append(references, repograph.Reference{Target: source, Role: repograph.Source, Field: field})
	}
	for i, d := range s.DependsOn {
		references = append(references, repograph.Reference{Target: d.from(holder), Role: repograph.DependsOn, Field: fmt.Sprintf("spec.dependsOn[%d].name", i)})
	}
	for i, from := range s.ValuesFrom {
		if !from.Optional {
			references = append(references, from.reference(holder, i))
		}
	}
	return references
}

func (r releaseRecipe) render(view *tree.View) memo.Build {
	build := r.Chart.render(view, r.Release)
	if build.Failure == nil && len(build.Manifests) > 0 {
		build = r.postRender(r.withoutGuesses(view, build))
	}
	if failure := build.Failure; failure != nil && failure.Field == helm.ValuesField {
		failure.Field = "spec.values"
	} else if failure != nil && failure.Path == "" {
		failure.Field = cmp.Or(failure.Field, r.Chart.Field)
	}
	if build.UnknownValues = manifest.UnknownFields(r); len(build.UnknownValues) == 0 {
		return build
	}
	build.PossibleFailure, build.InstallFailure, build.UpgradeFailure = build.UpgradeFailure, nil, nil
	return build.Doubted(repograph.GapOutsideGit, "without the values that are not in git")
}

// postRender applies the post-renderers and the common metadata, which the files of crds/ bypass.
func (r releaseRecipe) postRender(build memo.Build) memo.Build {
	var spared, manifests []*repograph.Manifest
	for _, m := range build.Manifests {
		if helm.InCRDsFolder(m) || r.SpareHooks && len(helm.Hooks(m)) > 0 {
			spared = append(spared, m)
		} else {
			manifests = append(manifests, m)
		}
	}
	for i, renderer := range r.PostRenderers {
		k := renderer.Kustomize
		if len(k.PatchesStrategicMerge)+len(k.PatchesJSON6902) > 0 {
			return memo.Unknown(repograph.GapUnsupported, "its post-renderer uses a field that helm.toolkit.fluxcd.io/v2 no longer has")
		}
		imageField := fmt.Sprintf("spec.postRenderers[%d].kustomize.images", i)
		patched := kustomize.Transform(manifests, types.Kustomization{Patches: k.Patches, Images: k.Images}, imageField)
		if len(build.Gaps) == 0 {
			build.Patches = append(build.Patches, patched.Patches...)
		}
		switch {
		case patched.Failure != nil && len(build.Gaps) > 0:
			return memo.Build{Gaps: append(build.Gaps, repograph.Gap{Kind: repograph.GapRemote, Reason: "its post-renderer fails on a part of the chart"})}
		case patched.Failure != nil:
			return memo.Failed(repograph.Failure{Message: "its post-renderer fails: " + patched.Failure.Message, Field: fmt.Sprintf("spec.postRenderers[%d]", i)})
		}
		manifests, build.Gaps = patched.Manifests, append(build.Gaps, patched.Gaps...)
	}
	for i, m := range manifests {
		manifests[i] = r.Metadata.apply(m)
	}
	build.Manifests = slices.Concat(spared, manifests)
	return build
}

// inlineValues returns a copy of spec.values, which a targetPath may change. Its numbers are floats, as Helm has them.
func inlineValues(release *repograph.Manifest) helm.Values {
	spec := manifest.Spec[struct {
		Values json.RawMessage `json:"values"`
	}](release)
	var values helm.Values
	_ = json.Unmarshal(spec.Values, &values) // invalid-object reports values that are no mapping
	return values
}
