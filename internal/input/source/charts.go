package source

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// ChartAbove returns the Chart.yaml of the nearest chart that holds a file, or "".
func (x *Index) ChartAbove(file string) string { return x.nearest(file, chartFile) }

// nearest returns the file of one of some names that lies beside a file or closest above it, or "".
func (x *Index) nearest(file string, names ...string) string {
	for _, dir := range slices.Backward(tree.DirsAbove(file)) {
		for _, name := range names {
			if _, exists := x.files.File(path.Join(dir, name)); exists {
				return path.Join(dir, name)
			}
		}
	}
	return ""
}

// ValuesOf returns the values files that a chart holds besides its own values.yaml, such as those in ci/.
func (x *Index) ValuesOf(chart string) []string {
	dir := path.Dir(chart)
	var files []string
	for _, file := range x.files.Under(dir) {
		isOther := file.Path != path.Join(dir, "values.yaml") && !x.isExcluded(file.Path)
		if !isOther || !x.isNamedAsValues(file.Path) || x.ChartAbove(file.Path) != chart {
			continue
		}
		if role, _ := x.Role(file.Path); role == Values {
			files = append(files, file.Path)
		}
	}
	return files
}

// isNamedAsValues reports whether a YAML file has the word in its name, or lies in values/ or in a chart's ci/.
func (x *Index) isNamedAsValues(name string) bool {
	if ext := path.Ext(name); ext != ".yaml" && ext != ".yml" {
		return false
	}
	dir := path.Dir(name)
	isChartTest := path.Base(dir) == "ci" && x.files.Exists(path.Join(dir, "..", chartFile))
	return isChartTest || path.Base(dir) == "values" || strings.Contains(path.Base(name), "values")
}

// ChartsUsing returns the sorted Chart.yaml files of the charts that render a chart: those that depend on it, at
// any depth, and the chart itself unless it is a subchart in another's charts/.
func (x *Index) ChartsUsing(chart string) []string {
	seen, tops := map[string]bool{}, map[string]bool{}
	var climb func(chart string)
	climb = func(chart string) {
		if seen[chart] {
			return
		}
		seen[chart] = true
		if parent := path.Join(chart, "../../..", chartFile); path.Base(parentOf(chart)) == "charts" && x.files.Exists(parent) {
			climb(parent)
		} else {
			tops[chart] = true
		}
		for _, dependent := range x.dependents()[chart] {
			climb(dependent)
		}
	}
	climb(chart)
	return slices.Sorted(maps.Keys(tops))
}

// localDependencies are the Chart.yaml files that one names with file://.
type localDependencies struct{ Charts []string }

func localDependenciesOf(name string, content *Content) (found localDependencies) {
	var written struct {
		Dependencies []struct {
			Repository string `json:"repository"`
		} `json:"dependencies"`
	}
	if len(content.Documents) > 0 {
		_ = content.Documents[0].Unmarshal(&written) // its render reports a field of the wrong type
	}
	for _, dependency := range written.Dependencies {
		if dir, isLocal := strings.CutPrefix(dependency.Repository, "file://"); isLocal {
			found.Charts = append(found.Charts, path.Join(path.Dir(name), dir, chartFile))
		}
	}
	return found
}

func (x *Index) readDependents() map[string][]string {
	dependents := map[string][]string{}
	for _, file := range x.files.Files() {
		if path.Base(file.Path) != chartFile || x.isExcluded(file.Path) {
			continue
		}
		for _, chart := range FactsOf(x, file.Path, localDependenciesOf).Charts {
			dependents[chart] = append(dependents[chart], file.Path)
		}
	}
	return dependents
}
