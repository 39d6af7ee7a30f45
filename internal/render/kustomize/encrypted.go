package kustomize

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/sops"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const (
	behaviorAnnotation = "kustomize.config.k8s.io/behavior"
	hashAnnotation     = "kustomize.config.k8s.io/needs-hash"
)

// secretRecipe is a SopsSecretGenerator, or one entry of a KSOPS generator's secretFrom.
type secretRecipe struct {
	Metadata struct {
		Name        string            `json:"name"`
		Namespace   string            `json:"namespace"`
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Type                  string   `json:"type"`
	Files                 []string `json:"files"`
	BinaryFiles           []string `json:"binaryFiles"`
	Envs                  []string `json:"envs"`
	Behavior              string   `json:"behavior"`
	DisableNameSuffixHash bool     `json:"disableNameSuffixHash"`
}

type ksops struct {
	Files      []string       `json:"files"`
	SecretFrom []secretRecipe `json:"secretFrom"`
}

// decrypt adds what a SOPS generator makes to the layer, with unknown values. It reports whether the generator is one.
func (e *entries) decrypt(generator *repograph.Manifest, file string) bool {
	before := e.failure
	switch kind := strings.ToLower(generator.Kind); {
	case !e.spec.RunsPlugins:
		return false
	case kind == "ksops" || kind == "ksops-exec":
		config := manifest.Decoded[ksops](generator)
		for _, name := range config.Files {
			e.addEncrypted(name)
		}
		for _, recipe := range config.SecretFrom {
			recipe.Behavior, recipe.DisableNameSuffixHash = recipe.Metadata.Annotations[behaviorAnnotation], recipe.Metadata.Annotations[hashAnnotation] != "true"
			e.addSecret(recipe, e.literalsOf(recipe))
		}
	case kind == "sopssecretgenerator":
		recipe := *manifest.Decoded[secretRecipe](generator)
		e.addSecret(recipe, e.literalsOf(recipe))
	default:
		return false
	}
	e.madeUnknown = true
	if e.failure != before && !isInline(file) {
		e.failure.Path, e.failure.Help = e.files.source(path.Join(e.layer.dir, file)), "restore it, or take it out of this generator"
	}
	return true
}

func (e *entries) readEncrypted(name string) []byte {
	if e.file(name) == "" {
		return nil
	}
	data, _ := e.files.ReadFile(path.Join(e.layer.dir, name)) // it was read above
	return data
}

func (e *entries) addEncrypted(name string) {
	data := e.readEncrypted(name)
	documents, err := manifest.Parse(data)
	if err != nil {
		e.fail(e.syntaxError(path.Join(e.layer.dir, name), data))
	}
	for _, m := range documents {
		if m.Kind == "" || sops.IsCiphertext(m.Kind) || sops.IsCiphertext(m.Name) || sops.IsCiphertext(m.Namespace) {
			e.gaps = append(e.gaps, repograph.Gap{Kind: repograph.GapEncrypted, Reason: name + " is encrypted whole", Key: tree.Digest(data)})
			return
		}
		m = manifest.Edit(m, func(fields manifest.Fields) { sops.Placeholders(fields, true) })
		m.Origin.Path = e.files.source(path.Join(e.layer.dir, name))
		if m.Kind == "Secret" && m.Annotations[behaviorAnnotation]+m.Annotations[hashAnnotation] != "" {
			e.addAsGenerated(m)
			continue
		}
		written := fmt.Sprintf(".decrypted-%d.yaml", len(e.layer.Resources))
		e.files.written[path.Join(e.layer.dir, written)] = encode([]*repograph.Manifest{m})
		e.layer.Resources, e.hasWritten = append(e.layer.Resources, written), true
	}
}

// addAsGenerated is for a Secret that merges into another or takes a hash, which only a generator's output can.
func (e *entries) addAsGenerated(m *repograph.Manifest) {
	recipe := *manifest.Decoded[secretRecipe](m)
	recipe.Behavior, recipe.DisableNameSuffixHash = m.Annotations[behaviorAnnotation], m.Annotations[hashAnnotation] != "true"
	values := manifest.RedactAll([]*repograph.Manifest{m})[0].SecretValues
	var literals []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		literals = append(literals, key+"="+values[key])
	}
	e.addSecret(recipe, literals)
}

func (e *entries) literalsOf(recipe secretRecipe) []string {
	var literals []string
	for _, source := range slices.Concat(recipe.Files, recipe.BinaryFiles) {
		key, file, isKeyed := strings.Cut(source, "=")
		if !isKeyed {
			key, file = path.Base(source), source
		}
		literals = append(literals, key+"="+sops.Plaintext(e.readEncrypted(file)))
	}
	for _, file := range recipe.Envs {
		data := e.readEncrypted(file)
		if !manifest.HasExtension(file) {
			literals = append(literals, sops.DotenvKeys(data)...)
		} else if documents, _ := manifest.Parse(data); len(documents) > 0 {
			values := manifest.FieldsOf(documents[0])
			sops.Placeholders(values, true)
			for _, key := range slices.Sorted(maps.Keys(values)) {
				literals = append(literals, fmt.Sprintf("%s=%v", key, values[key]))
			}
		}
	}
	return literals
}

func (e *entries) addSecret(recipe secretRecipe, literals []string) {
	annotations := maps.Clone(recipe.Metadata.Annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool { return strings.Contains(key, "config.k") })
	e.layer.SecretGenerator = append(e.layer.SecretGenerator, types.SecretArgs{Type: recipe.Type, GeneratorArgs: types.GeneratorArgs{
		Name: recipe.Metadata.Name, Namespace: recipe.Metadata.Namespace, Behavior: recipe.Behavior,
		KvPairSources: types.KvPairSources{LiteralSources: literals},
		Options:       &types.GeneratorOptions{Labels: recipe.Metadata.Labels, Annotations: annotations, DisableNameSuffixHash: recipe.DisableNameSuffixHash},
	}})
	e.hasWritten = true
}
