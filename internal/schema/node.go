package schema

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
)

// node is the schema of one value. The zero node accepts anything.
type node struct {
	// types holds JSON's names for types, or is empty for any.
	types      []string
	properties map[string]lazyNode
	// items describes the items of a list, and values those of a map with free keys.
	items, values lazyNode
	// isClosed is set when a key outside properties is unknown.
	isClosed bool
	// parse is set for a Go type that reads its own JSON, such as a quantity. Its text names what that takes.
	parse    func(data []byte) error
	parseFor string
	limits
}

// lazyNode reads a part of a schema on first use. A CRD can take megabytes, and most of it is never asked for.
type lazyNode func() *node

// limits are the keywords that need no conversion.
type limits struct {
	Required            []string
	Enum                []json.RawMessage
	Default             json.RawMessage
	Pattern, Format     string
	Nullable            bool
	Minimum, Maximum    *float64
	MinLength, MinItems int
	MaxLength, MaxItems *int
	ListType            string   `json:"x-kubernetes-list-type"`
	ListKeys            []string `json:"x-kubernetes-list-map-keys"`
	PreservesUnknown    bool     `json:"x-kubernetes-preserve-unknown-fields"`
	IsIntOrString       bool     `json:"x-kubernetes-int-or-string"`
	IsEmbeddedResource  bool     `json:"x-kubernetes-embedded-resource"`
}

// document is a schema as a CRD or a JSON Schema file has it.
type document struct {
	definitions map[string]json.RawMessage
	// closesObjects is set for a CRD, where an object has only the keys that it lists.
	closesObjects bool
}

type keywords struct {
	limits
	Ref                         string `json:"$ref"`
	Type                        json.RawMessage
	Properties                  map[string]json.RawMessage
	Items, AdditionalProperties json.RawMessage
	PatternProperties           json.RawMessage
}

// maxRefs ends a chain of references that loops.
const maxRefs = 16

func (d document) lazy(raw json.RawMessage) lazyNode {
	return sync.OnceValue(func() *node {
		for range maxRefs {
			var k keywords
			if json.Unmarshal(raw, &k) != nil {
				break // a broken part accepts anything
			}
			if k.Ref == "" {
				return d.node(k)
			}
			raw = d.definitions[k.Ref[strings.LastIndexByte(k.Ref, '/')+1:]]
		}
		return &node{}
	})
}

func (d document) node(k keywords) *node {
	n := &node{limits: k.limits, properties: map[string]lazyNode{}}
	var single string
	if json.Unmarshal(k.Type, &single) == nil {
		n.types = []string{single}
	} else if json.Unmarshal(k.Type, &n.types) == nil {
		n.Nullable = n.Nullable || slices.Contains(n.types, "null")
	}
	if k.IsIntOrString || k.Format == "int-or-string" {
		n.types = []string{"integer", "string"}
	}
	for name, raw := range k.Properties {
		n.properties[name] = d.lazy(raw)
	}
	if k.Items != nil {
		n.items = d.lazy(k.Items)
	}
	switch additional := string(k.AdditionalProperties); additional {
	case "":
		n.isClosed = d.closesObjects && single == "object"
	case "false":
		n.isClosed = k.PatternProperties == nil
	default:
		n.values = d.lazy(k.AdditionalProperties)
	}
	n.isClosed = n.isClosed && !k.PreservesUnknown
	if k.IsEmbeddedResource {
		for _, name := range []string{"apiVersion", "kind", "metadata"} {
			n.properties[name] = anything
		}
	}
	return n
}

func anything() *node { return &node{} }
