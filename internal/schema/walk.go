package schema

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// place is a field, with the mapping that holds it.
type place struct {
	field  repograph.Path
	holder *node
	above  *place
}

func (p place) key(holder *node, name string) place {
	return place{field: p.field.Key(name), holder: holder, above: &p}
}

func (p place) index(i int) place {
	p.field = p.field.Index(i)
	return p
}

// walk compares a value with the shape of a Go type. It returns the value as the API server would keep it,
// less what is unknown or of the wrong type, so that it can be decoded into that type.
func (c *checker) walk(value any, n *node, at place) any {
	if text, isText := value.(string); isText && unknown.Has(text) {
		c.unknown = append(c.unknown, at.field)
		if slices.Equal(n.types, []string{"string"}) && n.parse == nil {
			return text
		}
		return nil
	}
	if value == nil || !c.hasRightType(value, n, at) {
		return nil
	}
	switch value := value.(type) {
	case manifest.Fields:
		c.walkMapping(value, n, at)
	case []any:
		c.walkList(value, n, at)
	}
	return value
}

func (c *checker) hasRightType(value any, n *node, at place) bool {
	if len(n.types) > 0 && !slices.Contains(n.types, typeOf(value)) {
		c.wrongType(at.field, value, n.types[0])
		return false
	}
	if n.parse == nil {
		return true
	}
	if data, _ := json.Marshal(value); n.parse(data) != nil { // it came from JSON
		c.hasWrongType = true
		c.badValue(at.field, value, "must be %s, and %s is not", n.parseFor, c.quoted(value))
		return false
	}
	return true
}

func (c *checker) walkMapping(fields manifest.Fields, n *node, at place) {
	for _, key := range sortedKeys(fields) {
		child, below := n.child(key), at.key(n, key)
		switch {
		case unknown.Has(key):
			c.unknown = append(c.unknown, below.field)
		case child != nil:
			fields[key] = c.walk(fields[key], child(), below)
		case n.properties != nil:
			c.unknownField(key, fields, below)
			delete(fields, key)
		}
	}
}

func (c *checker) walkList(items []any, n *node, at place) {
	if n.items == nil {
		return
	}
	seen := map[string]bool{}
	for i, item := range items {
		items[i] = c.walk(item, n.items(), at.index(i))
		key := c.listKey(items[i], n.listKeys)
		if seen[key] && key != "" {
			c.add(Problem{Kind: RepeatedItem, Field: at.field.Index(i), Message: "repeats " + key, Hint: "remove one of the two"})
		}
		seen[key] = true
	}
}

// listKey words the fields that must be unique about an item. It returns "" if one of them is not set.
func (c *checker) listKey(item any, names []string) string {
	fields, _ := item.(manifest.Fields)
	var parts []string
	for _, name := range names {
		value := c.written(fields[name])
		if value == "" && name == "protocol" {
			value = "TCP"
		}
		if value == "" {
			return ""
		}
		parts = append(parts, name+" "+value)
	}
	return strings.Join(parts, " and ")
}
