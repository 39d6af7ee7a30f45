package source

import (
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
)

// Role is what a file is for.
type Role string

// The roles.
const (
	// Manifest holds objects, as they are applied.
	Manifest Role = "manifest"
	// Template becomes YAML only once something has run it.
	Template Role = "template"
	// Values is read by a chart or a generator. A chart's Chart.yaml counts too.
	Values Role = "values"
	// Patch changes objects of other files.
	Patch Role = "patch"
	// Kustomization lists the files of a build.
	Kustomization Role = "kustomization"
	// Prose is for people.
	Prose Role = "prose"
	// Tool is any other file, such as a script or the settings of a linter.
	Tool Role = "tool"
)

const chartFile = "Chart.yaml"

// shape is the part of a file's content that its role depends on.
type shape struct{ HasObjects, IsTemplated, IsUnreadable bool }

func shapeOf(_ string, c *Content) shape {
	return shape{HasObjects: len(c.Types) > 0, IsTemplated: c.IsTemplated, IsUnreadable: c.Unreadable != nil}
}

// Role returns what a file is for, and why it is taken to be so. What refers to a file counts before what it holds.
func (x *Index) Role(name string) (role Role, evidence string) {
	if chart := ChartOf(name, x.files.Exists); chart != "" {
		return Template, "it is a template of the chart " + chart
	}
	if IsKustomization(name) {
		return Kustomization, "kustomize reads a file of this name"
	}
	if use, isNamed := x.Overlays().uses[name]; isNamed {
		return use.role, use.by + " names it"
	}
	if IsProse(name) {
		return Prose, "its name is that of a document"
	}
	if !manifest.HasExtension(name) {
		return Tool, "it is neither YAML nor JSON"
	}
	switch s := FactsOf(x, name, shapeOf); {
	case s.IsUnreadable:
		return Manifest, "it can't be read, and may hold objects"
	case s.IsTemplated:
		return Template, "it is no valid YAML until its template actions have run"
	case s.HasObjects:
		return Manifest, "it has an apiVersion and a kind"
	case x.files.Exists(path.Join(path.Dir(name), chartFile)):
		return Values, "it lies beside a " + chartFile
	}
	return Tool, "it holds no object, and no kustomization or chart is known to read it"
}

// IsKustomization reports whether a path has the name of a kustomization file.
func IsKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

// IsProse reports whether a path has the name of a file for people, which shapes no render.
func IsProse(name string) bool {
	base := strings.TrimSuffix(path.Base(name), ".gotmpl")
	return path.Ext(base) == ".md" || base == "OWNERS" || base == "LICENSE"
}

// ChartOf returns the directory of the chart whose template a file is, or "".
func ChartOf(name string, exists func(file string) bool) string {
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if path.Base(dir) == "templates" && exists(path.Join(path.Dir(dir), chartFile)) {
			return path.Dir(dir)
		}
	}
	return ""
}
