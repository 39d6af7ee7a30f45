package source

import (
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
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
type shape struct {
	HasObjects, IsTemplated, IsUnreadable bool
	// Spoilt has the types of the objects, if the file can't be parsed.
	Spoilt []repograph.GroupKind
}

func shapeOf(_ string, c *Content) shape {
	s := shape{HasObjects: len(c.Types) > 0, IsTemplated: c.IsTemplated, IsUnreadable: c.Unreadable != nil}
	for _, t := range c.Types {
		if c.Err != nil {
			s.Spoilt = append(s.Spoilt, repograph.GroupKind{Group: manifest.Group(t.APIVersion), Kind: t.Kind})
		}
	}
	return s
}

// SpoiltKinds returns the types of the objects in a file that is no valid YAML.
func (x *Index) SpoiltKinds(name string) []repograph.GroupKind {
	return FactsOf(x, name, shapeOf).Spoilt
}

// IsUnreadable reports whether the clone lacks a file's content, or it is encrypted whole or past a limit.
func (x *Index) IsUnreadable(name string) bool { return FactsOf(x, name, shapeOf).IsUnreadable }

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
	case x.isNamedAsValues(name):
		return Values, "its name is that of a values file"
	}
	return Tool, "it holds no object, and no kustomization or chart is known to read it"
}

// HoldsManifests reports whether a file is a manifest or a kustomization. A hidden one, as under .github, is neither.
func (x *Index) HoldsManifests(name string) bool {
	if IsHidden(name) || !manifest.HasExtension(name) || !x.files.Exists(name) {
		return false
	}
	role, _ := x.Role(name)
	return role == Manifest || role == Kustomization
}

// IsHidden reports whether the name of a file, or of a directory above it, starts with a dot.
func IsHidden(name string) bool { return strings.Contains("/"+name, "/.") }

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
