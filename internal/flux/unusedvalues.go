package flux

import (
	"cmp"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// valuesProbe is all that the search for a release's unused values depends on besides its files.
type valuesProbe struct {
	Chart   chartLocation
	Release helm.Release
}

// in returns the search in some files. It gives each value at the last layer that sets it.
func (p valuesProbe) in(rev *controller.Revision, files *tree.Tree) controller.ValuesProbe {
	return func(g *repograph.Graph, owner *repograph.Owner) []repograph.UnusedValue {
		found := rev.Cache.Build(rev.View(files), p, p.run).UnusedValues
		if len(found) == 0 {
			return nil
		}
		var unused []repograph.UnusedValue
		for _, value := range helm.Place(found, valuesLayers(g, owner)) {
			if value.File != "" && owner.Pin != "" {
				continue // a file of another ref
			}
			placed := value.Of(owner)
			if value.ConfigMap != "" {
				placed.At.Object = g.Object(repograph.ConfigMap.Named(owner.ID.Cluster, owner.ID.Namespace, value.ConfigMap))
			}
			unused = append(unused, placed)
		}
		return unused
	}
}

func (p valuesProbe) run(view *tree.View) memo.Build {
	view, release, failed := p.Chart.open(view, p.Release)
	if failed != nil {
		return memo.Build{}
	}
	found := helm.UnusedValues(view, cmp.Or(p.Chart.Path, "."), release)
	for _, written := range p.Chart.ValuesFiles {
		name := valuesFileName(written)
		values, _ := helm.ReadValues(view, name) // one that is missing may be, and sets nothing
		for i, value := range found {
			if value.Value.ValueIn(values) != nil && value.Value.ValueIn(release.Values) == nil && view.Source(name) != "" {
				found[i].File, found[i].Field = view.Source(name), value.Key
			}
		}
	}
	return memo.Build{UnusedValues: found}
}

// valuesLayers returns the places where a HelmRelease and its ConfigMaps set values, the one that wins last.
func valuesLayers(g *repograph.Graph, owner *repograph.Owner) []helm.Layer {
	var files, targets []helm.Layer
	for i, from := range releaseSpecOf(owner).ValuesFrom {
		if from.TargetPath != "" {
			values := helm.Values{}
			_ = from.set(values, "value") // it has rendered
			field := repograph.Path("spec.valuesFrom").Index(i).Key("targetPath")
			targets = append(targets, helm.Layer{Values: values, Field: field, IsFlat: true})
		} else if source := g.Object(from.id(owner.ID)); source != nil {
			key := from.key()
			data, _ := readableData(source.Manifest)
			values, _ := helm.ParseValues([]byte(data[key]))
			files = append(files, helm.Layer{Values: values, Field: repograph.Path("data").Key(key), ConfigMap: source.ID.Name})
		}
	}
	inline := helm.Layer{Values: inlineValues(owner.Object.Manifest), Field: "spec.values"}
	return append(append(files, inline), targets...)
}
