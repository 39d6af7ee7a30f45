package load

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var (
	persistentVolume = repograph.GroupKind{Kind: "PersistentVolume"}
	storageClass     = repograph.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
)

const retain = "Retain"

// keepsItsData reports whether the data of an object outlives it.
func keepsItsData(change *repograph.Change, object *repograph.Object) bool {
	switch object.ID.GroupKind() {
	case repograph.Claim:
		if volumes := volumesOf(change.Base, object); len(volumes) > 0 {
			return !slices.ContainsFunc(volumes, func(volume *repograph.Object) bool { return !isRetained(change, volume) })
		}
		return classRetains(change.Base, object)
	case persistentVolume:
		return isRetained(change, object)
	}
	return outlivesItsObject(object.Manifest)
}

// claimSpec and volumeSpec hold the fields that bind a claim to a volume.
type claimSpec struct {
	VolumeName string `json:"volumeName"`
	// Class is nil for the cluster's default class.
	Class       *string               `json:"storageClassName"`
	AccessModes []string              `json:"accessModes"`
	Selector    *metav1.LabelSelector `json:"selector"`
}

type volumeSpec struct {
	Class       string   `json:"storageClassName"`
	AccessModes []string `json:"accessModes"`
	Policy      string   `json:"persistentVolumeReclaimPolicy"`
	ClaimRef    struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"claimRef"`
}

// isRetained reports whether a volume keeps its data, both as it is live and as the change leaves it.
func isRetained(change *repograph.Change, volume *repograph.Object) bool {
	retains := func(object *repograph.Object) bool {
		return cmp.Or(manifest.Spec[volumeSpec](object.Manifest).Policy, retain) == retain
	}
	return retains(volume) && retains(cmp.Or(change.Head.Object(volume.ID), volume))
}

// goesWithItsClaim reports whether an object is a volume whose claim is deleted too. The two are one loss.
func goesWithItsClaim(change *repograph.Change, volume *repograph.Object) bool {
	return volume.ID.GroupKind() == persistentVolume && slices.ContainsFunc(change.Fates, func(fate *repograph.Fate) bool {
		return fate.Object.ID.GroupKind() == repograph.Claim && fate.Outcome.Lost() && namesEachOther(fate.Object, volume)
	})
}

// volumesOf returns the volumes in git, of which one is bound to a claim. It returns none if the claim may have another.
func volumesOf(g *repograph.Graph, claim *repograph.Object) []*repograph.Object {
	volumes, claims := g.OfKind(claim.ID.Cluster, persistentVolume), g.OfKind(claim.ID.Cluster, repograph.Claim)
	var free []*repograph.Object
	for _, volume := range volumes {
		if namesEachOther(claim, volume) {
			return []*repograph.Object{volume}
		}
		isTaken := func(other *repograph.Object) bool { return namesEachOther(other, volume) }
		if mayBind(claim, volume) && !slices.ContainsFunc(claims, isTaken) {
			free = append(free, volume)
		}
	}
	// Kubernetes binds an existing volume before it provisions one, but only while there are enough for all.
	wanted := 1
	for _, other := range claims {
		fits := func(volume *repograph.Object) bool { return mayBind(other, volume) }
		if other.ID != claim.ID && slices.ContainsFunc(free, fits) {
			wanted++
		}
	}
	if wanted > len(free) {
		return nil
	}
	return free
}

// namesEachOther reports whether a claim names a volume, or the volume is reserved for it.
func namesEachOther(claim, volume *repograph.Object) bool {
	if claim.ID.Cluster != volume.ID.Cluster {
		return false
	}
	if name := manifest.Spec[claimSpec](claim.Manifest).VolumeName; name != "" {
		return name == volume.ID.Name
	}
	reserved := manifest.Spec[volumeSpec](volume.Manifest).ClaimRef
	return reserved.Namespace == claim.ID.Namespace && reserved.Name == claim.ID.Name
}

// mayBind reports whether a volume that is reserved for no claim suits one that names a class and no volume.
func mayBind(claim, volume *repograph.Object) bool {
	wants, has := manifest.Spec[claimSpec](claim.Manifest), manifest.Spec[volumeSpec](volume.Manifest)
	if wants.VolumeName != "" || has.ClaimRef.Name != "" || wants.Class == nil || *wants.Class != has.Class {
		return false
	}
	if slices.ContainsFunc(wants.AccessModes, func(mode string) bool { return !slices.Contains(has.AccessModes, mode) }) {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(wants.Selector, &metav1.LabelSelector{}))
	return err == nil && selector.Matches(labels.Set(volume.Manifest.Labels))
}

// classRetains reports whether git has the class that provisioned a claim's volume, and that class retains its volumes.
func classRetains(g *repograph.Graph, claim *repograph.Object) bool {
	wants := manifest.Spec[claimSpec](claim.Manifest)
	classes := slices.DeleteFunc(slices.Clone(g.OfKind(claim.ID.Cluster, storageClass)), func(class *repograph.Object) bool {
		if wants.Class == nil {
			return class.Manifest.Annotations["storageclass.kubernetes.io/is-default-class"] != "true"
		}
		return class.ID.Name != *wants.Class
	})
	deletes := func(class *repograph.Object) bool {
		return manifest.FieldsOf(class.Manifest)["reclaimPolicy"] != retain
	}
	return wants.VolumeName == "" && len(classes) > 0 && !slices.ContainsFunc(classes, deletes)
}

// leaveInCloud has the annotations that tell a cloud's operator to leave a resource alone when its object is deleted.
var leaveInCloud = []repograph.Annotation{
	{Key: "services.k8s.aws/deletion-policy", Value: "retain"},
	{Key: "cnrm.cloud.google.com/deletion-policy", Value: "abandon"},
	{Key: "serviceoperator.azure.com/reconcile-policy", Value: "detach-on-delete"},
	{Key: "serviceoperator.azure.com/reconcile-policy", Value: "skip"},
}

// outlivesItsObject reports whether a database or bucket in a cloud is told to stay.
func outlivesItsObject(m *repograph.Manifest) bool {
	crossplane := manifest.Spec[struct {
		DeletionPolicy string `json:"deletionPolicy"`
	}](m)
	return crossplane.DeletionPolicy == "Orphan" ||
		slices.ContainsFunc(leaveInCloud, func(a repograph.Annotation) bool { return m.Annotations[a.Key] == a.Value })
}
