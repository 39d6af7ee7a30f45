package argocd

import (
	"encoding/json"
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitopsvet/gitopsvet/internal/render/jsonnet"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

type appSpec struct {
	Project        string   `json:"project"`
	Source         *source  `json:"source"`
	Sources        []source `json:"sources"`
	SourceHydrator *struct {
		DrySource source    `json:"drySource"`
		HydrateTo *struct{} `json:"hydrateTo"`
	} `json:"sourceHydrator"`
	Destination destination `json:"destination"`
	SyncPolicy  struct {
		Automated *struct {
			Enabled    *bool `json:"enabled"`
			Prune      bool  `json:"prune"`
			SelfHeal   bool  `json:"selfHeal"`
			AllowEmpty bool  `json:"allowEmpty"`
		} `json:"automated"`
		SyncOptions              options `json:"syncOptions"`
		ManagedNamespaceMetadata *struct {
			Labels map[string]string `json:"labels"`
		} `json:"managedNamespaceMetadata"`
	} `json:"syncPolicy"`
	IgnoreDifferences []ignoreRule `json:"ignoreDifferences"`
}

type destination struct {
	Server    string `json:"server"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// source has the JSON names of Argo CD, since an override file is merged into it.
type source struct {
	RepoURL        string           `json:"repoURL,omitempty"`
	Path           string           `json:"path,omitempty"`
	TargetRevision string           `json:"targetRevision,omitempty"`
	TagPrefix      string           `json:"tagPrefix,omitempty"`
	Chart          string           `json:"chart,omitempty"`
	Ref            string           `json:"ref,omitempty"`
	Helm           helmOptions      `json:"helm,omitzero"`
	Kustomize      kustomizeOptions `json:"kustomize,omitzero"`
	Directory      directoryOptions `json:"directory,omitzero"`
	Plugin         *pluginOptions   `json:"plugin,omitempty"`

	// field is where the Application's manifest holds it.
	field string
}

type helmOptions struct {
	ReleaseName             string          `json:"releaseName,omitempty"`
	Namespace               string          `json:"namespace,omitempty"`
	ValueFiles              []string        `json:"valueFiles,omitempty"`
	IgnoreMissingValueFiles bool            `json:"ignoreMissingValueFiles,omitempty"`
	Values                  string          `json:"values,omitempty"`
	ValuesObject            json.RawMessage `json:"valuesObject,omitempty"`
	Parameters              []helmParameter `json:"parameters,omitempty"`
	FileParameters          []helmParameter `json:"fileParameters,omitempty"`
	SkipCRDs                bool            `json:"skipCrds,omitempty"`
	SkipTests               bool            `json:"skipTests,omitempty"`
	SkipSchemaValidation    bool            `json:"skipSchemaValidation,omitempty"`
	KubeVersion             string          `json:"kubeVersion,omitempty"`
	APIVersions             []string        `json:"apiVersions,omitempty"`
}

type helmParameter struct {
	Name        string `json:"name"`
	Value       string `json:"value"`
	Path        string `json:"path"`
	ForceString bool   `json:"forceString"`
	// Assignment is set instead of Name and Value for a plugin's own --set.
	Assignment string `json:",omitempty"`
}

type kustomizeOptions struct {
	NamePrefix                string            `json:"namePrefix,omitempty"`
	NameSuffix                string            `json:"nameSuffix,omitempty"`
	Namespace                 string            `json:"namespace,omitempty"`
	Images                    []string          `json:"images,omitempty"`
	Replicas                  []replicas        `json:"replicas,omitempty"`
	CommonLabels              map[string]string `json:"commonLabels,omitempty"`
	LabelWithoutSelector      bool              `json:"labelWithoutSelector,omitempty"`
	LabelIncludeTemplates     bool              `json:"labelIncludeTemplates,omitempty"`
	CommonAnnotations         map[string]string `json:"commonAnnotations,omitempty"`
	CommonAnnotationsEnvsubst bool              `json:"commonAnnotationsEnvsubst,omitempty"`
	ForceCommonLabels         bool              `json:"forceCommonLabels,omitempty"`
	ForceCommonAnnotations    bool              `json:"forceCommonAnnotations,omitempty"`
	Version                   string            `json:"version,omitempty"`
	Patches                   []types.Patch     `json:"patches,omitempty"`
	Components                []string          `json:"components,omitempty"`
	IgnoreMissingComponents   bool              `json:"ignoreMissingComponents,omitempty"`
}

type replicas struct {
	Name  string      `json:"name"`
	Count json.Number `json:"count"`
}

type directoryOptions struct {
	Recurse                bool            `json:"recurse,omitempty"`
	Include                string          `json:"include,omitempty"`
	Exclude                string          `json:"exclude,omitempty"`
	DisableExtensionFilter bool            `json:"disableExtensionFilter,omitempty"`
	Jsonnet                jsonnet.Options `json:"jsonnet,omitzero"`
}

// sources returns the sources that count: the hydrator's, else the list, else the single one.
func (s *appSpec) sources() []source {
	at := func(s source, field string) source {
		s.field = field
		return s
	}
	if s.SourceHydrator != nil {
		return []source{at(s.SourceHydrator.DrySource, "spec.sourceHydrator.drySource")}
	}
	if len(s.Sources) == 0 && s.Source != nil {
		return []source{at(*s.Source, "spec.source")}
	}
	sources := make([]source, len(s.Sources))
	for i, listed := range s.Sources {
		sources[i] = at(listed, fmt.Sprintf("spec.sources[%d]", i))
	}
	return sources
}

func (s source) isChart() bool { return s.Chart != "" || strings.HasPrefix(s.RepoURL, "oci://") }

// unresolved reports whether it is unknown where a source points.
func (s source) unresolved() bool {
	return unknown.Has(s.RepoURL+s.Path+s.Chart) || !s.isChart() && unknown.Has(s.TargetRevision)
}

func (s source) onlyLendsFiles() bool { return s.Ref != "" && s.Path == "" && s.Chart == "" }

func (s *appSpec) syncsItself() bool {
	automated := s.SyncPolicy.Automated
	promoted := s.SourceHydrator != nil && s.SourceHydrator.HydrateTo != nil
	return automated != nil && (automated.Enabled == nil || *automated.Enabled) && !promoted
}

func (s *appSpec) prunes() bool { return s.syncsItself() && s.SyncPolicy.Automated.Prune }

type setSpec struct {
	GoTemplate        bool              `json:"goTemplate"`
	GoTemplateOptions []string          `json:"goTemplateOptions"`
	Generators        []manifest.Fields `json:"generators"`
	Template          manifest.Fields   `json:"template"`
	TemplatePatch     string            `json:"templatePatch"`
	// IgnoreApplicationDifferences has only names and paths.
	IgnoreApplicationDifferences []ignoreRule `json:"ignoreApplicationDifferences"`
	SyncPolicy                   struct {
		PreserveResourcesOnDeletion bool   `json:"preserveResourcesOnDeletion"`
		ApplicationsSync            string `json:"applicationsSync"`
	} `json:"syncPolicy"`
}

// templated is an ApplicationSet whose template is read as if it were an Application.
type templated struct {
	Template struct {
		Metadata struct {
			Annotations map[string]string `json:"annotations"`
			Finalizers  []string          `json:"finalizers"`
		} `json:"metadata"`
		Spec appSpec `json:"spec"`
	} `json:"template"`
}

func appOf(m *repograph.Manifest) *appSpec { return manifest.Spec[appSpec](m) }

func setOf(m *repograph.Manifest) *setSpec { return manifest.Spec[setSpec](m) }

// convert reads a decoded document as another type, which shares nothing with it.
// A field of the wrong type is left empty.
func convert[To any](from any) To {
	var to To
	data, _ := json.Marshal(from) // it came from JSON
	_ = json.Unmarshal(data, &to)
	return to
}
