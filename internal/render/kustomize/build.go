// Package kustomize runs the kustomize library on a tree, with no disk and no network.
package kustomize

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// ErrOffline is what the process's HTTP transport should answer. A build that meets it is a gap.
var ErrOffline = errors.New("gitopsvet does not use the network while it renders")

// Spec is a directory to build, and what a controller writes into its kustomization file.
type Spec struct {
	Dir string
	// Generate treats the top as Flux does: a missing kustomization file is made from the
	// manifests below, and an empty one or an unknown field in it is no error.
	Generate bool
	// Overlay's namespace, prefix and suffix overwrite those of the file. Its images and replicas
	// merge by name, its annotations by key, and its patches, components and labels are appended.
	Overlay types.Kustomization
	// PatchField and ImageField are the owner's fields that hold the overlay's patches and images, such as spec.patches.
	PatchField, ImageField  string
	IgnoreMissingComponents bool
	// CompleteImages has an image of the overlay keep those fields of the file's entry that it does not set.
	CompleteImages bool
	// RunsPlugins lets helmCharts inflate, and the generators that only decrypt give their objects.
	RunsPlugins bool
}

// File finds the kustomization file of a directory.
func File(view *tree.View, dir string) (string, bool) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if file := path.Join(dir, name); view.IsFile(file) {
			return file, true
		}
	}
	return "", false
}

// Build renders a directory. Remote parts that were not downloaded are left out, as gaps.
func Build(view *tree.View, spec Spec) memo.Build {
	return newPlan(view, spec).build()
}

// BuildWith is Build after a program has written some manifests to a file.
func BuildWith(view *tree.View, spec Spec, file string, manifests []*repograph.Manifest) memo.Build {
	p := newPlan(view, spec)
	p.files.written[path.Join("/0", file)], p.hasWritten = append(encode(manifests), '\n'), true
	return p.build()
}

// Transform applies an overlay to some manifests, as a post-renderer does. ImageField is as in a Spec, and may be empty.
func Transform(manifests []*repograph.Manifest, overlay types.Kustomization, imageField string) memo.Build {
	files := tree.FromMap(map[string][]byte{
		"kustomization.yaml": []byte("resources: [rendered.yaml]"),
		"rendered.yaml":      encode(manifests),
	})
	build := Build(tree.NewView(files, nil), Spec{Dir: ".", Overlay: overlay, ImageField: imageField})
	if build.Failure != nil {
		build.Failure = &repograph.Failure{Message: build.Failure.Message}
	}
	build.Patches = slices.DeleteFunc(build.Patches, func(patch repograph.Patch) bool { return !patch.IsImage })
	return build
}

func (p *plan) build() memo.Build {
	failure := p.addTop()
	if failure == nil {
		p.checkSize()
	}
	if p.refusal != nil {
		return memo.Build{Gaps: []repograph.Gap{*p.refusal}}
	} else if failure != nil {
		return memo.Failed(*failure)
	}
	p.setSchemasAside()
	output, err := p.run()
	if err != nil && len(p.gaps) > 0 {
		p.loosen()
		output, err = p.run()
		for err != nil && p.dropUnmatchedGenerator(err) {
			output, err = p.run()
		}
	}
	if err != nil {
		return p.explain(err)
	}
	build := memo.Build{Gaps: p.gaps, PatchFiles: p.patchFiles, ChartValues: p.chartValues, MadeUnknown: p.madeUnknown, NeededFlags: p.neededFlags}
	for _, object := range output.Resources() {
		if manifest.RepeatedKey(object.YNode()) != nil { // the controllers fail as they encode it
			return p.explain(fmt.Errorf("%s %s has a key twice", object.GetKind(), object.GetName()))
		}
		if failure := p.checkKeys(object); failure != nil {
			return memo.Failed(*failure)
		}
		manifests, err := decode(object)
		if err != nil {
			return memo.Unknown(repograph.GapLimit, "%s %s: %v", object.GetKind(), object.GetName(), err)
		}
		for _, m := range manifests {
			restoreSchemas(m)
			build.Manifests = append(build.Manifests, withProvenance(m))
		}
	}
	for i, gap := range build.Gaps {
		build.Gaps[i].Beside = p.independentFiles()
		isBase := gap.Remote != nil && gap.Remote.Kind != repograph.RemoteChart
		if isBase && len(build.Manifests) > 0 {
			build.Gaps[i].Scope.Kinds = repograph.BaseKinds
		}
	}
	build.Patches = slices.Concat(p.imageOverrides(output), p.namedPatches(output))
	return build
}

// independentFiles returns the repository's files that give their own objects and shape no other.
// There are none where a replacement or a var may copy a field from one object to another.
func (p *plan) independentFiles() []string {
	copiesFields := func(l *layer) bool { return len(l.Replacements)+len(l.Vars)+len(l.Transformers) > 0 }
	if slices.ContainsFunc(p.layers, copiesFields) {
		return nil
	}
	var names []string
	for _, resource := range p.resources {
		if name := p.files.source(resource); name != "" && !slices.Contains(p.patchFiles, name) {
			names = append(names, name)
		}
	}
	return names
}

// decode reads an object of the output. The controllers get it by way of YAML text, whose writer
// adds a line break before the indented lines of a folded scalar.
func decode(object *resource.Resource) ([]*repograph.Manifest, error) {
	if !hasFoldedScalar(object.YNode()) {
		return manifest.FromNode(object.YNode())
	}
	data, err := object.MarshalJSON()
	if err != nil {
		return nil, manifest.NewSyntaxError(err)
	}
	manifests, syntaxErr := manifest.Parse(data)
	if syntaxErr != nil {
		return nil, syntaxErr
	}
	return manifests, nil
}

func hasFoldedScalar(node *yaml.Node) bool {
	return node.Style&yaml.FoldedStyle != 0 || slices.ContainsFunc(node.Content, hasFoldedScalar)
}

// The OpenAPI schema is global to kustomize, so a build that brings its own must run alone.
var (
	schemaInUse sync.RWMutex
	loadSchema  = sync.OnceFunc(func() { openapi.Schema() })
)

// Preload starts to parse the OpenAPI schema, which the first build would otherwise wait for.
func Preload() { go loadSchema() }

// run hands the layers to kustomize.
func (p *plan) run() (resmap.ResMap, error) {
	for _, l := range p.layers {
		p.files.written[l.file] = l.encode()
	}
	if p.ownSchema {
		schemaInUse.Lock()
		defer schemaInUse.Unlock()
		loadSchema()
		openapi.ResetOpenAPI()
		defer openapi.Schema()
		defer openapi.ResetOpenAPI()
	} else {
		schemaInUse.RLock()
		defer schemaInUse.RUnlock()
		loadSchema()
	}
	options := &krusty.Options{
		Reorder:          krusty.ReorderOptionNone,
		LoadRestrictions: types.LoadRestrictionsNone,
		PluginConfig:     types.DisabledPluginConfig(),
	}
	return krusty.MakeKustomizer(options).Run(p.files, p.layers[0].dir)
}
