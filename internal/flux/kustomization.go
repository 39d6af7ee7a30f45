package flux

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/render/sops"
	"github.com/gitopsvet/gitopsvet/internal/suggest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

type kustomizationSpec struct {
	Path                    string         `json:"path"`
	SourceRef               objectRef      `json:"sourceRef"`
	Prune                   bool           `json:"prune"`
	Suspend                 bool           `json:"suspend"`
	Force                   bool           `json:"force"`
	Wait                    bool           `json:"wait"`
	DeletionPolicy          string         `json:"deletionPolicy"`
	DependsOn               []dependency   `json:"dependsOn"`
	HealthChecks            []objectRef    `json:"healthChecks"`
	TargetNamespace         string         `json:"targetNamespace"`
	NamePrefix              string         `json:"namePrefix"`
	NameSuffix              string         `json:"nameSuffix"`
	Components              []string       `json:"components"`
	IgnoreMissingComponents bool           `json:"ignoreMissingComponents"`
	Patches                 []types.Patch  `json:"patches"`
	Images                  []types.Image  `json:"images"`
	CommonMetadata          commonMetadata `json:"commonMetadata"`
	PostBuild               postBuild      `json:"postBuild"`
	Decryption              *struct {
		SecretRef objectRef `json:"secretRef"`
	} `json:"decryption"`
	KubeConfig *kubeConfig `json:"kubeConfig"`
}

type dependency struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	ReadyExpr string `json:"readyExpr"`
}

func (d dependency) from(holder repograph.ID) repograph.ID {
	return objectRef{Kind: holder.Kind, Name: d.Name, Namespace: d.Namespace}.from(holder, holder.Group)
}

type kubeConfig struct {
	SecretRef    objectRef `json:"secretRef"`
	ConfigMapRef objectRef `json:"configMapRef"`
}

// cluster names the other cluster that an owner applies to, or gives "" for its own.
func (k *kubeConfig) cluster(owner repograph.ID) string {
	if k == nil {
		return ""
	}
	return unknown.Display(path.Join(owner.Cluster, owner.Namespace, k.SecretRef.Name+k.ConfigMapRef.Name))
}

type commonMetadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

func (c commonMetadata) apply(m *repograph.Manifest) *repograph.Manifest {
	if len(c.Labels)+len(c.Annotations) == 0 {
		return m
	}
	return manifest.Edit(m, func(fields manifest.Fields) {
		for key, value := range c.Labels {
			manifest.Child(fields, "metadata", "labels")[key] = value
		}
		for key, value := range c.Annotations {
			manifest.Child(fields, "metadata", "annotations")[key] = value
		}
	})
}

func specOf(m *repograph.Manifest) kustomizationSpec { return *manifest.Spec[kustomizationSpec](m) }

// recipe is all that a Kustomization's output depends on besides its files.
type recipe struct {
	Kustomize kustomize.Spec
	Variables variables
	Metadata  commonMetadata
}

func renderKustomization(rev *controller.Revision, live controller.Live, owner *repograph.Owner) controller.Output {
	spec := specOf(owner.Object.Manifest)
	out := controller.Output{
		Cluster: spec.KubeConfig.cluster(owner.ID),
		Handle:  func(object *repograph.Object) repograph.Handling { return handle(spec, object) },
	}
	out.Owner = repograph.Owner{
		Prunes: spec.Prune, Decrypts: spec.Decryption != nil || owner.Assumed, Guard: guardMarker, ReplaceJob: forceMarker,
		Manual: spec.Suspend, Suspended: spec.Suspend, HowToStop: suspendFirst,
		References: spec.references(live, owner, out.Cluster),
		GuardsAll:  marked(&repograph.Manifest{Labels: spec.CommonMetadata.Labels, Annotations: spec.CommonMetadata.Annotations}, guardMarker) != "",
	}
	for _, from := range spec.PostBuild.SubstituteFrom {
		out.Owner.Settings = append(out.Owner.Settings, from.id(owner.ID))
	}
	if spec.TargetNamespace != "" {
		out.Owner.Scope.Namespaces = []string{spec.TargetNamespace}
	}
	if owner.Parent() == nil {
		out.Owner.Installed = installedWith(owner.ID)
	}
	source := findArtifact(rev, live, owner, spec.SourceRef, spec.Path)
	dir, _ := tree.Join(".", path.Clean("/"+spec.Path))
	source.describe(&out.Owner, dir)
	switch {
	case source.files == nil:
		out.Build = *source.whyMissing()
	case unknown.Has(spec.Path):
		out.Build = memo.Unknown(repograph.GapOutsideGit, "its path %s holds a variable whose value is not in git", spec.Path)
	default:
		r := recipe{spec.build(dir), spec.PostBuild.resolve(rev, live, owner), spec.CommonMetadata}
		r.Kustomize.CompleteImages = len(spec.Images) > 0 && !versionOf(rev, live, owner.ID.Cluster).isBefore29
		out.Build = source.qualify(r.build(rev.Cache, rev.View(source.files)))
	}
	if owner.Assumed {
		out.Manifests = controller.AllAsInstalled(out.Manifests)
	}
	return out
}

func (s kustomizationSpec) build(dir string) kustomize.Spec {
	return kustomize.Spec{
		Dir: dir, Generate: true, PatchField: "spec.patches", ImageField: "spec.images", IgnoreMissingComponents: s.IgnoreMissingComponents,
		Overlay: types.Kustomization{
			Namespace: s.TargetNamespace, NamePrefix: s.NamePrefix, NameSuffix: s.NameSuffix,
			Components: s.Components, Patches: s.Patches, Images: s.Images,
		},
	}
}

func (r recipe) build(cache *memo.Cache, view *tree.View) memo.Build {
	return cache.Build(view, r, func(view *tree.View) memo.Build { return r.render(cache, view) })
}

func (r recipe) render(cache *memo.Cache, view *tree.View) memo.Build {
	if dir := r.Kustomize.Dir; !view.IsDir(dir) {
		return memo.Failed(missingPath(view, dir))
	}
	built := cache.Step(view, r.Kustomize, func(view *tree.View) memo.Build { return kustomize.Build(view, r.Kustomize) })
	if built.Failure != nil && unknown.Has(built.Failure.Missing) {
		return memo.Unknown(repograph.GapOutsideGit, "%s holds a variable whose value is not in git", built.Failure.Missing)
	}
	if name := r.Variables.invalidName(); name != "" && len(built.Manifests) > 0 {
		return memo.Failed(repograph.Failure{
			Message: fmt.Sprintf("its variable %s has a name that Flux refuses", name), Field: "spec.postBuild",
			Help: "use only letters, digits and underscores in every key of its sources, or move that key elsewhere",
		})
	}
	out := built
	out.MadeUnknown = r.Variables.Runs || r.Variables.MayRun // the step above has escaped what the files hold
	out.Manifests = make([]*repograph.Manifest, 0, len(built.Manifests))
	for _, m := range built.Manifests {
		if manifest.Group(m.APIVersion) == "kustomize.config.k8s.io" {
			continue
		}
		if m.Encrypted && sops.IsCiphertext(m.Kind) { // Flux decrypts after the build, so this works
			out.Gaps = append(slices.Clip(out.Gaps), repograph.Gap{
				Kind: repograph.GapEncrypted, Reason: "it has a SOPS document whose kind and name are encrypted", Key: tree.Digest(m.JSON),
			})
			continue
		}
		if m.APIVersion == "" {
			return memo.Failed(repograph.Failure{Message: fmt.Sprintf("%s %s has no apiVersion", m.Kind, m.Name)})
		}
		substituted, undefined, err := r.Variables.substituteOnce(cache, m)
		if err != nil {
			return memo.Failed(badSubstitution(view, m, err))
		}
		for _, name := range undefined {
			nearest := suggest.Nearest(name, sortedKeys(r.Variables.Values))
			out.Undefined = append(out.Undefined, repograph.Variable{
				Name: name, Object: len(out.Manifests), Nearest: nearest, Emptied: r.Variables.Lenient, VersionKnown: r.Variables.VersionKnown,
				Imported: r.Variables.Imported,
			})
		}
		out.Manifests = append(out.Manifests, r.Metadata.apply(substituted))
	}
	return out
}

func missingPath(view *tree.View, dir string) repograph.Failure {
	missing := view.Source(dir)
	failure := repograph.Failure{
		Message: "its path " + dir + " does not exist", Missing: missing, Field: "spec.path",
		Help: "correct spec.path, or restore the directory",
	}
	if top, shifted := strings.CutSuffix(missing, "/"+dir); shifted {
		failure.Message += " in its source, which starts at " + top
	}
	if view.IsFile(dir) {
		failure.Message, failure.Missing = "its path "+dir+" is a file, not a directory", ""
	} else if nearest := suggest.Nearest(path.Base(dir), view.List(path.Dir(dir))); nearest != "" {
		failure.Help = "did you mean " + path.Join(path.Dir(dir), nearest) + "? Otherwise restore the directory"
	}
	return failure
}

func badSubstitution(view *tree.View, m *repograph.Manifest, err error) repograph.Failure {
	failure := repograph.Failure{
		Message: fmt.Sprintf("variable substitution fails in %s %s: %v", m.Kind, m.Name, err),
		Help:    "write $${...} for what Flux must leave alone, or annotate the object with " + noSubstitution.String(),
	}
	for _, file := range view.Files() {
		data, _ := view.ReadFile(file)
		if bytes.Contains(data, []byte("${")) && bytes.Contains(data, []byte(m.Name)) && bytes.Contains(data, []byte(m.Kind)) {
			failure.Path, failure.Text = view.Source(file), m.Name
		}
	}
	return failure
}

func (s kustomizationSpec) references(live controller.Live, owner *repograph.Owner, target string) []repograph.Reference {
	var references []repograph.Reference
	add := func(id repograph.ID, role repograph.Role, field string, index ...any) {
		references = append(references, repograph.Reference{Target: id, Role: role, Field: fmt.Sprintf(field, index...)})
	}
	source := s.SourceRef.from(owner.ID, sourceGroup)
	if _, generated := findGenerated(live, source); !owner.Assumed && source.Name != "" && !generated {
		add(source, repograph.Source, "spec.sourceRef.name")
	}
	for i, d := range s.DependsOn {
		add(d.from(owner.ID), repograph.DependsOn, "spec.dependsOn[%d].name", i)
	}
	for i, from := range s.PostBuild.SubstituteFrom {
		if !from.Optional {
			add(from.id(owner.ID), repograph.Variables, "spec.postBuild.substituteFrom[%d].name", i)
		}
	}
	if s.Decryption != nil && s.Decryption.SecretRef.Name != "" {
		add(repograph.Secret.Named(owner.ID.Cluster, owner.ID.Namespace, s.Decryption.SecretRef.Name), repograph.Decryption, "spec.decryption.secretRef.name")
	}
	if s.Wait || target != "" { // wait replaces the health checks
		return references
	}
	for i, check := range s.HealthChecks {
		id := check.from(owner.ID, manifest.Group(check.APIVersion))
		if check.APIVersion == "" {
			id.Group = "apps"
		}
		if check.Namespace != "" {
			add(id, repograph.HealthCheck, "spec.healthChecks[%d].name", i)
		}
	}
	return references
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
