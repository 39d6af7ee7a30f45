package kustomize

import (
	"cmp"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
)

// overlay writes a controller's settings into the top kustomization file.
func (l *layer) overlay(spec Spec) {
	o := spec.Overlay
	if spec.CompleteImages {
		o.Images = l.completeImages(o.Images)
	}
	l.Namespace = cmp.Or(o.Namespace, l.Namespace)
	l.NamePrefix = cmp.Or(o.NamePrefix, l.NamePrefix)
	l.NameSuffix = cmp.Or(o.NameSuffix, l.NameSuffix)
	l.Patches = append(l.Patches, o.Patches...)
	l.PatchesStrategicMerge = append(l.PatchesStrategicMerge, o.PatchesStrategicMerge...)
	l.PatchesJson6902 = append(l.PatchesJson6902, o.PatchesJson6902...)
	l.Components = append(l.Components, o.Components...)
	l.Labels = append(l.Labels, o.Labels...)
	l.Images = mergeByName(l.Images, o.Images, func(image types.Image) string { return image.Name })
	l.Replicas = mergeByName(l.Replicas, o.Replicas, func(replica types.Replica) string { return replica.Name })
	if l.CommonAnnotations == nil {
		l.CommonAnnotations = o.CommonAnnotations
	} else {
		maps.Copy(l.CommonAnnotations, o.CommonAnnotations)
	}
	l.fixManagedByLabel()
}

// fixManagedByLabel gives the label that a release of kustomize would. As a library, it would name this program's version.
func (l *layer) fixManagedByLabel() {
	if slices.Contains(l.BuildMetadata, types.ManagedByLabelOption) {
		l.BuildMetadata = slices.DeleteFunc(l.BuildMetadata, func(option string) bool { return option == types.ManagedByLabelOption })
		l.Labels = append(l.Labels, types.Label{Pairs: map[string]string{konfig.ManagedbyLabelKey: "kustomize-v5"}})
	}
}

func mergeByName[T any](into, from []T, name func(T) string) []T {
	for _, item := range from {
		if i := slices.IndexFunc(into, func(old T) bool { return name(old) == name(item) }); i >= 0 {
			into[i] = item
		} else {
			into = append(into, item)
		}
	}
	return into
}

// completeImages fills the fields that an entry leaves out from the file's entry of that name, as Flux does.
func (l *layer) completeImages(images []types.Image) []types.Image {
	images = slices.Clone(images)
	for i, image := range images {
		if j := slices.IndexFunc(l.Images, func(own types.Image) bool { return own.Name == image.Name }); j >= 0 {
			own := l.Images[j]
			images[i].NewName = cmp.Or(image.NewName, own.NewName)
			if image.NewTag == "" && image.Digest == "" {
				images[i].NewTag, images[i].Digest = own.NewTag, own.Digest
			}
		}
	}
	return images
}
