package schema

import (
	"encoding/base64"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/scheme"
)

var objectMeta = nodeOfType(reflect.TypeFor[metav1.ObjectMeta]())

// goType returns the Go type of a built-in kind, or nil.
func goType(apiVersion, kind string) reflect.Type {
	return scheme.Scheme.AllKnownTypes()[schema.FromAPIVersionAndKind(apiVersion, kind)]
}

var typeNodes sync.Map

func nodeOfType(t reflect.Type) lazyNode {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return func() *node {
		known, found := typeNodes.Load(t)
		if !found {
			known, _ = typeNodes.LoadOrStore(t, describeType(t))
		}
		return known.(*node)
	}
}

// selfReading names what the types that read their own JSON take.
var selfReading = map[reflect.Type]string{
	reflect.TypeFor[resource.Quantity]():  "a quantity such as 512Mi or 100m",
	reflect.TypeFor[intstr.IntOrString](): "a whole number or a string",
	reflect.TypeFor[metav1.Time]():        "a time such as 2026-01-31T12:00:00Z",
}

func describeType(t reflect.Type) *node {
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		if selfReading[t] == "" {
			return &node{}
		}
		return &node{parseFor: selfReading[t], parse: func(data []byte) error { return json.Unmarshal(data, reflect.New(t).Interface()) }}
	}
	switch t.Kind() {
	case reflect.String:
		return &node{types: []string{"string"}}
	case reflect.Bool:
		return &node{types: []string{"boolean"}}
	case reflect.Int32:
		return &node{types: []string{"integer"}, parseFor: "a number that fits in 32 bits", parse: parseInt32}
	case reflect.Int, reflect.Int64:
		return &node{types: []string{"integer"}}
	case reflect.Map:
		return &node{types: []string{"object"}, values: nodeOfType(t.Elem())}
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return &node{types: []string{"string"}, parseFor: "base64", parse: parseBase64}
		}
		return &node{types: []string{"array"}, items: nodeOfType(t.Elem())}
	case reflect.Struct:
		n := &node{types: []string{"object"}, properties: map[string]lazyNode{}}
		addFields(n, t)
		return n
	}
	return &node{}
}

func parseInt32(data []byte) error { return json.Unmarshal(data, new(int32)) }

func parseBase64(data []byte) error {
	var text string
	_ = json.Unmarshal(data, &text) // its type was checked
	_, err := base64.StdEncoding.DecodeString(text)
	return err
}

func addFields(n *node, t reflect.Type) {
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch keys := listKeys(field); {
		case name == "" && field.Anonymous:
			addFields(n, field.Type)
		case keys != nil:
			list := *nodeOfType(field.Type)()
			list.listKeys = keys
			n.properties[name] = func() *node { return &list }
		default:
			n.properties[name] = nodeOfType(field.Type)
		}
	}
}

// listKeys returns the fields by which server-side apply tells the items of a list apart.
func listKeys(field reflect.StructField) []string {
	key := field.Tag.Get("patchMergeKey")
	switch {
	case key == "" || field.Type.Kind() != reflect.Slice || !slices.Contains(keyedLists, field.Type.Elem()):
		return nil
	case key == "containerPort" || key == "port":
		return []string{key, "protocol"}
	}
	return []string{key}
}

// keyedLists have the items whose key for a strategic merge is also their key for server-side apply.
var keyedLists = []reflect.Type{
	reflect.TypeFor[corev1.EnvVar](), reflect.TypeFor[corev1.ContainerPort](), reflect.TypeFor[corev1.HostAlias](),
}
