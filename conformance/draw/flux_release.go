package draw

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

// release is the spec of a HelmRelease whose chart is in git.
type release struct {
	chart       *folder
	releaseName string
	suspend     bool
	// onEveryCommit sets reconcileStrategy to Revision.
	onEveryCommit bool
	// remediation is the strategy for an upgrade that fails, or "" for none.
	remediation string
	// valuesFrom is "required" or "optional" if a ConfigMap turns persistence on.
	valuesFrom string
	// noValuesMap is set once that ConfigMap has left git.
	noValuesMap bool
}

// wrapInRelease moves a folder's workloads into a new chart, which it returns, and puts a HelmRelease in their place.
func wrapInRelease(d dice, f *folder) *folder {
	c := &folder{
		team: f.team, dir: "charts/" + f.team, format: chart,
		namespace: f.namespace, explicit: f.explicit, followsRelease: f.followsRelease,
	}
	c.objects = slices.DeleteFunc(slices.Clone(f.objects), func(o *object) bool { return o.kind == namespace })
	f.objects = slices.DeleteFunc(f.objects, func(o *object) bool { return o.kind != namespace })
	r := &release{
		chart: c, releaseName: maybe(d, "release-name", 40, f.team), onEveryCommit: d.chance("revision", 25),
		remediation: maybe(d, "remediation", 30, "rollback", "rollback", "uninstall"),
	}
	if c.find(claim) != nil {
		r.valuesFrom = maybe(d, "values-from", 20, "required", "optional")
	}
	if r.valuesFrom != "" {
		c.noPersistence, c.inOwnValues = true, true
	}
	f.objects = append(f.objects, &object{kind: helmRelease, team: f.team, release: r})
	return c
}

func (r *release) spec(o *object) fields {
	spec := fields{
		"interval": "1h", "releaseName": r.releaseName, "suspend": r.suspend, "values": r.chart.values(),
		"chart": fields{"spec": fields{
			"chart": "./" + r.chart.path(), "reconcileStrategy": choose(r.onEveryCommit, "Revision", ""),
			"sourceRef": fields{"kind": "GitRepository", "name": fluxNamespace, "namespace": fluxNamespace},
		}},
	}
	if r.remediation != "" {
		spec["install"] = fields{"remediation": fields{"retries": 1}}
		spec["upgrade"] = fields{"remediation": fields{"retries": 1, "strategy": r.remediation}}
	}
	if r.valuesFrom != "" {
		spec["valuesFrom"] = []fields{{"kind": configMap, "name": o.team + "-values", "optional": r.valuesFrom == "optional"}}
	}
	return spec
}

// render writes the chart to the tree, and the ConfigMap of values beside the HelmRelease.
func (r *release) render(d dice, o *object, f *folder, beside, tree scenario.Tree) {
	r.chart.render(d, tree)
	if r.valuesFrom != "" && !r.noValuesMap {
		beside[o.team+"-values.yaml"] = documents(fields{
			"apiVersion": "v1", "kind": configMap,
			"metadata": fields{"name": o.team + "-values", "namespace": f.writtenNamespace()},
			"data":     fields{"values.yaml": "persistence:\n  enabled: true\n"},
		})
	}
}
