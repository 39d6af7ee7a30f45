package schema

import (
	"slices"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// node is the shape of one value. A built-in kind is checked against it. For a custom kind it only
// serves to word a problem and to offer a hint. The zero node accepts anything.
type node struct {
	// types holds JSON's names for types, or is empty for any.
	types      []string
	properties map[string]lazyNode
	// required are the properties that must be written, as they have no default.
	required []string
	// items describes the items of a list, and values those of a map with free keys.
	items, values lazyNode
	// listKeys are the fields by which server-side apply tells the items of a list apart.
	listKeys []string
	// parse is set for a Go type that takes only some values, such as a quantity. parseFor names them.
	parse    func(data []byte) error
	parseFor string
}

// lazyNode makes a node on first use. Go types can be recursive, and most of a CRD is never asked for.
type lazyNode func() *node

// child returns the node of the value under a key, or nil if the key is unknown.
func (n *node) child(key string) lazyNode {
	if property := n.properties[key]; property != nil {
		return property
	}
	return n.values
}

// isBareMapping reports whether a node is a mapping that describes none of its keys.
func (n *node) isBareMapping() bool {
	return slices.Contains(n.types, "object") && len(n.properties) == 0 && n.values == nil
}

// nodeOfSchema returns the shape that a part of a CRD describes.
func nodeOfSchema(s *structuralschema.Structural) lazyNode {
	if s == nil {
		return nil
	}
	return func() *node {
		n := &node{properties: map[string]lazyNode{}, items: nodeOfSchema(s.Items)}
		if s.XIntOrString {
			n.types = []string{"integer", "string"}
		} else if s.Type != "" {
			n.types = []string{s.Type}
		}
		for name, property := range s.Properties {
			n.properties[name] = nodeOfSchema(&property)
			if slices.Contains(s.ValueValidation.Required, name) && property.Default.Object == nil {
				n.required = append(n.required, name)
			}
		}
		if s.AdditionalProperties != nil {
			n.values = nodeOfSchema(s.AdditionalProperties.Structural)
		}
		return n
	}
}
