package refs

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const (
	reflector  = "reflector.v1.k8s.emberstack.com/"
	replicator = "replicator.v1.mittwald.de/"
)

// namespace is a place to which something may be copied. Its labels are nil if git does not hold it.
type namespace struct {
	name   string
	labels labels.Set
}

func (x *Index) namespace(cluster, name string) namespace {
	n := namespace{name: name}
	if object := x.graph.Object(repograph.Namespace.Named(cluster, "", name)); object != nil {
		n.labels = labels.Merge(object.Manifest.Labels, labels.Set{nameLabel: name})
	}
	return n
}

// nameLabel is the label that Kubernetes gives every Namespace.
const nameLabel = "kubernetes.io/metadata.name"

// maySatisfy reports whether a label selector selects the namespace, or may.
func (n namespace) maySatisfy(selector field) bool {
	for key, value := range selector.stringMap("matchLabels") {
		if !n.meets(key, "In", []string{value}) {
			return false
		}
	}
	return !slices.ContainsFunc(selector.all("matchExpressions[]"), func(expression field) bool {
		return !n.meets(expression.text("key"), expression.text("operator"), expression.texts("values[]"))
	})
}

func (n namespace) meets(key, operator string, values []string) bool {
	value, has := n.labels[key]
	if key == nameLabel {
		value, has = n.name, true
	} else if n.labels == nil {
		return true
	}
	switch operator {
	case "In":
		return has && (unknown.Has(value) || slices.ContainsFunc(values, func(v string) bool { return unknown.MayEqual(v, value) }))
	case "NotIn":
		return !has || !slices.Contains(values, value)
	case "DoesNotExist":
		return !has
	}
	return has
}

// maySatisfyText is maySatisfy for a selector that is written as for kubectl.
func (n namespace) maySatisfyText(selector string) bool {
	parsed, err := labels.Parse(selector)
	return err != nil || n.labels == nil || parsed.Matches(n.labels)
}

// mayMatch reports whether a list of regular expressions, with commas between, may take in the namespace.
func (n namespace) mayMatch(patterns string) bool {
	return slices.ContainsFunc(strings.Split(patterns, ","), func(pattern string) bool {
		matched, err := regexp.MatchString("^(?:"+strings.TrimSpace(pattern)+")$", n.name)
		return matched || err != nil || unknown.Has(pattern)
	})
}

func copiesOfItself(s *supplier) {
	if annotations := s.object.Manifest.Annotations; copiedTo(annotations) != nil {
		s.addCopies(s.object.ID.GroupKind(), s.object.ID.Name, s.index.itself(s.object), annotations)
	}
}

func (s *supplier) addCopies(kind repograph.GroupKind, name string, original Provision, annotations map[string]string) {
	if reaches := copiedTo(annotations); reaches != nil {
		s.add(kind, "", name, Provision{Parts: original.Parts, Leftover: original.Leftover, reaches: reaches})
	}
}

// copiedTo returns the test for the namespaces to which a replicator copies an object, or nil.
func copiedTo(annotations map[string]string) func(namespace) bool {
	isSet := func(key string) bool { return strings.EqualFold(annotations[key], "true") }
	patterns, selector := annotations[replicator+"replicate-to"], annotations[replicator+"replicate-to-matching"]
	synced, isSynced := annotations["kubed.appscode.com/sync"]
	switch {
	case isSet(reflector+"reflection-allowed") && isSet(reflector+"reflection-auto-enabled"):
		return func(n namespace) bool {
			return reflects(n, annotations, "allowed") && reflects(n, annotations, "auto")
		}
	case patterns != "" || selector != "":
		return func(n namespace) bool { return n.mayMatch(patterns) || selector != "" && n.maySatisfyText(selector) }
	case isSynced:
		return func(n namespace) bool { return synced == "true" || n.maySatisfyText(synced) }
	}
	return nil
}

// reflects reports whether one of reflector's lists takes in a namespace. An empty one takes in all.
func reflects(n namespace, annotations map[string]string, list string) bool {
	key := reflector + "reflection-" + list + "-namespaces"
	patterns, selector := annotations[key], annotations[key+"-selector"]
	return patterns == "" && selector == "" || n.mayMatch(patterns) || selector != "" && n.maySatisfyText(selector)
}

// stubSource returns the object from which a replicator fills a Secret or ConfigMap, or the zero ID.
func stubSource(stub *repograph.Object) repograph.ID {
	annotations := stub.Manifest.Annotations
	source := cmp.Or(annotations[reflector+"reflects"], annotations[replicator+"replicate-from"],
		annotations["fluxcd.controlplane.io/copyFrom"])
	if source == "" {
		return repograph.ID{}
	}
	namespace, name, qualified := strings.Cut(source, "/")
	if !qualified {
		namespace, name = stub.ID.Namespace, source
	}
	return stub.ID.GroupKind().Named(stub.ID.Cluster, namespace, name)
}

// ofKyvernoPolicy provides what its generate rules write. Which objects trigger a rule is not worked out.
func ofKyvernoPolicy(s *supplier) {
	spec := s.document().at("spec")
	for _, generate := range slices.Concat(spec.all("rules[].generate"), spec.all("rules[].generate.foreach[]")) {
		written := cmp.Or(afterTemplating(generate.text("namespace")), s.object.ID.Namespace, unknown.Any)
		p := Provision{Leftover: Stale, reaches: func(n namespace) bool { return unknown.MayEqual(written, n.name) }}
		if generate.isTrue("synchronize") && generate.at("data").exists() {
			p.Leftover = Nothing
		}
		s.add(kindAt(generate), "", generate.text("name"), p)
		for _, cloned := range generate.texts("cloneList.kinds[]") {
			slash := strings.LastIndex(cloned, "/")
			kind := repograph.GroupKind{Group: manifest.Group(cloned[:max(slash, 0)]), Kind: cloned[slash+1:]}
			s.add(kind, "", unknown.Any, p)
		}
	}
}

var (
	// fetchedInCEL captures the resource and the name in resource.Get("v1", "secrets", NAMESPACE, "name"), and the resource in resource.List.
	fetchedInCEL = regexp.MustCompile(`resource\.(?:Get|List)\(\s*["']v1["'],\s*["'](\w+)["'](?:[^()]*?,[^()]*?,\s*["']([\w.-]+)["']\s*\))?`)
	// writtenInCEL captures the kind of an object that an expression spells out.
	writtenInCEL = regexp.MustCompile(`["']?\bkind["']?\s*:\s*(?:dyn\()?["']?(\w+)`)
)

// ofGeneratingPolicy provides what its expressions clone or spell out. They are not evaluated, so each may be in any
// namespace, and only a clone has a name that is known.
func ofGeneratingPolicy(s *supplier) {
	spec := s.document().at("spec")
	p := Provision{Leftover: Stale, reaches: everywhere}
	if strings.HasPrefix(s.object.ID.Kind, "Namespaced") {
		p.reaches = nil
	}
	expressions := strings.Join(spec.texts("variables[].expression", "generate[].expression", "generate[].template.value"), "\n")
	for _, kind := range (kinds{secret, configMap, ServiceAccount, Service}) {
		for _, found := range fetchedInCEL.FindAllStringSubmatch(expressions, -1) {
			if found[1] == strings.ToLower(kind.Kind)+"s" {
				s.add(kind, "", cmp.Or(found[2], unknown.Any), p)
			}
		}
		for _, found := range writtenInCEL.FindAllStringSubmatch(expressions, -1) {
			if found[1] == kind.Kind {
				s.add(kind, "", unknown.Any, p)
			}
		}
	}
}

// kindAt reads the apiVersion and kind of a mapping.
func kindAt(mapping field) repograph.GroupKind {
	return repograph.GroupKind{Group: manifest.Group(mapping.text("apiVersion")), Kind: mapping.text("kind")}
}
