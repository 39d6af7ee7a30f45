package apiserver

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// LateBindingClass returns the StorageClass that keeps a new claim Pending until a pod uses it, or nil.
func LateBindingClass(graph *repograph.Graph, claim *repograph.Object) *repograph.Object {
	spec := manifest.Spec[struct {
		VolumeName string  `json:"volumeName"`
		Class      *string `json:"storageClassName"`
	}](claim.Manifest)
	if spec.VolumeName != "" || hasReservedVolume(graph, claim.ID) {
		return nil
	}
	var class *repograph.Object
	if spec.Class != nil {
		class = graph.Object(repograph.StorageClass.Named(claim.ID.Cluster, "", *spec.Class))
	} else {
		class = onlyDefaultClass(graph, claim.ID.Cluster)
	}
	if class == nil || manifest.FieldsOf(class.Manifest)["volumeBindingMode"] != "WaitForFirstConsumer" {
		return nil
	}
	return class
}

// hasReservedVolume reports whether a volume names a claim, which Kubernetes then binds at once.
func hasReservedVolume(graph *repograph.Graph, claim repograph.ID) bool {
	return slices.ContainsFunc(graph.OfKind(claim.Cluster, repograph.GroupKind{Kind: "PersistentVolume"}), func(volume *repograph.Object) bool {
		return manifest.Child(manifest.FieldsOf(volume.Manifest), "spec", "claimRef")["name"] == claim.Name
	})
}

func onlyDefaultClass(graph *repograph.Graph, cluster string) *repograph.Object {
	defaults := slices.DeleteFunc(slices.Clone(graph.OfKind(cluster, repograph.StorageClass)), func(class *repograph.Object) bool {
		return class.Manifest.Annotations["storageclass.kubernetes.io/is-default-class"] != "true"
	})
	if len(defaults) != 1 {
		return nil
	}
	return defaults[0]
}
