package kustomize

import (
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/yaml"
)

// IsFile reports whether a path has the name of a kustomization file.
func IsFile(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

// Listing is what one kustomization file names, as repository paths.
type Listing struct {
	IsComponent        bool
	Resources, Patches []string
}

// ListingOf reads a kustomization file. One that is broken lists nothing, and its build reports why.
func ListingOf(name string, data []byte) Listing {
	var k struct {
		Kind                                                string
		Resources, Bases, Components, PatchesStrategicMerge []string
		Patches                                             []struct{ Path string }
	}
	_ = yaml.Unmarshal(data, &k)
	found := Listing{IsComponent: k.Kind == "Component"}
	for _, entry := range slices.Concat(k.Resources, k.Bases, k.Components) {
		found.Resources = append(found.Resources, path.Join(path.Dir(name), entry))
	}
	for _, patch := range k.Patches {
		if patch.Path != "" {
			k.PatchesStrategicMerge = append(k.PatchesStrategicMerge, patch.Path)
		}
	}
	for _, entry := range k.PatchesStrategicMerge {
		found.Patches = append(found.Patches, path.Join(path.Dir(name), entry))
	}
	return found
}
