package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/imports"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const (
	trackingAnnotation = "argocd.argoproj.io/tracking-id"
	instanceLabel      = "app.kubernetes.io/instance"
)

// fluxLabels has the start of the two labels, name and namespace, that each of Flux's owners puts on what it applies.
var fluxLabels = []struct {
	prefix string
	kind   repograph.GroupKind
}{
	{"helm.toolkit.fluxcd.io/", repograph.HelmRelease},
	{"resourceset.fluxcd.controlplane.io/", repograph.ResourceSet},
	{"kustomize.toolkit.fluxcd.io/", repograph.Kustomization},
}

// tracking tells which objects come from the repository, by the marks that the controllers leave on them.
type tracking struct {
	objects map[repograph.ID]*repograph.Manifest
	// applications has the identity of each, by the name that Argo CD's marks give it.
	applications map[string]repograph.ID
	// labelKey is the label by which Argo CD tracks objects, or empty if it uses the annotation.
	labelKey string
	// readers are the owners that read the repository. There are none if the cluster knows it under another URL.
	readers map[repograph.ID]bool
}

func newTracking(s *Snapshot, urls []string) *tracking {
	t := &tracking{objects: s.objects, applications: map[string]repograph.ID{}, readers: map[repograph.ID]bool{}, labelKey: s.trackingLabel()}
	for _, app := range s.ofKind(repograph.Application) {
		t.applications[app.Name], t.applications[app.Namespace+"_"+app.Name] = idOf(app), idOf(app)
	}
	isOwn := func(url string) bool {
		return slices.ContainsFunc(urls, func(own string) bool { return controller.NormalURL(own) == controller.NormalURL(url) })
	}
	for _, owner := range s.ofKind(imports.RootKinds...) {
		if !slices.ContainsFunc(t.urlsOf(owner), isOwn) {
			continue
		}
		t.readers[idOf(owner)] = true
		if set, isGenerated := generatorOf(owner); isGenerated {
			t.readers[set] = true // its own URL may be a template
		}
	}
	return t
}

// trackingLabel returns the label by which Argo CD tracks objects, or "" if it uses the annotation.
func (s *Snapshot) trackingLabel() string {
	for _, m := range s.objects {
		if m.Annotations[trackingAnnotation] != "" {
			return ""
		}
	}
	settings := s.argoSettings()
	if strings.HasPrefix(settings["application.resourceTrackingMethod"], "annotation") {
		return ""
	}
	return cmp.Or(settings["application.instanceLabelKey"], instanceLabel)
}

type reference struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

type argoSource struct {
	RepoURL string `json:"repoURL"`
}

// ownerSpec is what any kind of owner says about where its files and its values are.
type ownerSpec struct {
	Source   argoSource   `json:"source"`
	Sources  []argoSource `json:"sources"`
	Template *struct {
		Spec ownerSpec `json:"spec"`
	} `json:"template"`

	SourceRef reference `json:"sourceRef"`
	ChartRef  reference `json:"chartRef"`
	Chart     struct {
		Spec struct {
			SourceRef reference `json:"sourceRef"`
		} `json:"spec"`
	} `json:"chart"`
	ValuesFrom []reference `json:"valuesFrom"`
	PostBuild  struct {
		SubstituteFrom []reference `json:"substituteFrom"`
	} `json:"postBuild"`
}

// sourceOf returns the source that a Flux owner names.
func sourceOf(owner *repograph.Manifest) repograph.ID {
	spec := manifest.Spec[ownerSpec](owner)
	source := cmp.Or(spec.SourceRef, spec.ChartRef, spec.Chart.Spec.SourceRef)
	kind := repograph.GroupKind{Group: imports.SourceKinds[0].Group, Kind: source.Kind}
	return kind.Named("", cmp.Or(source.Namespace, owner.Namespace), source.Name)
}

// configMapsOf returns the ConfigMaps from which a Flux owner takes variables or Helm values.
func configMapsOf(owner *repograph.Manifest) []repograph.ID {
	var ids []repograph.ID
	spec := manifest.Spec[ownerSpec](owner)
	for _, from := range slices.Concat(spec.ValuesFrom, spec.PostBuild.SubstituteFrom) {
		if from.Kind == repograph.ConfigMap.Kind {
			ids = append(ids, repograph.ConfigMap.Named("", owner.Namespace, from.Name))
		}
	}
	return ids
}

func (t *tracking) urlsOf(owner *repograph.Manifest) []string {
	spec := manifest.Spec[ownerSpec](owner)
	if spec.Template != nil {
		spec = &spec.Template.Spec
	}
	fluxSource := manifest.Spec[struct {
		URL string `json:"url"`
	}](t.objects[sourceOf(owner)])
	urls := []string{fluxSource.URL, spec.Source.RepoURL}
	for _, source := range spec.Sources {
		urls = append(urls, source.RepoURL)
	}
	return urls
}

func generatorOf(m *repograph.Manifest) (set repograph.ID, isGenerated bool) {
	for _, owner := range manifest.Decoded[header](m).Metadata.OwnerReferences {
		if owner.Kind == repograph.ApplicationSet.Kind {
			return repograph.ApplicationSet.Named("", m.Namespace, owner.Name), true
		}
	}
	return repograph.ID{}, false
}

// applierOf returns the owner that applied an object. The snapshot may lack that owner.
func (t *tracking) applierOf(m *repograph.Manifest) (owner repograph.ID, isTracked bool) {
	if set, isGenerated := generatorOf(m); isGenerated {
		return set, true
	}
	for _, label := range fluxLabels {
		if name := m.Labels[label.prefix+"name"]; name != "" {
			return label.kind.Named("", m.Labels[label.prefix+"namespace"], name), true
		}
	}
	// The annotation is APP:GROUP/KIND:NAMESPACE/NAME. One that names another object was copied from that.
	app, object, _ := strings.Cut(m.Annotations[trackingAnnotation], ":")
	if strings.Contains(object, "/"+m.Kind+":"+m.Namespace) && strings.HasSuffix(object, "/"+m.Name) {
		return t.applications[app], true
	}
	owner, isTracked = t.applications[m.Labels[t.labelKey]]
	return owner, isTracked
}

// isFromGit reports whether an object descends from the repository, or may. An owner that applies itself does not:
// something else has started it.
func (t *tracking) isFromGit(m *repograph.Manifest) bool {
	isBelowReader, seen := false, map[repograph.ID]bool{}
	for below := m; ; {
		owner, isTracked := t.applierOf(below)
		switch {
		case !isTracked || seen[owner]:
			return isBelowReader
		case owner == idOf(m):
			return false
		case t.objects[owner] == nil:
			return true // it runs in another cluster, or may not be read
		}
		isBelowReader = isBelowReader || t.readers[owner] || len(t.readers) == 0
		below, seen[owner] = t.objects[owner], true
	}
}

// isRoot reports whether an owner was applied by hand, or by another repository to read this one.
func (t *tracking) isRoot(owner *repograph.Manifest) bool {
	if _, isGenerated := generatorOf(owner); isGenerated || t.isFromGit(owner) {
		return false
	}
	applier, isTracked := t.applierOf(owner)
	return !isTracked || applier == idOf(owner) || t.readers[idOf(owner)] || len(t.readers) == 0
}
