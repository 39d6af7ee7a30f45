package kustomize

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var nothing = &types.Selector{LabelSelector: "a=1,a=2"}

var probeAnnotation = ownAnnotation + "patch-"

// namedPatches tells which patches with a named target select something. The output mostly shows
// it. For the rest, a second build swaps each patch for one that marks what it selects.
func (p *plan) namedPatches(output resmap.ResMap) []repograph.Patch {
	renames := slices.ContainsFunc(p.layers, func(l *layer) bool { return l.NamePrefix+l.NameSuffix != "" })
	moves := slices.ContainsFunc(p.layers, func(l *layer) bool { return l.Namespace != "" })
	var named []repograph.Patch
	probed := false
	for _, l := range p.layers {
		for i, patch := range l.Patches {
			described, ok := p.describe(l, i)
			if !ok {
				continue
			}
			shows := !renames && (!moves || patch.Target.Namespace == "")
			described.Matched = len(p.gaps) > 0 || shows && selects(output, *patch.Target)
			isWritten, isSure := p.isWritten(patch.Target, described.Matched)
			described.Matched = described.Matched || isSure && isWritten && selectsRenamed(output, *patch.Target)
			if !described.Matched && (isWritten || !isSure || renames) {
				probe := fmt.Sprintf(`{kind: Any, metadata: {name: any, annotations: {%s%d: x}}}`, probeAnnotation, len(named))
				l.Patches[i], probed = types.Patch{Patch: probe, Target: patch.Target}, true
			}
			named = append(named, described)
		}
	}
	if probed {
		p.readProbes(named)
	}
	return named
}

// isWritten reports whether a target's name is in the files of the build, and whether that tells anything.
func (p *plan) isWritten(target *types.Selector, isMatched bool) (isWritten, isSure bool) {
	makesObjects := func(l *layer) bool {
		return len(l.ConfigMapGenerator)+len(l.SecretGenerator)+len(l.Generators)+len(l.Transformers)+len(l.Replacements) > 0
	}
	if isMatched || p.hasWritten || p.hasCharts || regexp.QuoteMeta(target.Name) != target.Name {
		return false, false
	}
	isWritten = slices.ContainsFunc(p.resources, func(file string) bool {
		data, _ := p.files.ReadFile(file) // the build has read it
		return bytes.Contains(data, []byte("name: "+target.Name+"\n"))
	})
	return isWritten, isWritten && target.Namespace == "" || !isWritten && !slices.ContainsFunc(p.layers, makesObjects) && !p.mentions(target.Name)
}

// renaming matches a patch that may give an object another name or kind.
var renaming = regexp.MustCompile(`/kind\b|/metadata(/name|["'\s,}]|$)`)

// mentions reports whether a word is in any resource or patch of the build, apart from the patches' targets.
func (p *plan) mentions(word string) bool {
	files := slices.Clone(p.resources)
	for _, l := range p.layers {
		for _, patch := range slices.Concat(l.Patches, l.PatchesJson6902) {
			if files = append(files, path.Join(l.dir, patch.Path)); renaming.MatchString(patch.Patch) || patch.Options != nil {
				return true
			}
		}
	}
	return slices.ContainsFunc(files, func(file string) bool {
		data, _ := p.files.ReadFile(file) // an inline patch has no file
		return bytes.Contains(data, []byte(word)) || bytes.ContainsRune(data, 0)
	})
}

// selectsRenamed reports whether a target selects an object whose name has gained a prefix or a suffix.
func selectsRenamed(output resmap.ResMap, target types.Selector) bool {
	target.Name = "(.+" + target.Name + ".*|" + target.Name + ".+)"
	return selects(output, target)
}

// changesSelection matches a patch that may change what a later one selects. A probe does, by its annotation.
var changesSelection = regexp.MustCompile(`/metadata|/kind|/apiVersion|\$patch|labels|annotations|\x00`)

// dropIdlePatches leaves out the patches that make no difference to a probe, which are most of a build's time.
func (p *plan) dropIdlePatches() {
	copiesFields := func(l *layer) bool { return len(l.Replacements)+len(l.Vars)+len(l.Transformers) > 0 }
	if slices.ContainsFunc(p.layers, copiesFields) {
		return
	}
	for _, l := range p.layers {
		l.Patches = slices.DeleteFunc(l.Patches, func(patch types.Patch) bool {
			text, _ := p.files.ReadFile(path.Join(l.dir, patch.Path)) // an inline patch has no file
			return patch.Options == nil && !changesSelection.MatchString(patch.Patch+string(text))
		})
	}
}

func (p *plan) readProbes(named []repograph.Patch) {
	p.dropIdlePatches()
	output, err := p.run()
	for i := range named {
		marked := types.Selector{AnnotationSelector: fmt.Sprint(probeAnnotation, i)}
		named[i].Matched = named[i].Matched || err != nil || selects(output, marked)
	}
}

func selects(output resmap.ResMap, selector types.Selector) bool {
	selected, _ := output.Select(selector) // the build has accepted the selector
	return len(selected) > 0
}

func (p *plan) describe(l *layer, i int) (repograph.Patch, bool) {
	target := l.Patches[i].Target
	if target == nil || target.Name == "" {
		return repograph.Patch{}, false
	}
	kind := strings.TrimSpace(path.Join(target.Group, target.Version) + " " + target.Kind)
	patch := repograph.Patch{Name: target.Name, Target: strings.TrimSpace(kind + " " + path.Join(target.Namespace, target.Name))}
	if i >= l.ownPatches {
		patch.Field = fmt.Sprintf("%s[%d]", p.spec.PatchField, i-l.ownPatches)
		return patch, true
	}
	patch.Path = p.files.source(l.file)
	return patch, patch.Path != ""
}

// loosen lets the build go on although some of the objects that it changes are in a gap:
// every patch gets a target, as a target may select nothing.
func (p *plan) loosen() {
	for _, l := range p.layers {
		var patches []types.Patch
		for _, merge := range l.PatchesStrategicMerge {
			patches = append(patches, p.targeted(l, types.Patch{Path: string(merge), Patch: string(merge)})...)
		}
		for _, patch := range l.Patches {
			patches = append(patches, p.targeted(l, patch)...)
		}
		l.PatchesStrategicMerge, l.Patches, l.ownPatches, l.Replicas = nil, patches, len(patches), nil
	}
}

// dropUnmatchedGenerator leaves out the generator that an error names, which changes an object in a gap.
// It reports whether there was one.
func (p *plan) dropUnmatchedGenerator(err error) bool {
	found := unmatchedGenerator.FindStringSubmatch(err.Error())
	if found == nil {
		return false
	}
	dropped := false
	isUnmatched := func(generator types.GeneratorArgs) bool {
		changesAnother := generator.Behavior == "merge" || generator.Behavior == "replace"
		matches := changesAnother && generator.Name == found[1]
		dropped = dropped || matches
		return matches
	}
	for _, l := range p.layers {
		l.ConfigMapGenerator = slices.DeleteFunc(l.ConfigMapGenerator, func(g types.ConfigMapArgs) bool {
			return isUnmatched(g.GeneratorArgs)
		})
		l.SecretGenerator = slices.DeleteFunc(l.SecretGenerator, func(g types.SecretArgs) bool {
			return isUnmatched(g.GeneratorArgs)
		})
	}
	return dropped
}

var unmatchedGenerator = regexp.MustCompile(`Name:\\*"([^"\\]*)\\*", Namespace:[^}]*\} does not exist; cannot merge or replace`)

func (p *plan) targeted(l *layer, patch types.Patch) []types.Patch {
	if patch.Target != nil {
		return []types.Patch{patch}
	}
	text, err := p.files.ReadFile(path.Join(l.dir, patch.Path))
	if err != nil {
		text = []byte(patch.Patch)
	}
	documents, syntaxErr := manifest.Parse(text)
	if syntaxErr != nil {
		return []types.Patch{patch}
	}
	var patches []types.Patch
	for _, m := range documents {
		id := resid.ResId{Gvk: resid.Gvk{Kind: m.Kind}, Name: regexp.QuoteMeta(m.Name), Namespace: m.Namespace}
		patches = append(patches, types.Patch{Patch: "---\n" + string(m.JSON), Target: &types.Selector{ResId: id}})
	}
	return patches
}
