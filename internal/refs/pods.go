package refs

import (
	"maps"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Pods describes the pods of a workload, as a Service sees them.
type Pods struct {
	Of     *repograph.Object
	Labels map[string]string
	// Names and Numbers are those of the ports that the containers declare.
	Names, Numbers []string

	spec field
}

// TargetPort is a port of a pod, by name or number, to which a Service sends traffic.
type TargetPort struct {
	Port  string
	Named bool
	At    repograph.Ref
}

// RunsPods reports whether objects of a kind are pods or have a pod template.
func RunsPods(kind repograph.GroupKind) bool { return kind == pod || users[kind].pod != "" }

func (x *Index) podTemplate(object *repograph.Object) field {
	if !RunsPods(object.ID.GroupKind()) {
		return field{}
	}
	return x.document(object).at(users[object.ID.GroupKind()].pod)
}

func containersOf(spec field) []field {
	return slices.Concat(spec.all("initContainers[]"), spec.all("containers[]"))
}

// PodsOf describes the pods of a workload. For any other object, the result is empty.
func (x *Index) PodsOf(workload *repograph.Object) Pods {
	template := x.podTemplate(workload)
	pods := Pods{Of: workload, Labels: template.stringMap("metadata.labels"), spec: template.at("spec")}
	for _, container := range containersOf(pods.spec) {
		pods.Names = append(pods.Names, container.texts("ports[].name")...)
		pods.Numbers = append(pods.Numbers, container.texts("ports[].containerPort")...)
	}
	return pods
}

// SameToServices reports whether no Service can tell two sets of pods apart.
func (p Pods) SameToServices(other Pods) bool {
	return maps.Equal(p.Labels, other.Labels) && slices.Equal(p.Names, other.Names) && slices.Equal(p.Numbers, other.Numbers)
}

// Declares reports whether a container declares a port, or may.
func (p Pods) Declares(port string) bool {
	return slices.ContainsFunc(slices.Concat(p.Names, p.Numbers), func(own string) bool { return unknown.MayEqual(own, port) })
}

// Mentions reports whether a port's number is a setting of the pods, such as an argument or a probe's port.
func (p Pods) Mentions(number string) bool {
	notDigit := func(r rune) bool { return r < '0' || r > '9' }
	return p.spec.contains(func(key string, value field) bool {
		return key != "image" && slices.Contains(strings.FieldsFunc(value.String(), notDigit), number)
	})
}

// Selected returns the pods that a Service selects.
func (x *Index) Selected(service *repograph.Object) []Pods {
	selector := x.document(service).stringMap("spec.selector")
	if len(selector) == 0 {
		return nil
	}
	var selected []Pods
	for _, object := range x.InNamespace(service.ID.Cluster, service.ID.Namespace) {
		if !RunsPods(object.ID.GroupKind()) {
			continue
		}
		if pods := x.PodsOf(object); hasLabels(pods.Labels, selector) {
			selected = append(selected, pods)
		}
	}
	return selected
}

func hasLabels(labels, wanted map[string]string) bool {
	for key, value := range wanted {
		if own, has := labels[key]; !has || !unknown.MayEqual(own, value) {
			return false
		}
	}
	return true
}

// TargetPorts returns where a Service sends traffic. It leaves out the ports that git does not show.
func (x *Index) TargetPorts(service *repograph.Object) []TargetPort {
	var ports []TargetPort
	for _, port := range x.document(service).all("spec.ports[]") {
		target := port.child("targetPort")
		if !target.exists() {
			target = port.child("port")
		}
		if text := target.String(); text != "" && !unknown.Has(text) {
			ports = append(ports, TargetPort{Port: text, Named: digits(text) != text, At: service.At(target.path)})
		}
	}
	return ports
}

// Image is the image of one container.
type Image struct {
	Name      string
	Container string
	At        repograph.Ref
	// IsPulled is false where the image must be on the node already.
	IsPulled bool
	// HasLogin is set where the pod names imagePullSecrets.
	HasLogin bool
}

// Images returns the images of a workload's containers. For any other object, it returns none.
func (x *Index) Images(workload *repograph.Object) []Image {
	var images []Image
	for _, container := range containersOf(x.podTemplate(workload).at("spec")) {
		if image := container.child("image"); image.String() != "" {
			images = append(images, Image{
				Name: image.String(), Container: container.text("name"), At: workload.At(image.path),
				IsPulled: container.text("imagePullPolicy") != "Never",
				HasLogin: len(x.podTemplate(workload).all("spec.imagePullSecrets[]")) > 0,
			})
		}
	}
	return images
}
