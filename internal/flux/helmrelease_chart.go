package flux

import (
	"cmp"
	"path"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const (
	helmRepository = "HelmRepository"
	ociRepository  = "OCIRepository"
)

// chartSpec is the spec of a HelmChart, which a HelmRelease holds or names.
type chartSpec struct {
	Chart                    string    `json:"chart"`
	ReconcileStrategy        string    `json:"reconcileStrategy"`
	Version                  scalar    `json:"version"`
	SourceRef                objectRef `json:"sourceRef"`
	ValuesFiles              []string  `json:"valuesFiles"`
	IgnoreMissingValuesFiles bool      `json:"ignoreMissingValuesFiles"`
}

// chartSource is the spec of a HelmRepository or an OCIRepository.
type chartSource struct {
	sourceLogin
	URL  string `json:"url"`
	Type string `json:"type"`
	Ref  struct {
		Digest       scalar `json:"digest"`
		SemVer       scalar `json:"semver"`
		SemverFilter scalar `json:"semverFilter"`
		Tag          scalar `json:"tag"`
	} `json:"ref"`
}

// chartLocation is a chart that is downloaded, or else a path in an artifact.
type chartLocation struct {
	Remote *repograph.Remote
	Path   string
	// ValuesFiles start at the top of the download or artifact.
	ValuesFiles   []string
	IgnoreMissing bool
	// Field is where the HelmRelease chooses the chart.
	Field string
}

// noFiles is what a release whose chart is downloaded reads of the repository.
var noFiles = tree.New(nil, nil)

// chart returns a release's chart in one form, with the namespace of its source filled in. It is
// empty if chartRef names a HelmChart that can't be found.
func (s releaseSpec) chart(holder repograph.ID, find func(repograph.ID) *repograph.Manifest) chartSpec {
	chart := s.Chart.Spec
	if s.ChartRef.Kind == "HelmChart" {
		holder = s.ChartRef.from(holder, sourceGroup)
		chart = *manifest.Spec[chartSpec](find(holder))
	} else if s.ChartRef.Name != "" {
		chart = chartSpec{SourceRef: s.ChartRef}
	}
	chart.SourceRef.Namespace = cmp.Or(chart.SourceRef.Namespace, holder.Namespace)
	return chart
}

func (s releaseSpec) findChart(rev *controller.Revision, live controller.Live, owner *repograph.Owner) (chartLocation, artifact) {
	chart := s.chart(owner.ID, live.Find)
	location := chartLocation{ValuesFiles: chart.ValuesFiles, IgnoreMissing: chart.IgnoreMissingValuesFiles, Field: "spec.chart.spec.chart"}
	if s.ChartRef.Name != "" {
		location.Field = "spec.chartRef.name"
	}
	id := chart.SourceRef.from(owner.ID, sourceGroup)
	switch {
	case id.Name == "":
		return location, noArtifact("its chart is not in git")
	case unknown.Has(chart.Chart):
		return location, noArtifact("its chart %s holds a variable whose value is not in git", chart.Chart)
	case id.Kind != helmRepository && id.Kind != ociRepository:
		location.Path, _ = tree.Join(".", path.Clean("/"+chart.Chart))
		return location, findArtifact(rev, live, owner, chart.SourceRef, chart.Chart)
	}
	source := live.Find(id)
	if source == nil {
		return location, noArtifact("its source %s is not in git", id.Title())
	}
	address := manifest.Spec[chartSource](source)
	ref := address.Ref
	remote := repositoryChart(address.URL, chart.Chart, string(chart.Version))
	remote.NeedsLogin = address.isSet()
	if id.Kind == ociRepository {
		remote.Version = string(cmp.Or(ref.Digest, ref.SemVer, ref.Tag, "latest"))
		remote.Match = versionMatch(ref.Digest == "" && ref.SemVer != "")
	}
	switch {
	case id.Kind == helmRepository && strings.HasPrefix(address.URL, "oci://") && address.Type != "oci":
		return location, artifact{failure: &repograph.Failure{
			Message: id.Title() + " has an oci:// URL without `type: oci`, which source-controller refuses",
			Help:    "set `spec.type: oci` on " + id.Title(), Field: location.Field,
		}}
	case unknown.Has(remote.URL + remote.Version):
		return location, noArtifact("the address or version of its chart holds a variable whose value is not in git")
	case ref.SemverFilter != "" && ref.Digest == "":
		return location, noArtifact("%s chooses its tag with semverFilter", id.Title())
	}
	location.Remote = &remote
	return location, artifact{files: noFiles}
}

// absence returns the build of a chart that fetch has never tried, or nil.
func (c chartLocation) absence(remotes tree.Remotes) *memo.Build {
	if c.Remote == nil || remotes != nil && remotes.Digest(*c.Remote) != "" {
		return nil
	}
	return &memo.Build{Gaps: []repograph.Gap{helm.Unfetched(*c.Remote, tree.ErrNotFetched)}}
}

// open returns the files that hold the chart, and the release with the defaults that valuesFiles give it.
// If it can't, it returns the build that says why.
func (c chartLocation) open(view *tree.View, release helm.Release) (*tree.View, helm.Release, *memo.Build) {
	if c.Remote != nil {
		var err error
		if view, err = view.Remote(*c.Remote); err != nil {
			return nil, release, &memo.Build{Gaps: []repograph.Gap{helm.Unfetched(*c.Remote, err)}}
		}
	}
	if len(c.ValuesFiles) > 0 {
		release.Defaults = helm.Merge(helm.Values{}, release.Defaults) // they replace values.yaml even if all are missing
	}
	for _, written := range c.ValuesFiles {
		name := valuesFileName(written)
		if c.IgnoreMissing && !view.IsFile(name) {
			continue
		}
		values, failure := helm.ReadValues(view, name)
		if failure != nil {
			if failure.Path == "" && strings.HasPrefix(c.Field, "spec.chart.") {
				failure.Field, failure.Text = "spec.chart.spec.valuesFiles", written
			}
			return nil, release, new(memo.Failed(*failure))
		}
		release.Defaults = helm.Merge(release.Defaults, values)
	}
	return view, release, nil
}

func (c chartLocation) render(view *tree.View, release helm.Release) memo.Build {
	view, release, failed := c.open(view, release)
	if failed != nil {
		return *failed
	}
	return helm.Render(view, cmp.Or(c.Path, "."), release)
}

func (c chartLocation) askedAPIs(view *tree.View) memo.Build {
	if view, _, failed := c.open(view, helm.Release{}); failed == nil {
		return memo.Build{Listed: helm.AskedAPIs(view, cmp.Or(c.Path, "."))}
	}
	return memo.Build{}
}

// valuesFileName returns the path of an entry of valuesFiles, which can't lead out of the artifact.
func valuesFileName(written string) string {
	name, _ := tree.Join(".", path.Clean("/"+written))
	return name
}
