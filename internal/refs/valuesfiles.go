package refs

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// layeredValues is what a chart that could not be rendered gets from values files and ConfigMaps.
type layeredValues struct {
	repograph.ChartValues
	// merged has the owner's own values on top, so that what they override or switch off does not count.
	merged field
	layers []layer
}

// layer is one file or ConfigMap of values.
type layer struct {
	values helm.Values
	at     repograph.Ref
}

// place points at the last layer that writes a value, and at nothing if the owner's manifest overrides it.
func (v layeredValues) place(value field) repograph.Ref {
	for _, l := range slices.Backward(v.layers) {
		if (field{value: l.values}).contains(func(_ string, f field) bool { return f.path == value.path && f.String() == value.String() }) {
			if l.at.Object == nil {
				l.at.Field = value.path
			}
			return l.at.Narrow(value.String())
		}
	}
	return repograph.Ref{}
}

// layeredValuesOf returns the values of each chart that an owner could not render, unless all are in its manifest.
func (x *Index) layeredValuesOf(owner *repograph.Owner) []layeredValues {
	if all, known := x.layered[owner]; known || owner.Complete() {
		return all
	}
	charts, fromConfigMaps := owner.ChartValues, x.configMapLayers(owner)
	if len(charts) == 0 && len(fromConfigMaps) > 0 {
		charts = []repograph.ChartValues{{}}
	}
	var all []layeredValues
	for _, chart := range charts {
		v := layeredValues{ChartValues: chart}
		for _, file := range chart.Files {
			values, _ := helm.ParseValues(file.Text) // the render reports a file that does not parse
			v.layers = append(v.layers, layer{values, repograph.Ref{Revision: owner.Object.Revision, Path: file.Path}})
		}
		if v.layers = append(v.layers, fromConfigMaps...); len(v.layers) > 0 {
			v.merged = x.merge(owner, v)
			all = append(all, v)
		}
	}
	x.layered[owner] = all
	return all
}

func (x *Index) merge(owner *repograph.Owner, v layeredValues) field {
	merged := helm.Values{}
	for _, l := range v.layers {
		merged = helm.Merge(merged, l.values)
	}
	for _, inline := range x.inlineValues(owner) {
		if values, isMapping := inline.value.(helm.Values); isMapping && inline.path.Within(repograph.ParsePath(v.Field)) {
			merged = helm.Merge(merged, values)
		}
	}
	if v.Key == "" {
		return field{value: merged}
	}
	return field{value: merged}.child(v.Key)
}

// configMapLayers returns the whole values files that a HelmRelease takes from ConfigMaps in git.
func (x *Index) configMapLayers(owner *repograph.Owner) []layer {
	var layers []layer
	for _, from := range x.document(owner.Object).all("spec.valuesFrom[]") {
		source := x.graph.Object(configMap.Named(owner.ID.Cluster, owner.ID.Namespace, from.text("name")))
		if source == nil || from.text("kind") != configMap.Kind || from.text("targetPath") != "" {
			continue
		}
		text := x.document(source).at("data").child(cmp.Or(from.text("valuesKey"), "values.yaml"))
		if values, err := helm.ParseValues([]byte(text.String())); err == nil {
			layers = append(layers, layer{values, source.At(text.path)})
		}
	}
	return layers
}

// layeredNames adds what the values files of an owner name.
func (c *collector) layeredNames(owner *repograph.Owner) {
	for _, values := range c.index.layeredValuesOf(owner) {
		inner := &collector{index: c.index, object: c.object, place: c.place, release: cmp.Or(values.Release, c.release), locate: values.place}
		inner.place.Namespace = cmp.Or(values.Namespace, c.place.Namespace)
		inner.usualNames(values.merged, Use{Form: Convention})
		c.uses = append(c.uses, slices.DeleteFunc(inner.uses, func(use Use) bool { return use.At.IsZero() })...)
	}
}
