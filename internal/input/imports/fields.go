package imports

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
)

// refuse returns an error in the form that the YAML library gives its own.
func refuse(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", node.Line, fmt.Sprintf(format, args...))
}

// Date is a day, as YYYY-MM-DD.
type Date string

// UnmarshalYAML refuses any other text.
func (d *Date) UnmarshalYAML(node *yaml.Node) error {
	if _, err := time.Parse(time.DateOnly, node.Value); err != nil {
		return refuse(node, "expected a date, such as 2026-01-31")
	}
	*d = Date(node.Value)
	return nil
}

// Minor is a version, as MAJOR.MINOR.
type Minor string

var minorPattern = regexp.MustCompile(`^\d{1,4}\.\d{1,4}$`)

// UnmarshalYAML refuses any other text.
func (m *Minor) UnmarshalYAML(node *yaml.Node) error {
	if !minorPattern.MatchString(node.Value) {
		return refuse(node, `expected a version as MAJOR.MINOR, such as "2.9"`)
	}
	*m = Minor(node.Value)
	return nil
}

// Key names an object, as NAMESPACE/NAME.
type Key string

// KeyOf returns the key of an object.
func KeyOf(namespace, name string) Key { return Key(namespace + "/" + name) }

func (k Key) split() (namespace, name string) {
	namespace, name, _ = strings.Cut(string(k), "/")
	return namespace, name
}

// UnmarshalYAML refuses any other text.
func (k *Key) UnmarshalYAML(node *yaml.Node) error {
	*k = Key(node.Value)
	if namespace, name := k.split(); namespace == "" || name == "" {
		return refuse(node, "expected an object's name, as NAMESPACE/NAME")
	}
	return nil
}

// Words is a list that is written on one line.
type Words []string

// MarshalYAML implements yaml.Marshaler.
func (w Words) MarshalYAML() (any, error) {
	node := &yaml.Node{}
	err := node.Encode([]string(w))
	node.Style = yaml.FlowStyle
	return node, err
}

// Text is a string that may have any content.
type Text string

// MarshalYAML quotes a text that starts with white space. The library would write a block that it can't read again.
func (t Text) MarshalYAML() (any, error) {
	if strings.TrimLeftFunc(string(t), unicode.IsSpace) == string(t) {
		return string(t), nil
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: string(t)}, nil
}

// MarshalYAML implements yaml.Marshaler.
func (m Manifest) MarshalYAML() (any, error) {
	return mapTexts(m.Fields, "", func(_, text string) any { return Text(text) }), nil
}

// UnmarshalYAML refuses what names no object.
func (m *Manifest) UnmarshalYAML(node *yaml.Node) error {
	value, err := manifest.Value(node)
	if err != nil {
		return refuse(node, "%v", err)
	}
	m.Fields, _ = value.(manifest.Fields)
	object, err := manifest.New(m.Fields)
	if err != nil || slices.Contains([]string{object.APIVersion, object.Kind, object.Namespace, object.Name}, "") {
		return refuse(node, "expected an object with an apiVersion, a kind, a namespace and a name")
	}
	return nil
}

// mapTexts returns a copy of a document in which each string is replaced. Key is the nearest key above the string.
func mapTexts(value any, key string, replace func(key, text string) any) any {
	switch value := value.(type) {
	case string:
		return replace(key, value)
	case []any:
		items := slices.Clone(value)
		for i, item := range items {
			items[i] = mapTexts(item, key, replace)
		}
		return items
	case manifest.Fields:
		fields := maps.Clone(value)
		for name, item := range fields {
			fields[name] = mapTexts(item, name, replace)
		}
		return fields
	}
	return value
}
