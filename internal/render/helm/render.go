// Package helm renders charts in memory with Helm's own engine. It uses no network and no cluster,
// and a chart gives the same output every time.
package helm

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Release is all that a render depends on besides the chart's files.
type Release struct {
	Name, Namespace string
	// Values are laid over the chart's own. Render does not change them.
	Values Values
	// Defaults, unless nil, take the place of the chart's values.yaml.
	Defaults Values
	SkipCRDs bool
	// SkipTests leaves out the test hooks.
	SkipTests bool
	// SkipSchema does not check the values against values.schema.json.
	SkipSchema bool
	// KubeVersion and APIVersions describe the cluster. The default is a recent one with the built-in APIs.
	KubeVersion string
	APIVersions []string
	// Installed is set where Helm itself installs the release, as under Flux: the revision grows with
	// each upgrade, and lookup sees the cluster. Otherwise the render is that of helm template.
	Installed bool
	// RefusesEmpty fails on a document that is {}, which Helm passes over and Argo CD does not.
	RefusesEmpty bool
	// VersionMetadata, if set, follows a plus sign in the version that the templates see.
	VersionMetadata string
}

// Render returns the objects of the chart in a directory or .tgz file, hooks included. A failure with no Path
// lies inside remote content or in the release's settings, and the caller places it.
func Render(view *tree.View, dir string, release Release) memo.Build {
	build := renderChart(view, dir, release)
	if build.Failure != nil && release.KubeVersion != "" {
		release.KubeVersion = ""
		build.Failure.ForVersion = renderChart(view, dir, release).Failure == nil
	}
	return build
}

func renderChart(view *tree.View, dir string, release Release) memo.Build {
	c, failure := load(view, dir, release.Values)
	if failure != nil && failure.Message == tooLarge {
		return memo.Unknown(repograph.GapLimit, "%s", tooLarge)
	}
	if failure == nil {
		failure = c.checkRequirements(release)
	}
	if failure != nil {
		return memo.Failed(*failure)
	}
	if release.Defaults != nil {
		c.Values = release.Defaults
	}
	if err := chartutil.ProcessDependencies(c.Chart, release.Values); err != nil {
		return memo.Failed(c.valuesFailure(err))
	}
	c.index(c.Chart)
	if failure := c.checkSchemas(release); failure != nil {
		return memo.Failed(*failure)
	}
	version := c.Metadata.Version
	c.addVersionMetadata(release.VersionMetadata)
	build := c.render(release, false)
	if release.Installed && (c.mentions(".IsInstall") || c.mentions(".IsUpgrade")) {
		// Which of the two runs depends on what is deployed, so the objects come from the one that works.
		switch upgrade := c.render(release, true); {
		case build.Failure == nil:
			build.UpgradeFailure = upgrade.Failure
		case upgrade.Failure == nil:
			upgrade.InstallFailure = build.Failure
			build = upgrade
		}
	}
	build.Chart, build.ChartVersion = c.Name(), version
	if len(build.Gaps) > 0 {
		build.Gaps = WithScope(build.Gaps, ScopeOf(release.Namespace, Merge(c.Values, release.Values)))
		c.digestValues(build.Gaps, release)
	}
	for _, dependency := range c.absent {
		if slices.Contains(c.Metadata.Dependencies, dependency) {
			build.ChartValues = append(build.ChartValues, repograph.ChartValues{Key: dependency.Name})
		}
	}
	if defaults := path.Join(dir, "values.yaml"); len(build.ChartValues) > 0 && release.Defaults == nil && view.IsFile(defaults) {
		AddValuesFile(&build, view.Source(defaults))
	}
	return build
}

// AddValuesFile records that the charts among a build's gaps get a file of the repository, on top of those before.
func AddValuesFile(build *memo.Build, source string) {
	for i, chart := range build.ChartValues {
		if source != "" {
			build.ChartValues[i].Files = append(slices.Clip(chart.Files), repograph.ValuesFile{Path: source})
		}
	}
}

// checkRequirements refuses a lock file that is out of date, and a cluster that the chart rules out.
func (c *chartFiles) checkRequirements(release Release) *repograph.Failure {
	if stale := c.staleLock; stale != nil && (!release.Installed || strings.HasPrefix(stale.Repository, "file://")) {
		return &repograph.Failure{
			Message: "Chart.lock has another version of " + stale.Name + " than Chart.yaml asks for", Path: c.metadataPath, Text: stale.Version,
			Help: "run `helm dependency update`, and commit Chart.lock",
		}
	}
	if wanted := c.Metadata.KubeVersion; wanted != "" && release.KubeVersion != "" && !chartutil.IsCompatibleRange(wanted, release.KubeVersion) {
		return &repograph.Failure{
			Message: fmt.Sprintf("the chart needs Kubernetes %s, and the cluster is %s", wanted, release.KubeVersion), Path: c.metadataPath, Text: wanted,
			Help: "use a version of the chart that supports the cluster",
		}
	}
	return nil
}

// RenderRemote is Render for a chart that fetch downloads. Until it has, the chart is a gap.
func RenderRemote(view *tree.View, remote repograph.Remote, release Release) memo.Build {
	files, err := view.Remote(remote)
	if err != nil {
		gaps := WithScope([]repograph.Gap{Unfetched(remote, err)}, ScopeOf(release.Namespace, release.Values))
		return memo.Build{Gaps: gaps, ChartValues: []repograph.ChartValues{{}}}
	}
	return Render(files, ".", release)
}

// Unfetched makes the gap for a remote chart that can't be opened.
func Unfetched(remote repograph.Remote, err error) repograph.Gap {
	name := strings.TrimSuffix(remote.URL, "/")
	if remote.Name != "" {
		name += "/" + remote.Name
	}
	name = strings.TrimSpace(tree.WithoutCredentials(name) + " " + remote.Version)
	gap := tree.RemoteGap("chart "+name, remote, err)
	gap.Key = "chart " + name
	return gap
}

// Hooks returns the events of a Helm hook, and nothing for an ordinary object.
func Hooks(m *repograph.Manifest) []string { return annotationList(m, "helm.sh/hook") }

// HookDeletePolicies returns the delete policies that a hook lists.
func HookDeletePolicies(m *repograph.Manifest) []string {
	return annotationList(m, "helm.sh/hook-delete-policy")
}

// InCRDsFolder reports whether an object comes from a chart's crds/, which Helm installs apart from the release.
func InCRDsFolder(m *repograph.Manifest) bool {
	file := "/" + m.Origin.Path + m.Origin.Template
	return strings.Contains(file, "/crds/") && !strings.Contains(file, "/templates/")
}

// Keep is the annotation that has Helm leave an object behind.
var Keep = repograph.Annotation{Key: "helm.sh/resource-policy", Value: "keep"}

func annotationList(m *repograph.Manifest, key string) []string {
	return strings.Fields(strings.ToLower(strings.ReplaceAll(m.Annotations[key], ",", " ")))
}

func isTest(m *repograph.Manifest) bool {
	return slices.ContainsFunc(Hooks(m), func(event string) bool { return strings.HasPrefix(event, "test") })
}

// render runs the templates until what is left of them succeeds, or a failure is certain.
func (c *chartFiles) render(release Release, upgrade bool) memo.Build {
	capabilities, err := capabilitiesOf(release)
	if err != nil {
		return memo.Failed(repograph.Failure{Message: fmt.Sprintf("%q is not a Kubernetes version", release.KubeVersion)})
	}
	run := &execution{release: release, capabilities: capabilities, upgrade: upgrade}
	build := memo.Build{Gaps: slices.Clone(c.gaps)}
	for {
		manifests, fault := run.manifests(c)
		switch {
		case fault == nil:
			run.markVarying(c, manifests)
			build.Manifests = manifests
			return build
		case fault.limit:
			return memo.Unknown(repograph.GapLimit, "chart %s %s", c.Name(), fault.message)
		case !fault.syntax && c.needsAbsent(fault) && c.drop(fault.template):
			where := c.templates[fault.template].origin
			name := cmp.Or(where.Path, where.Template)
			gap := c.gaps[0]
			gap.Reason, gap.Key = name+" needs a dependency that is not downloaded", "template "+name
			build.Gaps = append(build.Gaps, gap)
		case !fault.syntax && run.assumeAPIs(c):
		case !fault.syntax && release.Installed && run.lookedUp:
			build.Gaps = append(build.Gaps, repograph.Gap{Kind: repograph.GapOutsideGit, Reason: fmt.Sprintf("chart %s reads the cluster with lookup, and fails without it", c.Name())})
			return build
		default:
			failure := c.failure(fault, release.Values)
			failure.AsksForValues = fault.isRefusal
			return memo.Failed(failure)
		}
	}
}

// Certain keeps those objects of a render that another guess at its unknown values also gives. The rest become a gap.
func Certain(build, other memo.Build, kind repograph.GapKind) memo.Build {
	if other.Failure != nil {
		return build // the chart rules that guess out
	}
	certain := map[repograph.ID]bool{}
	for _, m := range other.Manifests {
		certain[identify(m)] = true
	}
	var uncertain []string
	build.Manifests = slices.DeleteFunc(slices.Clone(build.Manifests), func(m *repograph.Manifest) bool {
		if !certain[identify(m)] {
			uncertain = append(uncertain, identify(m).Title())
		}
		return !certain[identify(m)]
	})
	if len(uncertain) > 0 {
		names := strings.Join(uncertain, ", ")
		build.Gaps = append(build.Gaps, repograph.Gap{Kind: kind, Reason: "a value that is not in git decides whether its chart gives " + names, Key: names})
	}
	return build
}

func identify(m *repograph.Manifest) repograph.ID {
	return manifest.GroupKind(m).Named("", m.Namespace, m.Name)
}
