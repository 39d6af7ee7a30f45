// Package apiserver knows which updates the Kubernetes API server refuses, and which spellings
// it takes to mean the same.
package apiserver

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/schema"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// update is an object before and after a change.
type update struct {
	before, after manifest.Fields
	// secretChanged is set when the values of a Secret differ, which the fields don't show.
	secretChanged bool
	// isOldCluster is set for Kubernetes before 1.36.
	isOldCluster bool
	// defaultClass is the StorageClass that a claim gets if it names none, if git has that class.
	defaultClass string
}

// checks give the immutable field that an update changes, or "".
var checks = map[string]func(update) repograph.Path{
	"Job.batch":                             update.job,
	"Deployment.apps":                       fixed("spec.selector"),
	"DaemonSet.apps":                        fixed("spec.selector"),
	"ReplicaSet.apps":                       fixed("spec.selector"),
	"StatefulSet.apps":                      fixed("spec.selector", "spec.serviceName", "spec.podManagementPolicy", "spec.volumeClaimTemplates"),
	"PersistentVolumeClaim.":                update.claim,
	"PersistentVolume.":                     update.volume,
	"Service.":                              update.service,
	"ConfigMap.":                            update.configMap,
	"Secret.":                               update.secret,
	"RoleBinding.rbac.authorization.k8s.io": fixed("roleRef"),
	"ClusterRoleBinding.rbac.authorization.k8s.io":  fixed("roleRef"),
	"StorageClass.storage.k8s.io":                   fixed("provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"),
	"PriorityClass.scheduling.k8s.io":               fixed("value", "preemptionPolicy"),
	"IngressClass.networking.k8s.io":                fixed("spec.controller"),
	"CustomResourceDefinition.apiextensions.k8s.io": update.definition,
	"Pod.":                                  update.pod,
	"RuntimeClass.node.k8s.io":              fixed("handler"),
	"CSIDriver.storage.k8s.io":              fixed("spec.attachRequired", "spec.volumeLifecycleModes"),
	"VolumeAttributesClass.storage.k8s.io":  fixed("driverName", "parameters"),
	"ResourceClaimTemplate.resource.k8s.io": fixed("spec"),
}

// Refusal is the reason for which the API server refuses an update as invalid.
type Refusal struct {
	Field repograph.Path
	// Rule is the message of the CRD's rule that forbids the edit. It is empty for a built-in kind.
	Rule string
}

// String returns a clause such as "spec.selector is immutable".
func (r *Refusal) String() string {
	if r.Rule == "" {
		return string(r.Field) + " is immutable"
	}
	return fmt.Sprintf("its CRD forbids this edit of %s (%s)", cmp.Or(r.Field, "the object"), r.Rule)
}

// ImmutableChange returns why the API server refuses an update, or nil.
// A value that is encrypted, or a variable that is not in git, counts as unchanged.
func ImmutableChange(change *repograph.Change, before, after *repograph.Object) *Refusal {
	if before.Manifest.Equal(after.Manifest) {
		return nil
	}
	check := checks[after.ID.Kind+"."+after.ID.Group]
	if check == nil {
		return forbiddenByCRD(change, before, after)
	}
	if field := check(builtInUpdate(change.Base, before, after)); field != "" {
		return &Refusal{Field: field}
	}
	return nil
}

// forbiddenByCRD asks the CRDs of both revisions, since the object may be applied before or after its CRD is.
func forbiddenByCRD(change *repograph.Change, before, after *repograph.Object) *Refusal {
	was, is := before.Manifest, after.Manifest
	if kept := after.Handling.KeptFields; len(kept) > 0 {
		dropKept := func(fields manifest.Fields) {
			for _, field := range kept {
				drop(fields, field.MappingKeys())
			}
		}
		was, is = manifest.Edit(was, dropKept), manifest.Edit(is, dropKept)
	}
	for _, forbidden := range schema.NewSet(change.Head).ForbiddenChanges(after, was, is) {
		sameField := func(other schema.ForbiddenChange) bool { return other.Field == forbidden.Field }
		if slices.ContainsFunc(schema.NewSet(change.Base).ForbiddenChanges(after, was, is), sameField) {
			return &Refusal{Field: forbidden.Field, Rule: forbidden.Rule}
		}
	}
	return nil
}

func builtInUpdate(base *repograph.Graph, before, after *repograph.Object) update {
	u := newUpdate(before, after)
	minor, err := strconv.Atoi(strings.TrimPrefix(base.KubernetesVersionOf(after.ID.Cluster), "1."))
	u.isOldCluster = err == nil && minor < 36
	for _, class := range base.OfKind(after.ID.Cluster, storageClass) {
		if class.Manifest.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" {
			u.defaultClass = class.ID.Name
		}
	}
	return u
}

func newUpdate(before, after *repograph.Object) update {
	u := update{before: manifest.FieldsOf(before.Manifest), after: manifest.FieldsOf(after.Manifest), secretChanged: secretValuesDiffer(before.Manifest, after.Manifest)}
	for _, field := range after.Handling.KeptFields {
		keys := field.MappingKeys()
		drop(u.before, keys)
		drop(u.after, keys)
		u.secretChanged = u.secretChanged && !field.Within("data")
	}
	return u
}

// drop removes a field, from every item of the lists on the way to it.
func drop(value any, keys []string) {
	if len(keys) == 0 {
		return
	}
	key, rest := keys[0], keys[1:]
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			drop(item, keys)
		}
	case manifest.Fields:
		if len(rest) == 0 {
			delete(value, key)
		}
		drop(value[key], rest)
	}
}

func fixed(fields ...repograph.Path) func(update) repograph.Path {
	return func(u update) repograph.Path { return u.changed(fields...) }
}

// values returns a field before and after, with its default.
func (u update) values(field repograph.Path) (before, after any) {
	at := func(mapping manifest.Fields) any {
		keys := field.Keys()
		for _, key := range keys[:len(keys)-1] {
			mapping, _ = mapping[key].(manifest.Fields)
		}
		return valueOrDefault(mapping, field)
	}
	return at(u.before), at(u.after)
}

// changed returns the first difference in some fields.
func (u update) changed(fields ...repograph.Path) repograph.Path {
	for _, field := range fields {
		before, after := u.values(field)
		if found := difference(field, before, after); found != "" {
			return found
		}
	}
	return ""
}

// changedOnceSet is for a field that the cluster fills in, so that writing it may only spell out the live value.
func (u update) changedOnceSet(field repograph.Path) repograph.Path {
	if before, _ := u.values(field); before == nil {
		return ""
	}
	return u.changed(field)
}

func (u update) job() repograph.Path {
	if suspended, _ := u.values("spec.suspend"); suspended == true {
		// Until it starts, a Job can be told where to run.
		for _, fields := range []manifest.Fields{u.before, u.after} {
			delete(manifest.Child(fields, "spec", "template"), "metadata")
			for _, key := range []string{"nodeSelector", "affinity", "tolerations", "schedulingGates"} {
				delete(manifest.Child(fields, "spec", "template", "spec"), key)
			}
			if !u.isOldCluster {
				drop(fields, []string{"spec", "template", "spec", "containers", "resources"})
				drop(fields, []string{"spec", "template", "spec", "initContainers", "resources"})
			}
		}
	}
	return cmp.Or(u.changed("spec.template", "spec.completionMode", "spec.podFailurePolicy", "spec.successPolicy",
		"spec.backoffLimitPerIndex", "spec.managedBy"), u.changedOnceSet("spec.selector"), u.completions())
}

func (u update) completions() repograph.Path {
	before, after := u.values("spec.completions")
	_, parallelism := u.values("spec.parallelism")
	if _, mode := u.values("spec.completionMode"); mode == "Indexed" && text(after) == text(parallelism) {
		return ""
	}
	return difference("spec.completions", cmp.Or(text(before), "1"), cmp.Or(text(after), "1"))
}

var storageClass = repograph.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}

const requestedStorage = "spec.resources.requests.storage"

func (u update) claim() repograph.Path {
	if before, after := u.values(requestedStorage); after != nil && compareQuantities(before, after) > 0 {
		return requestedStorage
	}
	return cmp.Or(u.storageClass(), u.changedOnceSet("spec.volumeName"),
		u.changed("spec.accessModes", "spec.volumeMode", "spec.selector"), u.dataSource())
}

// storageClass knows that an empty class is a value, and that an absent one became the default.
func (u update) storageClass() repograph.Path {
	const key = "storageClassName"
	before, after := manifest.Child(u.before, "spec")[key], manifest.Child(u.after, "spec")[key]
	switch {
	case before == "" && after != nil && after != "":
		return difference("spec."+key, "(none)", after)
	case before == nil && after != nil && u.defaultClass != "":
		return difference("spec."+key, u.defaultClass, after)
	}
	return u.changedOnceSet("spec." + key)
}

// pod allows what may change in a running Pod.
func (u update) pod() repograph.Path {
	for _, fields := range []manifest.Fields{u.before, u.after} {
		for _, keys := range [][]string{{"containers", "image"}, {"initContainers", "image"}, {"activeDeadlineSeconds"}, {"tolerations"}, {"schedulingGates"}} {
			drop(fields["spec"], keys)
		}
	}
	return u.changed("spec")
}

// definition also finds a version that is dropped although objects are stored in it.
func (u update) definition() repograph.Path {
	versionsOf := func(fields manifest.Fields) (names []any, stored any) {
		versions, _ := manifest.Child(fields, "spec")["versions"].([]any)
		for _, item := range versions {
			version, _ := item.(manifest.Fields)
			if names = append(names, text(version["name"])); version["storage"] == true {
				stored = text(version["name"])
			}
		}
		return names, stored
	}
	_, stored := versionsOf(u.before)
	if names, _ := versionsOf(u.after); stored != nil && len(names) > 0 && !slices.Contains(names, stored) {
		return "spec.versions"
	}
	return u.changed("spec.scope", "spec.names.kind")
}

// dataSource allows for the API server copying each of the two fields to the other, so that
// leaving one out changes nothing.
func (u update) dataSource() repograph.Path {
	before, after := u.values("spec.dataSourceRef")
	plainBefore, plainAfter := u.values("spec.dataSource")
	if before == nil {
		before = plainBefore
	}
	switch {
	case after != nil:
		return difference("spec.dataSourceRef", before, after)
	case plainAfter != nil:
		return difference("spec.dataSource", before, plainAfter)
	}
	return ""
}

func (u update) volume() repograph.Path {
	for _, fields := range []manifest.Fields{u.before, u.after} {
		delete(manifest.Child(fields, "spec", "csi"), "controllerExpandSecretRef") // it may be added later
	}
	return cmp.Or(u.changed("spec.csi", "spec.nfs", "spec.hostPath", "spec.local", "spec.iscsi", "spec.fc", "spec.rbd", "spec.cephfs",
		"spec.flexVolume", "spec.awsElasticBlockStore", "spec.gcePersistentDisk", "spec.azureDisk", "spec.azureFile", "spec.volumeMode"),
		u.changedOnceSet("spec.nodeAffinity"))
}

func (u update) service() repograph.Path {
	typeBefore, typeAfter := u.values("spec.type")
	if typeBefore == "ExternalName" || typeAfter == "ExternalName" {
		return ""
	}
	before, after := u.values("spec.clusterIP")
	if (after == "None" || before != nil && after != nil) && u.changed("spec.clusterIP") != "" {
		return "spec.clusterIP"
	}
	if typeBefore == "LoadBalancer" && typeAfter == "LoadBalancer" {
		return u.changed("spec.loadBalancerClass")
	}
	return ""
}

func (u update) configMap() repograph.Path {
	if immutable, _ := u.values("immutable"); immutable != true {
		return ""
	}
	return u.changed("data", "binaryData", "immutable")
}

func (u update) secret() repograph.Path {
	if immutable, _ := u.values("immutable"); immutable == true && u.secretChanged {
		if u.after["stringData"] != nil {
			return "stringData"
		}
		return "data"
	}
	if immutable, _ := u.values("immutable"); immutable == true && u.changed("immutable") != "" {
		return "immutable"
	}
	before, after := u.values("type")
	return difference("type", cmp.Or(text(before), "Opaque"), cmp.Or(text(after), "Opaque"))
}

// UnexpandableClass returns the StorageClass that forbids the growth of a claim, or nil. That
// refusal is not one that makes a controller recreate the object.
func UnexpandableClass(graph *repograph.Graph, before, after *repograph.Object) *repograph.Object {
	if after.ID.GroupKind() != repograph.Claim {
		return nil
	}
	u := newUpdate(before, after)
	_, name := u.values("spec.storageClassName")
	class := graph.Object(storageClass.Named(after.ID.Cluster, "", text(name)))
	if was, is := u.values(requestedStorage); class == nil || was == nil || compareQuantities(was, is) >= 0 {
		return nil
	}
	if allowed := manifest.FieldsOf(class.Manifest)["allowVolumeExpansion"]; allowed != nil && allowed != false {
		return nil
	}
	return class
}

// KeepsRollingUpdate reports whether a Deployment turns to the Recreate strategy while the live
// object holds a rollingUpdate that the API server filled in, which a server-side apply does not remove.
func KeepsRollingUpdate(before, after *repograph.Object) bool {
	if after.ID.GroupKind() != (repograph.GroupKind{Group: "apps", Kind: "Deployment"}) {
		return false
	}
	u := newUpdate(before, after)
	was, is := u.values("spec.strategy.type")
	written, _ := u.values("spec.strategy.rollingUpdate")
	return was == nil && is == "Recreate" && written == nil
}

// JobExpires reports whether Kubernetes deletes a Job some time after it ends.
func JobExpires(object *repograph.Object) bool {
	if object.ID.GroupKind() != repograph.Job {
		return false
	}
	return manifest.Child(manifest.FieldsOf(object.Manifest), "spec")["ttlSecondsAfterFinished"] != nil
}
