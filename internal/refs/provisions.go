package refs

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// supplier gathers what is created for one object.
type supplier struct {
	index      *Index
	object     *repograph.Object
	provisions []Provision
}

func (s *supplier) document() field { return s.index.document(s.object) }

// add records an object, unless its name is empty. An empty namespace is the maker's own.
func (s *supplier) add(kind repograph.GroupKind, namespace, name string, p Provision) {
	if name == "" {
		return
	}
	namespace, name = afterTemplating(namespace), afterTemplating(name)
	p.Parts = slices.Clone(p.Parts)
	for i, part := range p.Parts {
		p.Parts[i] = afterTemplating(part)
	}
	p.By, p.ID = s.object, kind.Named(cmp.Or(p.ID.Cluster, s.object.ID.Cluster), "", name)
	if namespaced, _ := s.index.graph.Namespaced(kind); namespaced && p.reaches == nil {
		p.ID.Namespace = cmp.Or(namespace, s.object.ID.Namespace)
	}
	s.provisions = append(s.provisions, p)
}

// Provisions returns what the cluster gets because an object is applied, the object itself first.
func (x *Index) Provisions(object *repograph.Object) []Provision {
	return append([]Provision{x.itself(object)}, x.madeFor(object)...)
}

func (x *Index) madeFor(object *repograph.Object) []Provision {
	s := &supplier{index: x, object: object}
	if maker := makerOf(object.ID.GroupKind()); maker.provide != nil {
		maker.provide(s)
	}
	return s.provisions
}

// itself describes an object that git holds.
func (x *Index) itself(object *repograph.Object) Provision {
	p := Provision{ID: object.ID, By: object}
	switch object.ID.GroupKind() {
	case secret, configMap:
		p.Parts, p.copyOf = x.keysOf(object), stubSource(object)
	case Service:
		// A client of a headless Service, or of an alias, may connect to any port.
		spec := x.document(object).at("spec")
		if spec.text("clusterIP") != "None" && spec.text("type") != "ExternalName" {
			p.Parts = spec.texts("ports[].port", "ports[].name")
		}
	case Gateway:
		p.Parts = x.document(object).texts("spec.listeners[].name")
	}
	return p
}

// keysOf returns the keys of a Secret or ConfigMap, or nil if something in the cluster fills it.
func (x *Index) keysOf(object *repograph.Object) []string {
	document := x.document(object)
	filled := object.Handling.Update == repograph.Skipped || len(object.Handling.KeptFields) > 0 ||
		document.text("type") == "kubernetes.io/service-account-token"
	if filled || asksToBeFilled(object.Manifest) {
		return nil
	}
	return document.keys("data", "stringData", "binaryData")
}

// fillers are the starts of the annotations and labels with which a Secret or ConfigMap asks an operator for more keys.
var fillers = []string{
	"secret-generator.v1.mittwald.de/", "service.beta.openshift.io/inject-cabundle",
	"service.alpha.openshift.io/inject-cabundle", "config.openshift.io/inject-trusted-cabundle",
}

func asksToBeFilled(m *repograph.Manifest) bool {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(m.Annotations)), maps.Keys(m.Labels))
	return slices.ContainsFunc(keys, func(key string) bool {
		return slices.ContainsFunc(fillers, func(start string) bool { return strings.HasPrefix(key, start) })
	})
}

// replicaClaims provides the PersistentVolumeClaims that Kubernetes creates for a StatefulSet's pods.
func replicaClaims(s *supplier) {
	const maxListed = 16
	spec, leftover := s.document().at("spec"), Intact
	if spec.text("persistentVolumeClaimRetentionPolicy.whenDeleted") == "Delete" {
		leftover = Nothing
	}
	replicas, _ := strconv.Atoi(spec.text("replicas")) // the default is one
	for _, template := range spec.texts("volumeClaimTemplates[].metadata.name") {
		prefix := template + "-" + s.object.ID.Name + "-"
		for i := range min(max(replicas, 1), maxListed) {
			s.add(claim, "", prefix+strconv.Itoa(i), Provision{Leftover: leftover})
		}
		s.add(claim, "", prefix+unknown.Any, Provision{Leftover: leftover})
	}
}

// createdNamespace provides the Namespace that a HelmRelease or an Application creates for itself.
func createdNamespace(s *supplier) {
	owner, spec := s.object.Owns, s.document().at("spec")
	creates := spec.isTrue("install.createNamespace") ||
		slices.Contains(spec.texts("syncPolicy.syncOptions[]"), "CreateNamespace=true")
	if owner != nil && creates {
		place := repograph.ID{Cluster: owner.Destination.Cluster}
		s.add(repograph.Namespace, "", owner.Destination.Namespace, Provision{ID: place, Leftover: Intact})
	}
}

func ofArtifactGenerator(s *supplier) {
	for _, name := range s.document().texts("spec.artifacts[].name") {
		if strings.Contains(name, "{") {
			name = unknown.Any // one for each directory that a pattern matches
		}
		s.add(externalArtifact, "", name, Provision{})
	}
}
