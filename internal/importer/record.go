package importer

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gitopsvet/gitopsvet/internal/input/imports"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// recorder writes down what a snapshot has and git does not.
type recorder struct {
	*Snapshot
	*tracking
	*hider
	file *imports.File
}

// Record returns the import of a snapshot. URLs are those of the repository.
// It also returns the API groups whose schemas were left out to keep the file small.
func (s *Snapshot) Record(urls []string, now time.Time) (file *imports.File, withoutSchemas []string) {
	r := &recorder{Snapshot: s, tracking: newTracking(s, urls)}
	r.file = &imports.File{Version: imports.Version, Date: imports.Date(now.UTC().Format(time.DateOnly))}
	owners := s.ofKind(imports.RootKinds...)
	valuesSources := r.valuesSources(owners)
	r.hider = newHider(s, slices.Concat(owners, valuesSources, s.ofKind(imports.SourceKinds...)))

	r.recordKinds()
	r.recordOwners(owners)
	r.recordNames()
	r.file.Values = map[imports.Key]imports.Texts{}
	for _, m := range valuesSources {
		r.file.Values[keyOf(m)] = r.hideTexts(dataOf(m).Data)
	}
	r.recordVersions()
	r.recordArgo()
	r.file.APIs = s.apis()
	return r.file, r.recordSchemas()
}

func keyOf(m *repograph.Manifest) imports.Key { return imports.KeyOf(m.Namespace, m.Name) }

// recordKinds notes what the file is a whole list of. A saved list can't tell a kind with no objects from
// one that was not asked for, so such a kind counts as not read.
func (r *recorder) recordKinds() {
	for _, kind := range kinds {
		switch {
		case slices.Contains(r.forbidden, kind):
			r.file.Forbidden = append(r.file.Forbidden, kind.Kind)
		case len(r.ofKind(kind)) > 0:
			r.file.Listed = append(r.file.Listed, kind.Kind)
		}
	}
	slices.Sort(r.file.Forbidden)
	slices.Sort(r.file.Listed)
}

func (r *recorder) recordOwners(owners []*repograph.Manifest) {
	isReadByRoot := map[repograph.ID]bool{}
	for _, owner := range owners {
		if r.isRoot(owner) {
			r.file.Roots, isReadByRoot[sourceOf(owner)] = append(r.file.Roots, r.asWritten(owner)), true
		}
	}
	for _, source := range r.ofKind(imports.SourceKinds...) {
		if isReadByRoot[idOf(source)] || !r.isFromGit(source) {
			r.file.Sources = append(r.file.Sources, r.asWritten(source))
		}
	}
	for _, project := range r.notFromGit(repograph.AppProject) {
		written := r.asWritten(project)
		delete(manifest.Child(written.Fields, "spec"), "roles") // they hold who may log in, and change with each token
		r.file.Projects = append(r.file.Projects, written)
	}
}

func (r *recorder) notFromGit(kind repograph.GroupKind) []*repograph.Manifest {
	return slices.DeleteFunc(r.ofKind(kind), r.isFromGit)
}

// settingAnnotations are those that change what a controller does with an owner. Others may hold a copy of the object.
var settingAnnotations = []string{
	"argocd.argoproj.io/compare-options", "argocd.argoproj.io/manifest-generate-paths", "argocd.argoproj.io/skip-reconcile",
	"argocd.argoproj.io/sync-options", "fluxcd.controlplane.io/reconcile", "kustomize.toolkit.fluxcd.io/prune",
}

// asWritten returns an object without its credentials, and without what the cluster has added to it.
func (r *recorder) asWritten(m *repograph.Manifest) imports.Manifest {
	metadata := manifest.Fields{"name": m.Name, "namespace": m.Namespace}
	for _, key := range settingAnnotations {
		if value, isSet := m.Annotations[key]; isSet {
			manifest.Child(metadata, "annotations")[key] = value
		}
	}
	if manifest.GroupKind(m).Group == repograph.Application.Group && len(m.Finalizers) > 0 {
		metadata["finalizers"] = m.Finalizers
	}
	bare, _ := manifest.New(manifest.Fields{ // it came from JSON
		"apiVersion": m.APIVersion, "kind": m.Kind, "metadata": metadata, "spec": manifest.Child(manifest.FieldsOf(m), "spec"),
	})
	var written imports.Manifest
	_ = r.hide(bare).Unmarshal(&written.Fields) // it is a JSON object
	return written
}

// valuesSources returns the ConfigMaps that git does not make, and that the repository's owners read.
func (r *recorder) valuesSources(owners []*repograph.Manifest) []*repograph.Manifest {
	isRead := map[repograph.ID]bool{}
	for _, owner := range owners {
		for _, id := range configMapsOf(owner) {
			isRead[id] = isRead[id] || r.isRoot(owner) || r.isFromGit(owner)
		}
	}
	return slices.DeleteFunc(r.notFromGit(repograph.ConfigMap), func(m *repograph.Manifest) bool { return !isRead[idOf(m)] })
}

type data struct {
	Data       map[string]string `json:"data"`
	BinaryData map[string]string `json:"binaryData"`
	StringData map[string]string `json:"stringData"`
}

func dataOf(m *repograph.Manifest) *data { return manifest.Decoded[data](m) }

func (r *recorder) recordNames() {
	for _, namespace := range r.notFromGit(repograph.Namespace) {
		r.file.Namespaces = append(r.file.Namespaces, namespace.Name)
	}
	r.file.StorageClasses = map[string]imports.StorageClass{}
	for _, class := range r.notFromGit(repograph.StorageClass) {
		r.file.StorageClasses[class.Name] = *manifest.Decoded[imports.StorageClass](class)
	}
	r.file.Secrets, r.file.ConfigMaps = r.keysOfEach(repograph.Secret), r.keysOfEach(repograph.ConfigMap)
}

func (r *recorder) keysOfEach(kind repograph.GroupKind) map[imports.Key]imports.Words {
	keys := map[imports.Key]imports.Words{}
	for _, m := range slices.DeleteFunc(r.notFromGit(kind), isBookkeeping) {
		all := map[string]string{}
		for _, section := range []map[string]string{dataOf(m).Data, dataOf(m).BinaryData, dataOf(m).StringData} {
			maps.Copy(all, section)
		}
		keys[keyOf(m)] = slices.Sorted(maps.Keys(all))
	}
	return keys
}

// isBookkeeping recognises the Secrets and ConfigMaps that Kubernetes or an operator keeps for itself. No manifest
// needs them listed, and most have names or keys that change by themselves.
func isBookkeeping(m *repograph.Manifest) bool {
	h := manifest.Decoded[header](m)
	if h.Metadata.GenerateName != "" || strings.HasPrefix(h.Type, "bootstrap.kubernetes.io/") {
		return true
	}
	return m.Name == "kube-root-ca.crt" || m.Namespace == "kube-public" && m.Name == "cluster-info"
}
