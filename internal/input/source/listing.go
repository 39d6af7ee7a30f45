package source

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitopsvet/gitopsvet/internal/secret"
)

// listing is what one kustomization file names, as repository paths.
type listing struct {
	IsComponent                bool
	Resources, Patches, Values []string
	// SecretInputs has those of the patches and values that go into a Secret.
	SecretInputs map[string]secretInput
	// Settings configure the build: generators, transformers, replacements and schemas.
	Settings []string
}

// listingOf reads a kustomization file. One that is broken lists nothing, and its build reports why.
func listingOf(name string, content *Content) listing {
	var k types.Kustomization
	if len(content.Documents) > 0 {
		_ = json.Unmarshal(content.Documents[0].JSON, &k) // a field of the wrong type stays empty
	}
	k.FixKustomization()
	var patches, values []string
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // repositories still use it
		patches = append(patches, patch.Path)
	}
	for _, patch := range k.PatchesStrategicMerge { //nolint:staticcheck // as above
		patches = append(patches, string(patch))
	}
	for _, generator := range k.ConfigMapGenerator {
		values = append(values, filesOf(generator.KvPairSources)...)
	}
	for _, generator := range k.SecretGenerator {
		values = append(values, filesOf(generator.KvPairSources)...)
	}
	for _, chart := range k.HelmCharts {
		values = append(append(values, chart.ValuesFile), chart.AdditionalValuesFiles...)
	}
	settings := slices.Concat(k.Generators, k.Transformers, k.Configurations, k.Crds, []string{k.OpenAPI["path"]})
	for _, replacement := range k.Replacements {
		settings = append(settings, replacement.Path)
	}
	resolve := func(entries []string) (paths []string) {
		for _, entry := range entries {
			if entry != "" {
				paths = append(paths, path.Join(path.Dir(name), entry))
			}
		}
		return paths
	}
	return listing{
		IsComponent: k.Kind == types.ComponentKind,
		Resources:   resolve(slices.Concat(k.Resources, k.Components)), Patches: resolve(patches), Values: resolve(values),
		SecretInputs: secretInputsOf(path.Dir(name), k),
		Settings:     resolve(settings),
	}
}

func secretInputsOf(dir string, k types.Kustomization) map[string]secretInput {
	inputs := map[string]secretInput{}
	for _, generator := range k.SecretGenerator {
		for _, file := range filesOf(generator.KvPairSources) {
			inputs[path.Join(dir, file)] = secretFile
		}
		for _, file := range generator.EnvSources {
			inputs[path.Join(dir, file)] = secretVariables
		}
	}
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // repositories still use it
		if patch.Path != "" && patch.Target != nil && secret.IsType("", patch.Target.Kind) {
			inputs[path.Join(dir, patch.Path)] = secretPatch
		}
	}
	return inputs
}

func filesOf(sources types.KvPairSources) []string {
	files := slices.Clone(sources.EnvSources)
	for _, entry := range sources.FileSources {
		files = append(files, entry[strings.IndexByte(entry, '=')+1:]) // KEY=FILE, or FILE
	}
	return files
}
