package source

import (
	"bytes"
	"encoding/json"
	"iter"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/secret"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Content is one blob. Only a YAML or JSON file has more than Text.
type Content struct {
	// Text is UTF-8, with no byte order mark.
	Text []byte
	// Documents are its mappings as they are written, up to the first fault. A Secret's values are taken out.
	Documents []*repograph.Manifest
	// Types has the apiVersion and kind of each object, also of those that a fault or a template action spoils.
	Types []Type
	// Err is set if it is not valid YAML. IsTemplated is set if an action such as {{ .name }} may be the cause,
	// or stands outside any string.
	Err         *manifest.SyntaxError
	IsTemplated bool
	// Secrets has what it puts into Secrets, with their values, also where it is broken.
	Secrets []secret.Written
	// Repeated is the first key that a mapping has twice. It is empty if there is none.
	Repeated Key
	// Unreadable is set, and nothing else, if the clone lacks the blob or it is past a limit.
	Unreadable error

	// lists holds, as JSON, the documents that are lists, such as a JSON patch.
	lists [][]byte
}

// Type is the apiVersion and kind of a document. The apiVersion is empty where a template action prints it.
type Type struct{ APIVersion, Kind string }

var apiVersion = regexp.MustCompile(`^[\w./-]+$`)

func newType(version, kind string) Type {
	if !apiVersion.MatchString(version) {
		version = ""
	}
	return Type{version, kind}
}

// Key is a key of a mapping, and its line.
type Key struct {
	Name string
	Line int
}

// Parse reads YAML or JSON text.
func Parse(text []byte) *Content {
	c := &Content{Text: text}
	nodes, syntaxErr := manifest.Nodes(text)
	if c.Secrets = findSecrets(string(text), nodes, false, 0); syntaxErr != nil {
		c.Secrets = roughSecrets(string(text), false)
	}
	for _, node := range nodes {
		if key := manifest.RepeatedKey(node); key != nil && c.Repeated.Line == 0 {
			c.Repeated = Key{key.Value, key.Line}
		}
		c.IsTemplated = c.IsTemplated || hasUnquotedAction(node)
		if err := c.add(node); err != nil {
			syntaxErr = &manifest.SyntaxError{Line: node.Line, Message: err.Error()}
			break
		}
	}
	c.Documents = manifest.RedactAll(manifest.EscapeAll(c.Documents))
	if c.Err = syntaxErr; c.Err != nil {
		c.IsTemplated, c.Types = isCausedByAction(string(text), c.Err), sketchedTypes(string(text))
	}
	return c
}

func (c *Content) add(node *yaml.Node) error {
	manifest.AsYAML11(node)
	switch node.Kind {
	case yaml.MappingNode:
		manifests, err := manifest.FromNode(node)
		for _, m := range manifests {
			if m == nil {
				continue
			}
			c.Documents = append(c.Documents, m)
			if m.Kind != "" && m.APIVersion != "" {
				c.Types = append(c.Types, newType(m.APIVersion, m.Kind))
			}
		}
		return err
	case yaml.SequenceNode:
		list, err := manifest.Value(node)
		if encoded, encodingErr := json.Marshal(list); err == nil && encodingErr == nil {
			c.lists = append(c.lists, encoded)
		}
		return err
	default:
		return nil
	}
}

// Mentioning yields, decoded, the mappings and lists that have one of the words in some key or value.
func (c *Content) Mentioning(words ...string) iter.Seq[any] {
	return func(yield func(any) bool) {
		encoded := slices.Clone(c.lists)
		for _, m := range c.Documents {
			encoded = append(encoded, m.JSON)
		}
		for _, data := range encoded {
			var document any
			isMentioned := func(word string) bool { return bytes.Contains(data, []byte(word)) }
			if slices.ContainsFunc(words, isMentioned) && json.Unmarshal(data, &document) == nil && !yield(document) {
				return
			}
		}
	}
}

// Written returns a copy of a document that knows its file.
func Written(m *repograph.Manifest, name string) *repograph.Manifest {
	placed := *m
	placed.Origin.Path = name
	return &placed
}
