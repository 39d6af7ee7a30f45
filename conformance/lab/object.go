package lab

import (
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gitopsvet/gitopsvet/conformance/outcome"
)

// fields is a part of an object, or a patch.
type fields = map[string]any

// object is a Kubernetes object, or a part of one. Its accessors take a path with dots, and return zero for what is absent.
type object struct{ *unstructured.Unstructured }

func newID(kind, namespace, name string) outcome.ID {
	return outcome.ID(kind + "/" + namespace + "/" + name)
}

func (o object) id() outcome.ID    { return newID(o.GetKind(), o.GetNamespace(), o.GetName()) }
func (o object) terminating() bool { return o.GetDeletionTimestamp() != nil }

func (o object) get(path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, strings.Split(path, ".")...)
	return value
}

func (o object) has(path string) bool { return o.get(path) != nil }

func (o object) text(path string) string {
	text, _ := o.get(path).(string)
	return text
}

func (o object) number(path string) int64 {
	number, _ := o.get(path).(int64)
	return number
}

func (o object) flag(path string) bool {
	flag, _ := o.get(path).(bool)
	return flag
}

func (o object) list(path string) []object {
	items, _ := o.get(path).([]any)
	var list []object
	for _, item := range items {
		if part, isMap := item.(fields); isMap {
			list = append(list, object{&unstructured.Unstructured{Object: part}})
		}
	}
	return list
}

// condition returns the condition of some type, or an empty object.
func (o object) condition(name string) object {
	for _, condition := range o.list("status.conditions") {
		if condition.text("type") == name {
			return condition
		}
	}
	return object{&unstructured.Unstructured{}}
}

// content returns what an author writes, apart from metadata, in a form that can be compared.
func (o object) content() string {
	text, _ := json.Marshal([]any{o.get("spec"), o.get("data"), o.get("rules"), o.get("subjects"), o.get("roleRef")})
	return string(text)
}

// isHook reports whether the object is a Job or a Pod that a controller creates and deletes as it pleases.
func (o object) isHook() bool {
	if o.GetKind() != "Job" && o.GetKind() != "Pod" {
		return false
	}
	annotations := o.GetAnnotations()
	return annotations["argocd.argoproj.io/hook"] != "" || annotations["helm.sh/hook"] != ""
}

// version returns the resourceVersion, which with etcd behind the server grows with each write.
func (o object) version() int {
	version, _ := strconv.Atoi(o.GetResourceVersion())
	return version
}

// parseObjects returns the objects in a YAML file, up to the first error.
func parseObjects(text string) ([]object, error) {
	var objects []object
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		var document fields
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return objects, err
		}
		if o := (object{&unstructured.Unstructured{Object: document}}); o.GetKind() != "" && o.GetName() != "" {
			objects = append(objects, o)
		}
	}
}
