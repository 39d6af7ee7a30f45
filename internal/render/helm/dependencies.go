package helm

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const (
	standInMark    = "gitopsvet.dev/stand-in"
	standInVersion = "0.0.0"
)

// addDependencies does what helm dependency build does: it adds those that the top chart lists and does not vendor.
func (c *chartFiles) addDependencies(view *tree.View, dir string) *repograph.Failure {
	vendored := slices.Clone(c.Dependencies())
	for _, dependency := range c.Metadata.Dependencies {
		if slices.ContainsFunc(vendored, func(v *chart.Chart) bool { return v.Name() == dependency.Name }) {
			continue
		}
		if c.isLockedElsewhere(dependency) {
			c.staleLock = new(*dependency)
		}
		loaded, failure := c.loadDependency(view, dir, dependency)
		if failure != nil {
			if failure.Path == "" {
				failure.Message = "dependency " + dependency.Name + ": " + failure.Message
				failure.Path, failure.Text = c.metadataPath, cmp.Or(dependency.Repository, dependency.Name)
			}
			return failure
		}
		dependency.Version = loaded.Metadata.Version
		// One chart under two aliases is stored once.
		if !slices.ContainsFunc(c.Dependencies(), func(d *chart.Chart) bool {
			return d.Name() == loaded.Name() && d.Metadata.Version == loaded.Metadata.Version
		}) {
			c.AddDependency(loaded)
		}
	}
	return nil
}

func (c *chartFiles) loadDependency(view *tree.View, dir string, dependency *chart.Dependency) (*chart.Chart, *repograph.Failure) {
	if written, local := strings.CutPrefix(dependency.Repository, "file://"); local {
		target, inside := tree.Join(dir, written)
		if !inside || path.IsAbs(written) {
			return c.replace(dependency, unknownDependency(dependency, "lies outside the repository")), nil
		}
		loaded, failure := c.loadDir(view, target)
		if failure == nil && !chartutil.IsCompatibleRange(cmp.Or(dependency.Version, ">=0.0.0-0"), loaded.Metadata.Version) {
			failure = &repograph.Failure{Message: fmt.Sprintf("it asks for version %s, and %s has %s", dependency.Version, shown(view, target), loaded.Metadata.Version)}
		}
		return loaded, failure
	}
	switch {
	case dependency.Repository == "" && len(c.standIns) == 0:
		return nil, &repograph.Failure{Message: "it names no repository and is not in charts/", Missing: view.Source(path.Join(dir, "charts", dependency.Name))}
	case !strings.Contains(dependency.Repository, "://"):
		return c.replace(dependency, unknownDependency(dependency, "names no URL")), nil
	}
	remote := RemoteChart(dependency.Repository, dependency.Name, c.lockedVersion(dependency))
	files, err := view.Remote(remote)
	if err != nil {
		return c.replace(dependency, Unfetched(remote, err)), nil
	}
	return c.loadDir(files, ".")
}

func unknownDependency(dependency *chart.Dependency, why string) repograph.Gap {
	return repograph.Gap{
		Kind:   repograph.GapUnsupported,
		Reason: "chart dependency " + dependency.Name + " " + why,
		Key:    "chart " + dependency.Repository + " " + dependency.Name + " " + dependency.Version,
	}
}

// lockedVersion returns the version that Chart.lock has, which counts even if Chart.yaml asks for another.
func (c *chartFiles) lockedVersion(dependency *chart.Dependency) string {
	version := dependency.Version
	if c.Lock == nil {
		return version
	}
	for _, locked := range c.Lock.Dependencies {
		if locked == nil || locked.Name != dependency.Name {
			continue
		}
		if version = locked.Version; chartutil.IsCompatibleRange(dependency.Version, version) {
			break
		}
	}
	return version
}

func (c *chartFiles) isLockedElsewhere(dependency *chart.Dependency) bool {
	locked := c.lockedVersion(dependency)
	return dependency.Version != "" && locked != dependency.Version && !chartutil.IsCompatibleRange(dependency.Version, locked)
}

// replace points a dependency at a stand-in, so that Helm still decides whether the values enable it.
func (c *chartFiles) replace(dependency *chart.Dependency, gap repograph.Gap) *chart.Chart {
	dependency.Name, dependency.Alias = cmp.Or(dependency.Alias, dependency.Name), ""
	return c.standIn(dependency.Name, gap)
}

func (c *chartFiles) standIn(name string, gap repograph.Gap) *chart.Chart {
	c.standIns[name] = gap
	return &chart.Chart{Metadata: &chart.Metadata{
		APIVersion: chart.APIVersionV2, Name: name, Version: standInVersion, Annotations: map[string]string{standInMark: name},
	}}
}

// needsAbsent reports whether a fault may come from an absent dependency's helpers or default values.
func (c *chartFiles) needsAbsent(f *fault) bool {
	return slices.ContainsFunc(c.absent, func(dependency *chart.Dependency) bool {
		if strings.Contains(f.message, "no template ") || strings.HasSuffix(f.message, " not defined") || len(dependency.ImportValues) > 0 {
			return true
		}
		name := regexp.QuoteMeta(dependency.Name)
		use := regexp.MustCompile(`\.Subcharts|Values\)?\.` + name + `\b|"` + name + `"`)
		for name, t := range c.templates {
			callsHelpers := strings.HasPrefix(path.Base(name), "_") && bytes.Contains(c.templates[f.template].text, []byte("include"))
			if (name == f.template || name == f.place || callsHelpers) && use.Match(t.text) {
				return true
			}
		}
		return false
	})
}

// drop leaves a template out of the next run, and reports whether it was in the last.
func (c *chartFiles) drop(name string) bool {
	t, known := c.templates[name]
	if !known || !slices.Contains(t.chart.Templates, t.file) {
		return false
	}
	// Under a name that starts with _, it still gives its definitions and is not run.
	t.chart.Templates = slices.Clone(t.chart.Templates)
	t.chart.Templates[slices.Index(t.chart.Templates, t.file)] = &common.File{
		Name: path.Join(path.Dir(t.file.Name), "_"+path.Base(t.file.Name)), Data: t.file.Data,
	}
	return true
}
