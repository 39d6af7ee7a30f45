package locate

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// chartFields are where an owner chooses a chart's version and values, the version first.
var chartFields = []string{
	"spec.chart.spec.version", "spec.source.targetRevision", "spec.chartRef.name", "spec.chart.spec.chart",
	"spec.values", "spec.valuesFrom", "spec.postRenderers", "spec.source.helm",
}

// sourceFields are where a source chooses a version.
var sourceFields = []string{"spec.ref.tag", "spec.ref.semver", "spec.ref.commit", "spec.ref.digest", "spec.ref", "spec.version"}

// chartSetting returns the line by which a user controls a remote template: the setting that the
// change alters, or else the chart's version.
func (l *Locator) chartSetting(rev *revision, owner *repograph.Owner) repograph.Ref {
	var settings []repograph.Ref
	for _, reference := range owner.References {
		if source := rev.graph.Object(reference.Target); source != nil && reference.Role == repograph.Source {
			for _, field := range sourceFields {
				settings = append(settings, source.Ref(field))
			}
		}
	}
	sources, _ := valueOf(owner.Object, "spec.sources").([]any)
	for i, source := range sources {
		if renderedChild(source, "ref") == nil {
			at := repograph.Path("spec.sources").Index(i)
			settings = append(settings, owner.Object.At(at.Key("targetRevision")), owner.Object.At(at.Key("helm")))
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
	return cmp.Or(first, owner.Ref("spec.sourceRef"))
}

func valueOf(object *repograph.Object, field repograph.Path) any {
	return field.ValueIn(manifest.FieldsOf(object.Manifest))
}

// placeOfInflatedChart finds the entry of helmCharts, or the dependency of a chart in the
// repository, that a remote template belongs to.
func (r *revision) placeOfInflatedChart(object *repograph.Object) (Place, bool) {
	template := "/" + object.Manifest.Origin.Template
	for _, name := range object.Owner.Inputs {
		key := "helmCharts"
		if strings.HasSuffix("/"+name, "/Chart.yaml") {
			key = "dependencies"
		} else if !source.IsKustomization(name) {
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

// placeOfRemoteBase finds the URL in an owner's kustomization files that an object comes from:
// one that the change edits, or else the first.
func (l *Locator) placeOfRemoteBase(rev *revision, owner *repograph.Owner) (Place, bool) {
	other := l.base
	if rev == l.base {
		other = l.head
	}
	var first Place
	for _, f := range rev.kustomizations(owner) {
		root := f.nodes()[0]
		for _, item := range slices.Concat(items(child(root, "resources")), items(child(root, "bases")), items(child(root, "components"))) {
			if !remoteEntry.MatchString(item.Value) {
				continue
			}
			if !strings.Contains(other.file(f.path).text, item.Value) {
				return f.placeOfNode(item), true
			}
			first = cmp.Or(first, f.placeOfNode(item))
		}
	}
	return first, first.Path != ""
}

var remoteEntry = regexp.MustCompile(`://|^git@|^github\.com[/:]`)
