package argocd

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/render/sops"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// askedAPIs returns the APIs that a chart may ask the cluster about.
func (r *renderer) askedAPIs(at checkout, dir string) []string {
	type question struct{ APIsOf string }
	return memoised(r, at, question{dir}, func(view *tree.View) memo.Build {
		if files := at.open(view); files != nil {
			return memo.Build{Listed: helm.AskedAPIs(files, dir)}
		}
		return memo.Build{}
	}).Listed
}

// valuesProbe finds the unused values of the charts of one source. The Inputs of its build are the files that it read.
type valuesProbe func() memo.Build

// unusedValues is the key under which a probe is remembered.
type unusedValues[Settings any] struct{ Of Settings }

func (r *renderer) probeChart(at checkout, c chart) valuesProbe {
	return func() memo.Build {
		return memoised(r, at, unusedValues[chart]{c}, func(view *tree.View) memo.Build {
			return memo.Build{UnusedValues: c.unusedValues(view, at)}
		})
	}
}

func (r *renderer) probeKustomization(at checkout, spec kustomize.Spec) valuesProbe {
	return func() memo.Build {
		if at.Pin != "" || at.Remote != nil {
			return memo.Build{} // its values are not in this revision
		}
		return memoised(r, at, unusedValues[kustomize.Spec]{spec}, func(view *tree.View) memo.Build {
			return memo.Build{UnusedValues: kustomize.UnusedValues(view, spec)}
		})
	}
}

// unusedValues runs the probes. It leaves out a file that several sources read, since one may use what another does not.
func (r *renderer) unusedValues(_ *repograph.Graph, owner *repograph.Owner) []repograph.UnusedValue {
	var found []memo.UnusedValue
	readers := map[string]int{}
	for _, probe := range r.probes {
		build := probe()
		found = append(found, build.UnusedValues...)
		for _, file := range build.Inputs {
			readers[file]++
		}
	}
	var unused []repograph.UnusedValue
	for _, value := range found {
		if readers[value.File] < 2 {
			unused = append(unused, value.Of(owner))
		}
	}
	return unused
}

// unusedValues finds the values of a Helm source that have no effect, each at the last layer that sets it.
func (c chart) unusedValues(view *tree.View, at checkout) []memo.UnusedValue {
	files, release := at.open(view), c.Release
	var failure *repograph.Failure
	if release.Values, failure = c.values(view, files, &encryptedValues{guess: true}); failure != nil || files == nil {
		return nil
	}
	found := helm.UnusedValues(files, c.Dir, release)
	if len(found) == 0 {
		return nil
	}
	layers := c.layers(view, files)
	return slices.DeleteFunc(helm.Place(found, layers), func(value memo.UnusedValue) bool {
		return value.File != "" && at.Pin != "" && at.Remote == nil // a file of another ref
	})
}

// layers returns each place that sets values, in the order in which Helm reads them. All of them have rendered.
func (c chart) layers(view, chartFiles *tree.View) []helm.Layer {
	var layers []helm.Layer
	for _, file := range c.Files {
		data, _ := file.read(view, chartFiles)
		layer := helm.Layer{}
		layer.Values, _ = helm.ParseValues(data)
		switch {
		case file.Content != nil:
			layer.Field, layer.IsFlat = repograph.ParsePath(file.Field), true
		case file.InChart:
			layer.File = chartFiles.Source(file.Path)
		default:
			layer.File = view.Source(file.Path)
		}
		if sops.IsEncrypted(layer.Values) {
			delete(layer.Values, "sops")
		}
		layers = append(layers, layer)
	}
	options := repograph.ParsePath(c.Field).Key("helm")
	inline, _ := helm.ParseValues([]byte(c.Inline))
	layers = append(layers, helm.Layer{Values: inline, Field: options.Key(c.InlineField)})
	for i, parameter := range c.Parameters {
		values := helm.Values{}
		_ = chart{Parameters: []helmParameter{parameter}}.setParameters(values)
		layers = append(layers, helm.Layer{Values: values, Field: options.Key("parameters").Index(i).Key("name"), IsFlat: true})
	}
	for _, file := range c.FileParameters {
		values := helm.Values{}
		_ = helm.SetLiteral(values, file.Parameter+"=file")
		layers = append(layers, helm.Layer{Values: values, Field: repograph.ParsePath(file.Field), IsFlat: true})
	}
	return layers
}
