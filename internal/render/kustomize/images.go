package kustomize

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/pkg/util"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// imageOverrides tells which entries of images match something. One does if the output has what it would give.
func (p *plan) imageOverrides(output resmap.ResMap) []repograph.Patch {
	var overrides []repograph.Patch
	var texts []string
	for _, l := range p.layers {
		for _, entry := range l.Images {
			override, isWritten := p.describeImage(l, entry)
			if !isWritten {
				continue
			}
			if texts == nil {
				texts = wordsOf(output)
			}
			override.Matched = len(p.gaps) > 0 || unknown.Has(entry.Name) || p.showsImage(l, entry, texts) ||
				p.mayBeOverridden(l) && p.hasImage(entry.Name)
			overrides = append(overrides, override)
		}
	}
	return overrides
}

func (p *plan) describeImage(l *layer, entry types.Image) (override repograph.Patch, isWritten bool) {
	override = repograph.Patch{Name: entry.Name, Target: entry.Name, IsImage: true}
	i := slices.IndexFunc(p.spec.Overlay.Images, func(given types.Image) bool { return given.Name == entry.Name })
	if l == p.layers[0] && i >= 0 {
		override.Field = fmt.Sprintf("%s[%d]", p.spec.ImageField, i)
		return override, p.spec.ImageField != ""
	}
	override.Path = p.files.source(l.file)
	return override, override.Path != "" && entry.Name != ""
}

// wordsOf returns the scalars of a build that could be images. A kustomization can name any field as one.
func wordsOf(output resmap.ResMap) []string {
	words := []string{}
	var visit func(*yaml.Node)
	visit = func(node *yaml.Node) {
		for i, child := range node.Content {
			if isKey := node.Kind == yaml.MappingNode && i%2 == 0; !isKey {
				visit(child)
			}
		}
		if node.Kind == yaml.ScalarNode && !strings.ContainsAny(node.Value, " \n") {
			words = append(words, node.Value)
		}
	}
	for _, object := range output.Resources() {
		visit(object.YNode())
	}
	return words
}

// showsImage reports whether some texts hold what an entry gives, or what another entry can make of that.
func (p *plan) showsImage(own *layer, entry types.Image, texts []string) bool {
	name, _, _ := util.SplitImageName(entry.Name)
	if strings.ContainsAny(name, `*+?()[]|\`) {
		return true // kustomize takes it for a regular expression
	}
	results := []types.Image{entry}
	for _, l := range slices.Backward(p.layers) {
		for _, later := range l.Images {
			follows := func(result types.Image) bool { return cmp.Or(result.NewName, result.Name) == later.Name }
			if (l != own || later != entry) && slices.ContainsFunc(results, follows) && (l == own || own != p.layers[0]) {
				results = append(results, later)
			}
		}
	}
	return slices.ContainsFunc(texts, func(text string) bool {
		return slices.ContainsFunc(results, func(result types.Image) bool { return isResultOf(result, text) })
	})
}

func isResultOf(entry types.Image, image string) bool {
	wanted, _, _ := util.SplitImageName(cmp.Or(entry.NewName, entry.Name))
	if !strings.HasPrefix(image, wanted) {
		return false
	}
	name, _, _ := util.SplitImageName(image)
	return name == wanted && strings.Contains(image, entry.NewTag) && strings.Contains(image, entry.Digest)
}

// mayBeOverridden reports whether something runs after a layer's images, and so may replace an image or delete its object.
func (p *plan) mayBeOverridden(l *layer) bool {
	return l != p.layers[0] || len(l.Replacements)+len(l.Transformers) > 0
}

// hasImage reports whether the files that a build lists write an image of some name, or whether that can't be told.
func (p *plan) hasImage(name string) bool {
	var holds func(node *yaml.Node) bool
	holds = func(node *yaml.Node) bool {
		for i, child := range node.Content {
			if i > 0 && node.Content[i-1].Value == "image" && isResultOf(types.Image{Name: name}, child.Value) || holds(child) {
				return true
			}
		}
		return false
	}
	return p.hasCharts || p.hasWritten || slices.ContainsFunc(p.resources, func(file string) bool {
		data, _ := p.files.ReadFile(file) // the build has read it
		documents, _ := manifest.Nodes(data)
		return slices.ContainsFunc(documents, holds)
	})
}
