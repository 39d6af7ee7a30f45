package kustomize

import (
	"path"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// UnusedValues returns the values of a build's helmCharts that have no effect. It leaves out a file that
// several of them read, since one may use what another does not.
func UnusedValues(view *tree.View, spec Spec) []memo.UnusedValue {
	var unused []memo.UnusedValue
	readers := map[string]int{}
	p := newPlan(view, spec)
	p.renderChart = func(c *inflation) memo.Build {
		layers := c.layers()
		for _, layer := range layers {
			if layer.Field == "" && layer.File != "" {
				readers[layer.File]++
			}
		}
		unused = append(unused, helm.Place(c.unusedValues(), layers)...)
		return memo.Build{}
	}
	if p.addTop() != nil {
		return nil
	}
	return slices.DeleteFunc(unused, func(value memo.UnusedValue) bool { return readers[value.File] > 1 })
}

func (c *inflation) unusedValues() []memo.UnusedValue {
	chart, chartDir, failure := c.locate()
	if failure != nil || chart == nil {
		return nil
	}
	values, failure := c.values(chart, chartDir)
	if failure != nil || len(c.gaps) > 0 {
		return nil
	}
	return helm.UnusedValues(chart, chartDir, c.release(values))
}

// layers returns the places where an entry of helmCharts sets values, the one that wins last.
func (c *inflation) layers() []helm.Layer {
	fromFile := func(written string) helm.Layer {
		if written == "" || isRemote(written) {
			return helm.Layer{}
		}
		values, _ := c.readValues(written) // the build reports one that can't be read
		return helm.Layer{Values: values, File: c.view.Source(path.Join(c.dir, written))}
	}
	inline := helm.Layer{Values: c.ValuesInline}
	if file, found := File(c.view, c.dir); found && c.view.Source(file) != "" {
		inline.File, inline.Field = c.view.Source(file), repograph.Path("helmCharts").Index(c.position).Key("valuesInline")
	}
	layers := []helm.Layer{fromFile(c.ValuesFile), inline}
	for _, written := range c.AdditionalValuesFiles {
		layers = append(layers, fromFile(written))
	}
	return layers
}
