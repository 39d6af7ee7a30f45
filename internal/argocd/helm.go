package argocd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/render/sops"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const (
	chartFile      = "Chart.yaml"
	maxReleaseName = 53
)

// chart is all that the render of a Helm source depends on.
type chart struct {
	Dir, Field string
	Release    helm.Release
	Files      []valuesFile
	// Inline is the values or valuesObject, and InlineField says which.
	Inline, InlineField string
	Parameters          []helmParameter
	FileParameters      []valuesFile
}

// chartSettings also returns what it read on the way, or what keeps the chart from being rendered.
func (r *renderer) chartSettings(at checkout, dir string, s source, all []source) (chart, memo.Build) {
	o, expand := s.Helm, r.environment(s)
	c := chart{Dir: dir, Field: s.field, Inline: o.Values, InlineField: "values", Release: helm.Release{
		Name:      cmp.Or(o.ReleaseName, r.owner.ID.Name),
		Namespace: cmp.Or(o.Namespace, appOf(r.owner.Object.Manifest).Destination.Namespace),
		SkipCRDs:  o.SkipCRDs, SkipTests: o.SkipTests, SkipSchema: o.SkipSchemaValidation, KubeVersion: cmp.Or(o.KubeVersion, r.kubernetesVersion()),
		APIVersions: o.APIVersions, RefusesEmpty: !r.owner.Assumed && r.live != nil,
	}}
	if name := c.Release.Name; len(name) > maxReleaseName && !unknown.Has(name) {
		return c, memo.Failed(repograph.Failure{
			Message: fmt.Sprintf("Helm refuses a release name of more than %d characters", maxReleaseName),
			Help:    "set a shorter `helm.releaseName`", Field: "metadata.name",
		})
	}
	if len(o.APIVersions) == 0 && r.live != nil {
		c.Release.APIVersions = controller.ServedAPIs(r.live, r.destinationCluster(), r.askedAPIs(at, dir))
	}
	if unknown.Has(c.Release.KubeVersion) {
		c.Release.KubeVersion = ""
	}
	if len(o.ValuesObject) > 0 && string(o.ValuesObject) != "null" {
		c.Inline, c.InlineField = string(o.ValuesObject), "valuesObject"
	}
	for _, parameter := range o.Parameters {
		parameter.Value = expand(parameter.Value)
		c.Parameters = append(c.Parameters, parameter)
	}
	files := &valuesFinder{renderer: r, chart: at, dir: dir, sources: all, expand: expand}
	c.Files, c.FileParameters = files.valueFiles(s), files.fileParameters(s)
	if files.trouble.Failure != nil || len(files.trouble.Gaps) > 0 {
		return c, files.trouble
	}
	return c, memo.Build{Inputs: files.inputs}
}

func (r *renderer) chart(at checkout, dir string, s source, all []source) memo.Build {
	c, rest := r.chartSettings(at, dir, s, all)
	if rest.Failure != nil || len(rest.Gaps) > 0 {
		return rest
	}
	build := memoised(r, at, c, func(view *tree.View) memo.Build { return c.render(view, at) })
	build.Inputs = slices.Concat(build.Inputs, rest.Inputs)
	if r.owner.Object.Manifest.Inferred != repograph.NotInferred {
		build.UnknownValues = append(slices.Clip(build.UnknownValues), "any value that git does not hold")
	}
	r.probes = append(r.probes, r.probeChart(at, c))
	return build
}

// render returns the objects that don't depend on what an encrypted value is.
func (c chart) render(view *tree.View, at checkout) memo.Build {
	secrets := &encryptedValues{guess: true}
	build := c.renderWith(view, at, secrets)
	if secrets.hasBoolean && build.Failure == nil && build.PossibleFailure == nil {
		other := c.renderWith(view, at, &encryptedValues{})
		other.Gaps, other.Failure = nil, cmp.Or(other.Failure, other.PossibleFailure)
		onlyInOther := helm.Certain(other, build, repograph.GapEncrypted).Gaps
		build = helm.Certain(build, other, repograph.GapEncrypted)
		build.Gaps = append(build.Gaps, onlyInOther...)
	}
	build.MadeUnknown = secrets.found
	return build
}

// encryptedValues is what a render finds in values files that SOPS has encrypted.
type encryptedValues struct {
	// guess stands for each encrypted boolean.
	guess             bool
	found, hasBoolean bool
}

func (c chart) renderWith(view *tree.View, at checkout, secrets *encryptedValues) memo.Build {
	files, release := at.open(view), c.Release
	var failure *repograph.Failure
	if release.Values, failure = c.values(view, files, secrets); failure != nil {
		return c.placed(memo.Failed(*failure))
	}
	var build memo.Build
	if files == nil {
		build = helm.RenderRemote(view, *at.Remote, release)
	} else {
		build = helm.Render(files, c.Dir, release)
	}
	build = c.placed(c.withValuesFiles(view, build))
	build.UnknownValues = manifest.UnknownFields(release)
	switch {
	case build.Failure != nil && build.Failure.Missing != "":
		return build
	case secrets.found:
		return build.Doubted(repograph.GapEncrypted, "without its encrypted values")
	case len(build.UnknownValues) > 0:
		return build.Doubted(repograph.GapOutsideGit, "without the values that are not in git")
	}
	return build
}

// placed points a failure that no file causes at the source.
func (c chart) placed(build memo.Build) memo.Build {
	if build.Failure != nil && build.Failure.Field == helm.ValuesField {
		build.Failure.Field = c.Field + ".helm"
	}
	return checkout{}.place(build, c.Field)
}

// withValuesFiles tells which files the charts among a build's gaps get, unless one that can't be seen may override them.
func (c chart) withValuesFiles(view *tree.View, build memo.Build) memo.Build {
	for _, file := range c.Files {
		if file.Content != nil || file.InChart && len(build.ChartValues) > 0 && build.ChartValues[0].Key == "" {
			build.ChartValues = nil
		} else if len(build.ChartValues) > 0 && view.IsFile(file.Path) {
			helm.AddValuesFile(&build, view.Source(file.Path))
		}
	}
	for i := range build.ChartValues {
		build.ChartValues[i].Field = c.Field
	}
	return build
}

// values lays the files, the inline values and the parameters over each other, in that order.
func (c chart) values(view, chartFiles *tree.View, secrets *encryptedValues) (helm.Values, *repograph.Failure) {
	values := helm.Values{}
	for _, file := range c.Files {
		data, failure := file.read(view, chartFiles)
		if failure != nil {
			return nil, failure
		}
		layer, err := helm.ParseValues(data)
		if err != nil {
			return nil, file.unparsable(view, chartFiles, err)
		}
		if sops.IsEncrypted(layer) {
			secrets.found, secrets.hasBoolean = true, sops.Placeholders(layer, secrets.guess) || secrets.hasBoolean
		}
		values = helm.Merge(values, layer)
	}
	inline, err := helm.ParseValues([]byte(c.Inline))
	if err != nil {
		return nil, &repograph.Failure{Message: "its inline values: " + err.Message, Field: c.Field + ".helm." + c.InlineField}
	}
	values = helm.Merge(values, inline)
	return values, cmp.Or(c.setParameters(values), c.setFiles(values, view, chartFiles))
}

func (c chart) setParameters(values helm.Values) *repograph.Failure {
	for i, parameter := range c.Parameters {
		set := helm.Set
		if parameter.ForceString {
			set = helm.SetString
		}
		if err := set(values, cmp.Or(parameter.Assignment, parameter.Name+"="+escapeCommas(parameter.Value))); err != nil {
			return &repograph.Failure{Message: fmt.Sprintf("parameter %s: %v", parameter.Name, err), Field: fmt.Sprintf("%s.helm.parameters[%d]", c.Field, i)}
		}
	}
	return nil
}

func (c chart) setFiles(values helm.Values, view, chartFiles *tree.View) *repograph.Failure {
	for _, file := range c.FileParameters {
		data, failure := file.read(view, chartFiles)
		if failure != nil {
			return failure
		}
		if err := helm.SetLiteral(values, file.Parameter+"="+string(data)); err != nil {
			return &repograph.Failure{Message: fmt.Sprintf("parameter %s: %v", file.Parameter, err), Field: file.Field}
		}
	}
	return nil
}

// escapeCommas keeps a value whole in --set, unless it is a list in braces.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, ",", `\,`).Replace(value)
}
