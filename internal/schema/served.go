package schema

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/Masterminds/semver/v3"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/suggest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const fluxGroups = ".toolkit.fluxcd.io"

// oldestKubernetes is the oldest version that hosted clusters still offer. People run Flux of any age.
const oldestKubernetes = "1.30"

// removals has the APIs that k8s.io/api does not date, by apiVersion, or by apiVersion and kind.
var removals = map[string]string{
	"policy/v1beta1 PodSecurityPolicy": "1.25", "extensions/v1beta1 PodSecurityPolicy": "1.16",
	"autoscaling/v2beta1": "1.25", "autoscaling/v2beta2": "1.26", "batch/v2alpha1": "1.21",
	"apiextensions.k8s.io/v1beta1": "1.22", "apiregistration.k8s.io/v1beta1": "1.22", "rbac.authorization.k8s.io/v1alpha1": "1.22",

	"source.toolkit.fluxcd.io/v1beta1": "2.7", "source.toolkit.fluxcd.io/v1beta2": "2.8",
	"kustomize.toolkit.fluxcd.io/v1beta1": "2.7", "kustomize.toolkit.fluxcd.io/v1beta2": "2.8",
	"helm.toolkit.fluxcd.io/v2beta1": "2.7", "helm.toolkit.fluxcd.io/v2beta2": "2.8",
	"notification.toolkit.fluxcd.io/v1beta1": "2.7", "notification.toolkit.fluxcd.io/v1beta2": "2.9",
	"image.toolkit.fluxcd.io/v1beta1": "2.7", "image.toolkit.fluxcd.io/v1beta2": "2.9",
}

// Unserved is why a cluster does not serve an object's apiVersion and kind.
type Unserved struct {
	// Field is apiVersion or kind.
	Field         repograph.Path
	Message, Hint string
	IsCertain     bool
	// CRD is the definition that shows it, if one does.
	CRD *repograph.Object
}

func isBefore(version, other string) bool {
	a, errA := semver.NewVersion(version)
	b, errB := semver.NewVersion(other)
	return errA == nil && errB == nil && a.LessThan(b)
}

// removedIn returns the version of Kubernetes or Flux that stops serving an API, or "".
func removedIn(m *repograph.Manifest) string {
	if t := goType(m.APIVersion, m.Kind); t != nil {
		if dated, ok := reflect.New(t).Interface().(interface{ APILifecycleRemoved() (int, int) }); ok {
			major, minor := dated.APILifecycleRemoved()
			return fmt.Sprintf("%d.%d", major, minor)
		}
	}
	if version := removals[m.APIVersion+" "+m.Kind]; version != "" {
		return version
	}
	return removals[m.APIVersion]
}

// knownKinds has the current apiVersions of each kind of Kubernetes, Flux and Argo CD, by group.
var knownKinds = sync.OnceValue(func() map[string]map[string][]string {
	groups := map[string]map[string][]string{}
	add := func(apiVersion, kind string) {
		group := manifest.Group(apiVersion)
		if groups[group] == nil {
			groups[group] = map[string][]string{}
		}
		if removedIn(&repograph.Manifest{APIVersion: apiVersion, Kind: kind}) == "" {
			groups[group][kind] = append(groups[group][kind], apiVersion)
			slices.Sort(groups[group][kind])
		}
	}
	for _, kind := range builtInKinds() {
		add(kind.GroupVersion().String(), kind.Kind)
	}
	for name := range bundled() {
		apiVersion, kind, _ := strings.Cut(name, " ")
		add(apiVersion, kind)
	}
	return groups
})

// KnowsKind reports whether Kubernetes, Flux or Argo CD has a kind of this name, in any group.
func KnowsKind(kind string) bool { return currentVersion("", kind) != "" }

// KnowsKindOf reports whether Kubernetes, Flux or Argo CD has a kind in one group, in any version.
func KnowsKindOf(group, kind string) bool { return len(knownKinds()[group][kind]) > 0 }

// MayServe reports whether a cluster could serve an apiVersion: it is built in, or has a group that a CRD can have.
func MayServe(apiVersion string) bool {
	group := manifest.Group(apiVersion)
	if group == "" {
		return apiVersion == "v1"
	}
	return strings.Contains(group, ".") || knownKinds()[group] != nil
}

// currentVersion returns the apiVersion that serves a kind today, in its own group if that has one.
func currentVersion(group, kind string) string {
	for _, name := range append([]string{group}, slices.Sorted(maps.Keys(knownKinds()))...) {
		if versions := knownKinds()[name][kind]; len(versions) > 0 {
			return versions[0]
		}
	}
	return ""
}

// Unserved says why the cluster does not serve an object's API, or returns nil. Deployed is the set of base:
// what that applies shows what the cluster serves.
func (s *Set) Unserved(object *repograph.Object, deployed *Set) *Unserved {
	m := object.Manifest
	if unknown.Has(m.APIVersion) || unknown.Has(m.Kind) {
		return nil
	}
	if crds := s.CRDs(object.ID); len(crds) > 0 {
		return unservedByCRDs(m, crds)
	}
	if removed := removedIn(m); removed != "" {
		return s.unservedSince(object, removed, deployed)
	}
	if slices.Contains(knownKinds()[object.ID.Group][m.Kind], m.APIVersion) || deployed.applies(object) || s.isImported(object) {
		return nil
	}
	if unserved := s.neverServed(object, deployed); unserved != nil {
		return unserved
	}
	return s.unservedByImport(object, deployed)
}

func unservedByCRDs(m *repograph.Manifest, crds []*repograph.Object) *Unserved {
	var served []string
	for _, crd := range crds {
		for _, version := range manifest.VersionsOf(crd.Manifest) {
			if version.Served {
				served = append(served, manifest.Group(m.APIVersion)+"/"+version.Name)
			}
		}
	}
	if len(served) == 0 || slices.Contains(served, m.APIVersion) {
		return nil
	}
	return &Unserved{
		Field: "apiVersion", Message: "the cluster's CRD does not serve " + m.APIVersion, IsCertain: true, CRD: crds[0],
		Hint: "use " + strings.Join(slices.Compact(slices.Sorted(slices.Values(served))), " or "),
	}
}

// applies reports whether the cluster of an object gets others of its apiVersion and kind.
func (s *Set) applies(object *repograph.Object) bool {
	return s != nil && slices.ContainsFunc(s.graph.OfKind(object.ID.Cluster, object.ID.GroupKind()), func(other *repograph.Object) bool {
		return other.Manifest.APIVersion == object.Manifest.APIVersion
	})
}

func (s *Set) unservedSince(object *repograph.Object, removed string, deployed *Set) *Unserved {
	product, running := "Kubernetes", s.graph.KubernetesVersionOf(object.ID.Cluster)
	isFlux := strings.HasSuffix(object.ID.Group, fluxGroups)
	if isFlux {
		product, running = "Flux", s.graph.FluxVersions[object.ID.Cluster]
	}
	m := object.Manifest
	u := &Unserved{Field: "apiVersion", Message: fmt.Sprintf("%s has not served %s since %s", product, m.APIVersion, removed), Hint: "remove it: nothing takes its place"}
	if current := currentVersion(object.ID.Group, m.Kind); current != "" {
		u.Hint = "use " + current + ", and check the fields that differ there"
	}
	if running != "" {
		if u.IsCertain = true; isBefore(running, removed) {
			return nil
		}
		return u
	}
	// A beta API is dated ahead, when it is added.
	if !isFlux && isBefore(builtInVersion, removed) || deployed.applies(object) || s.isImported(object) {
		return nil
	}
	u.Hint += "; for an older cluster, give its version under `versions:` in .gitopsvet.yaml"
	u.IsCertain = !isFlux && !isBefore(oldestKubernetes, removed)
	if deployed != nil {
		for other := range deployed.graph.Objects() {
			isSameProduct := other.ID.Cluster == object.ID.Cluster && strings.HasSuffix(other.ID.Group, fluxGroups) == isFlux
			if isSameProduct && strings.Contains(other.Manifest.APIVersion, "beta") && removedIn(other.Manifest) != "" && !isBefore(removed, removedIn(other.Manifest)) {
				return nil // the cluster is old enough for both
			}
		}
	}
	return u
}

// builtInVersion is the Kubernetes of our Go types.
const builtInVersion = "1.36"

// neverServed is for an API that no table and no CRD has.
func (s *Set) neverServed(object *repograph.Object, deployed *Set) *Unserved {
	m, group := object.Manifest, object.ID.Group
	kinds, isKnownGroup := knownKinds()[group]
	noKind := &Unserved{Field: "kind", Message: fmt.Sprintf("%s has no kind %s", m.APIVersion, m.Kind), Hint: "check its kind and apiVersion"}
	isBuiltInGroup := isKnownGroup && group != "argoproj.io" || !strings.Contains(group, ".")
	switch current := currentVersion(group, m.Kind); {
	case m.APIVersion == "":
		return &Unserved{Field: "apiVersion", Message: "it has no apiVersion", Hint: "add one", IsCertain: true}
	case group == "kustomize.config.k8s.io":
		noKind.Message, noKind.Hint, noKind.IsCertain = "it is a file for kustomize, which no cluster serves", "leave it out, or let kustomize build its directory", true
		return noKind
	case current != "" && (isBuiltInGroup || len(kinds[m.Kind]) > 0):
		// A version that looks like a real one may be newer than our tables.
		noKind.Field, noKind.Hint = "apiVersion", "did you mean "+current+"?"
		noKind.IsCertain = len(kinds[m.Kind]) == 0 || strings.HasSuffix(current, "/v1") && !strings.Contains(m.APIVersion, "/v2") || current == "v1"
		return noKind
	}
	candidates := slices.Collect(maps.Keys(kinds))
	for kind := range s.definitions(object.ID.Cluster) {
		if kind.Group == group {
			candidates = append(candidates, kind.Kind)
		}
	}
	if nearest := misspeltKind(m.Kind, candidates); nearest != "" {
		noKind.Hint, noKind.IsCertain = "did you mean "+nearest+"?", true
		return noKind
	}
	if nearest := misspeltKind(m.Kind, deployed.kindsIn(group)); nearest != "" {
		noKind.Message, noKind.Hint = fmt.Sprintf("%s seems to have no kind %s", m.APIVersion, m.Kind), "did you mean "+nearest+"?"
		return noKind
	}
	if isBuiltInGroup {
		return noKind
	}
	return nil
}

func (s *Set) kindsIn(group string) []string {
	kinds := map[string]bool{}
	if s != nil {
		for object := range s.graph.Objects() {
			if object.ID.Group == group {
				kinds[object.ID.Kind] = true
			}
		}
	}
	return slices.Collect(maps.Keys(kinds))
}

// misspeltKind returns the kind that another is a typo of, or "". Kinds whose capitals differ,
// such as TCPRoute and TLSRoute, are siblings.
func misspeltKind(kind string, kinds []string) string {
	capitals := func(name string) string {
		return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsUpper(r) && !unicode.IsDigit(r) }), "")
	}
	if slices.Contains(kinds, kind) {
		return ""
	}
	nearest := suggest.Nearest(kind, kinds)
	if strings.EqualFold(kind, nearest) || len(kind) >= len("Secret") && capitals(kind) == capitals(nearest) && suggest.Distance(kind, nearest) == 1 {
		return nearest
	}
	return ""
}
