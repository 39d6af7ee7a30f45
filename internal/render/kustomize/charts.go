package kustomize

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// inflateCharts renders the helmCharts of a kustomization whose Namespace is the one that its charts inherit.
func (p *plan) inflateCharts(view *tree.View, dir string, k *types.Kustomization) memo.Build {
	home := types.HelmDefaultHome
	if k.HelmGlobals != nil {
		home = cmp.Or(k.HelmGlobals.ChartHome, home)
	}
	var all memo.Build
	for i, entry := range k.HelmCharts {
		entry.Namespace = cmp.Or(entry.Namespace, k.Namespace, "default")
		build := p.renderChart(&inflation{HelmChart: entry, position: i, view: view, dir: dir, home: home})
		if failure := build.Failure; failure != nil {
			if file, found := File(view, dir); found && failure.Path == "" {
				failure.Path, failure.Text = view.Source(file), cmp.Or(failure.Text, entry.Version, entry.Name)
			}
			return build
		}
		all.Gaps = append(all.Gaps, build.Gaps...)
		all.ChartValues = append(all.ChartValues, build.ChartValues...)
		for _, m := range build.Manifests {
			if entry.SkipHooks && len(helm.Hooks(m)) > 0 {
				continue
			}
			// Kustomize leaves the namespace of an object with this mark to Helm.
			all.Manifests = append(all.Manifests, manifest.Edit(m, func(fields manifest.Fields) {
				manifest.Child(fields, "metadata", "annotations")[konfig.HelmGeneratedAnnotation] = "true"
			}))
		}
	}
	return all
}

// inflation is one entry of helmCharts.
type inflation struct {
	types.HelmChart
	// position is its index in helmCharts.
	position  int
	view      *tree.View
	dir, home string
	gaps      []repograph.Gap
}

func (c *inflation) build() memo.Build {
	switch {
	case c.Name == "":
		return memo.Failed(repograph.Failure{Message: "an entry of helmCharts has no name", Text: "helmCharts"})
	case strings.Contains(c.NameTemplate, "{{"):
		return memo.Unknown(repograph.GapUnsupported, "the release name of chart %s is a template", c.Name)
	}
	chart, chartDir, failure := c.locate()
	if failure != nil {
		return memo.Failed(*failure)
	}
	// A values file that is missing fails the build even while the chart is a gap.
	values, failure := c.values(chart, chartDir)
	if failure != nil || len(c.gaps) > 0 {
		return c.withValuesFiles(memo.Build{Failure: failure, Gaps: helm.WithScope(c.gaps, helm.ScopeOf(c.Namespace, values))})
	}
	return helm.Render(chart, chartDir, c.release(values))
}

func (c *inflation) release(values helm.Values) helm.Release {
	return helm.Release{
		Name: cmp.Or(c.ReleaseName, c.NameTemplate, "release-name"), Namespace: c.Namespace, Values: values,
		SkipCRDs: !c.IncludeCRDs, SkipTests: c.SkipTests, KubeVersion: c.KubeVersion, APIVersions: c.ApiVersions,
	}
}

// withValuesFiles tells which files a chart that is a gap gets, unless inline values may override them.
func (c *inflation) withValuesFiles(build memo.Build) memo.Build {
	files := append([]string{c.ValuesFile}, c.AdditionalValuesFiles...)
	if len(c.ValuesInline) > 0 || slices.ContainsFunc(files, isRemote) {
		return build
	}
	build.ChartValues = []repograph.ChartValues{{Release: c.ReleaseName, Namespace: c.Namespace}}
	for _, written := range files {
		if name, inside := tree.Join(c.dir, written); inside && written != "" {
			helm.AddValuesFile(&build, c.view.Source(name))
		}
	}
	return build
}

// locate finds the chart under chartHome, or else among the downloads. The view is nil for a gap.
func (c *inflation) locate() (*tree.View, string, *repograph.Failure) {
	written := path.Join(c.home, c.Name)
	if c.Repo != "" && c.Version != "" {
		written = path.Join(c.home, c.Name+"-"+c.Version, c.Name)
	}
	local, inside := tree.Join(c.dir, written)
	inside = inside && !path.IsAbs(written)
	switch {
	case inside && c.view.IsDir(local):
		return c.view, local, nil
	case c.Repo == "" && inside:
		return nil, "", &repograph.Failure{
			Message: fmt.Sprintf("chart %s has no repo, and %s does not exist", c.Name, cmp.Or(c.view.Source(local), local)),
			Missing: c.view.Source(local), Text: c.Name,
		}
	case c.Repo == "":
		c.gaps = append(c.gaps, repograph.Gap{Kind: repograph.GapOutsideGit, Reason: "chart " + c.Name + " lies outside the repository", Key: written})
		return nil, "", nil
	}
	version := c.Version
	if c.Devel && version == "" {
		version = ">0.0.0-0"
	}
	remote := helm.RemoteChart(c.Repo, c.Name, version)
	chart, err := c.view.Remote(remote)
	if err != nil {
		c.gaps = append(c.gaps, helm.Unfetched(remote, err))
	}
	return chart, ".", nil
}

func (c *inflation) values(chart *tree.View, chartDir string) (values helm.Values, failure *repograph.Failure) {
	switch defaults := path.Join(chartDir, "values.yaml"); {
	case c.ValuesMerge == "replace" && len(c.ValuesInline) > 0:
	case c.ValuesFile != "":
		values, failure = c.readValues(c.ValuesFile)
	case c.ValuesMerge == "merge" && chart != nil && chart.IsFile(defaults):
		values, failure = helm.ReadValues(chart, defaults)
	}
	if failure != nil {
		return nil, failure
	}
	switch c.ValuesMerge {
	case "", "override":
		values = mergeNodes(values, c.ValuesInline)
	case "merge":
		if len(c.ValuesInline) > 0 {
			values = mergeNodes(c.ValuesInline, values)
		}
	case "replace":
		values = helm.Merge(values, c.ValuesInline)
	default:
		return nil, &repograph.Failure{Message: "valuesMerge must be merge, override or replace", Text: "valuesMerge"}
	}
	for _, name := range c.AdditionalValuesFiles {
		more, failure := c.readValues(name)
		if failure != nil {
			return nil, failure
		}
		values = helm.Merge(values, more)
	}
	return values, nil
}

func (c *inflation) readValues(written string) (helm.Values, *repograph.Failure) {
	view := c.view
	name, inside := tree.Join(c.dir, written)
	if isRemote(written) {
		remote := remoteFile(written)
		var err error
		if view, err = c.view.Remote(remote); err != nil {
			c.gaps = append(c.gaps, remoteGap(written, remote, err))
			return nil, nil
		}
		name = view.List(".")[0]
	} else if !inside {
		return nil, &repograph.Failure{Message: "values file " + written + " lies outside the repository", Text: written}
	}
	values, failure := helm.ReadValues(view, name)
	if failure != nil && failure.Path == "" {
		failure.Text = written
	}
	return values, failure
}

// mergeNodes merges values as kustomize does: a null removes the key, so the chart's default returns.
func mergeNodes(under, over helm.Values) helm.Values {
	merged := helm.Merge(under, nil)
	for key, value := range over {
		switch value := value.(type) {
		case nil:
			delete(merged, key)
		case helm.Values:
			below, _ := under[key].(helm.Values)
			merged[key] = mergeNodes(below, value)
		default:
			merged[key] = value
		}
	}
	return merged
}

func remoteGap(entry string, remote repograph.Remote, err error) repograph.Gap {
	gap := tree.RemoteGap(tree.WithoutCredentials(entry)+" is remote", remote, err)
	gap.Key = entry
	return gap
}
