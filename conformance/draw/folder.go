package draw

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

type format int

const (
	plain format = iota
	kustomize
	chart
)

func (f format) String() string {
	return [...]string{"plain manifests", "a kustomization", "a chart"}[f]
}

// folder is a directory of workloads that one owner applies.
type folder struct {
	// team names it for good, whatever becomes of its directory and its owner.
	team   string
	dir    string
	format format
	// oldDir, if set, is where the folder was. Its owner still looks there if forgotten is set, and else a README stays there.
	oldDir    string
	forgotten bool

	namespace string
	// explicit writes the namespace in the folder itself. Otherwise the owner gives it.
	explicit bool
	// hasVariable makes the size of its claims a variable for Flux to fill in.
	hasVariable bool
	objects     []*object

	// For a chart: followsRelease starts the names of its team's objects with the release's name, and noPersistence is the
	// value that leaves its claims out. The owner passes that value, unless it is in the chart's own values.
	followsRelease, noPersistence, inOwnValues bool
	version                                    int
	// packaged holds the chart's files as they were last rendered, apart from Chart.yaml.
	packaged scenario.Tree
}

// newFolder draws a team's workloads. The Job gets one of some ways to handle it.
func newFolder(d dice, team string, jobs [][]annotation) *folder {
	f := &folder{team: team, dir: "apps/" + team, namespace: team}
	f.explicit, f.followsRelease = d.chance("explicit", 40), d.chance("follows", 50)
	for _, o := range []struct {
		kind, role string
		percent    float64
	}{
		{configMap, "settings", 85}, {claim, "data", 80}, {deployment, "web", 35}, {service, "http", 10},
		{statefulSet, "db", 15}, {job, "migrate", 20},
	} {
		if d.chance(o.kind, o.percent) {
			f.objects = append(f.objects, &object{kind: o.kind, team: team, role: o.role})
		}
	}
	if len(f.objects) == 0 {
		f.objects = []*object{{kind: configMap, team: team, role: "settings"}}
	}
	if o := f.find(job); o != nil {
		o.handling = maybe(d, "Job/handling", 60, jobs...)
	}
	return f
}

// protect gives some of a folder's objects a guard.
func (f *folder) protect(d dice, guards []annotation) {
	for _, o := range f.objects {
		if o.isWorthAGuard() {
			o.guard = maybe(d, o.kind+"/guard", 35, guards...)
		}
	}
}

func (o *object) isWorthAGuard() bool {
	return slices.Contains([]string{claim, namespace, statefulSet, helmRelease}, o.kind)
}

func (f *folder) key() string { return f.team + choose(f.format == chart, "-chart", "") }

// find returns the first object of a kind, or nil.
func (f *folder) find(kind string) *object {
	for _, o := range f.objects {
		if o.kind == kind {
			return o
		}
	}
	return nil
}

// withCharts returns the folder, and the chart of each HelmRelease in it.
func (f *folder) withCharts() []*folder {
	all := []*folder{f}
	for _, o := range f.objects {
		if o.release != nil {
			all = append(all, o.release.chart)
		}
	}
	return all
}

// path returns where the owner looks for the folder.
func (f *folder) path() string { return choose(f.forgotten, f.oldDir, f.dir) }

func (f *folder) substitutes() bool { return f.hasVariable && f.format != chart }

func (f *folder) nameOf(o *object) string {
	if f.format == chart && f.followsRelease && o.team == f.team && o.kind != namespace {
		return "{{ .Release.Name }}-" + o.role
	}
	return o.key()
}

func (f *folder) writtenNamespace() string {
	if !f.explicit || f.format == kustomize {
		return ""
	}
	return choose(f.format == chart, "{{ .Release.Namespace }}", f.namespace)
}

// claimOf returns the name of the claim that a team's Deployment mounts, or "". A chart's Deployment mounts none.
func (f *folder) claimOf(team string) string {
	for _, o := range f.objects {
		if o.kind == claim && o.team == team && f.format != chart {
			return f.nameOf(o)
		}
	}
	return ""
}

// values returns what the owner passes to the chart.
func (f *folder) values() fields {
	if f.format != chart || !f.noPersistence || f.inOwnValues {
		return nil
	}
	return fields{"persistence": fields{"enabled": always{false}}}
}

func (f *folder) render(d dice, tree scenario.Tree) {
	files := scenario.Tree{}
	for _, o := range f.objects {
		name, text := strings.ToLower(o.key()+"-"+o.kind)+".yaml", documents(o.manifest(f))
		if f.format == chart {
			name = "templates/" + name
		}
		if f.format == chart && o.kind == claim {
			text = "{{- if .Values.persistence.enabled }}\n" + text + "{{- end }}\n"
		}
		files[name] = text
		if o.release != nil {
			o.release.render(d, o, f, files, tree)
		}
	}
	switch f.format {
	case kustomize:
		files["kustomization.yaml"] = documents(fields{
			"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization",
			"namespace": choose(f.explicit, f.namespace, ""), "resources": always{append([]string{}, files.Paths()...)},
		})
	case chart:
		f.addChartFiles(d, files)
	}
	for name, text := range files {
		tree[path.Join(f.dir, name)] = text
	}
	if f.oldDir != "" && !f.forgotten {
		tree[f.oldDir+"/README.md"] = "This has moved.\n"
	}
}

// addChartFiles adds values.yaml and Chart.yaml. Most authors remember to raise the version when they change a chart.
func (f *folder) addChartFiles(d dice, files scenario.Tree) {
	files["values.yaml"] = documents(fields{"persistence": fields{"enabled": always{!f.noPersistence || !f.inOwnValues}}})
	if f.packaged != nil && !maps.Equal(files, f.packaged) && !d.chance(f.team+"/same-version", 15) {
		f.version++
	}
	f.packaged = maps.Clone(files)
	files["Chart.yaml"] = documents(fields{"apiVersion": "v2", "name": f.team, "version": fmt.Sprintf("1.%d.0", f.version)})
}
