package locate

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// chartFields are where an owner chooses a chart's version and values, the version first.
var chartFields = []string{
	"spec.chart.spec.version", "spec.source.targetRevision", "spec.chartRef.name", "spec.chart.spec.chart",
	"spec.values", "spec.valuesFrom", "spec.postRenderers", "spec.source.helm",
}

// chartSetting gives the line by which a user controls a remote template: the setting that the
// change alters, or else the chart's version.
func (l *Locator) chartSetting(rev *revision, owner *repograph.Owner) repograph.Ref {
	var settings []repograph.Ref
	for _, reference := range owner.References {
		if source := rev.graph.Object(reference.Target); source != nil && reference.Target.Kind == "OCIRepository" {
			settings = append(settings, source.Ref("spec.ref.tag"), source.Ref("spec.ref"))
		}
	}
	sources, _ := renderedAt(manifest.FieldsOf(owner.Object.Manifest), steps("spec.sources")).([]any)
	for i, source := range sources {
		if renderedChild(source, "ref") == nil {
			settings = append(settings, owner.Ref(fmt.Sprintf("spec.sources[%d].targetRevision", i)), owner.Ref(fmt.Sprintf("spec.sources[%d].helm", i)))
		}
	}
	for _, field := range chartFields {
		settings = append(settings, owner.Ref(field))
	}
	var first repograph.Ref
	for _, setting := range settings {
		value := valueOf(setting.Object, setting.Field)
		if value == nil {
			continue
		}
		if before := l.change.Base.Object(setting.Object.ID); before != nil && !reflect.DeepEqual(valueOf(before, setting.Field), value) {
			return setting
		}
		if setting.Object == owner.Object {
			first = cmp.Or(first, setting)
		}
	}
	return cmp.Or(first, owner.Ref(""))
}

func valueOf(object *repograph.Object, field string) any {
	return renderedAt(manifest.FieldsOf(object.Manifest), steps(field))
}

// placeOfInflatedChart finds the entry of helmCharts, or the dependency of a chart in the
// repository, that a remote template belongs to.
func (r *revision) placeOfInflatedChart(object *repograph.Object) (Place, bool) {
	template := "/" + object.Manifest.Origin.Template
	for _, name := range object.Owner.Inputs {
		key := "helmCharts"
		if strings.HasSuffix("/"+name, "/Chart.yaml") {
			key = "dependencies"
		} else if !isKustomization(name) {
			continue
		}
		for _, root := range r.file(name).nodes() {
			for _, chart := range items(child(root, key)) {
				if strings.Contains(template, "/"+cmp.Or(scalar(chart, "alias"), scalar(chart, "name"))+"/") {
					return r.file(name).placeOfNode(cmp.Or(child(chart, "version"), chart)), true
				}
			}
		}
	}
	return Place{}, false
}
