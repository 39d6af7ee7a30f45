package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"

	sigsyaml "sigs.k8s.io/yaml"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// SyntaxError is a document that can't be read. It never quotes a value.
type SyntaxError struct {
	Line    int
	Message string
}

func (e *SyntaxError) Error() string { return e.Message }

var (
	errorLine   = regexp.MustCompile(`line (\d+): `)
	quotedValue = regexp.MustCompile("`[^`]*`|map\\[.*|\\[\\]interface.*")
	// An unquoted password that starts with a star reads as an alias.
	aliasName = regexp.MustCompile(`anchor '.*'`)
)

// NewSyntaxError takes the line out of a YAML library's error.
func NewSyntaxError(err error) *SyntaxError {
	message := strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " ")
	e := &SyntaxError{Line: 1}
	if found := errorLine.FindStringSubmatchIndex(message); found != nil {
		e.Line, _ = strconv.Atoi(message[found[2]:found[3]])
		message = message[found[1]:]
	}
	e.Message = aliasName.ReplaceAllString(quotedValue.ReplaceAllString(message, "a value"), "anchor")
	return e
}

// Nodes reads the documents of a file with their positions, and leaves out the empty ones.
// With an error, it also gives the documents before it.
func Nodes(data []byte) ([]*yaml.Node, *SyntaxError) {
	var nodes []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nodes, nil
		} else if err != nil {
			return nodes, NewSyntaxError(err)
		}
		if len(document.Content) > 0 && document.Content[0].Tag != "!!null" {
			nodes = append(nodes, document.Content[0])
		}
	}
}

// HasExtension reports whether a file's name is that of a YAML or JSON file.
func HasExtension(name string) bool {
	ext := path.Ext(name)
	return ext == ".yaml" || ext == ".yml" || ext == ".json"
}

// Parse reads the documents of a YAML or JSON file as kubectl, Helm and Argo CD do, with Lists flattened.
// It does not ask for a kind or a name. With an error, it also returns the manifests before it.
func Parse(data []byte) ([]*repograph.Manifest, *SyntaxError) {
	nodes, syntaxErr := Nodes(data)
	var manifests []*repograph.Manifest
	for _, node := range nodes {
		AsYAML11(node)
		found, err := FromNode(node)
		if err != nil {
			return manifests, &SyntaxError{node.Line, err.Error()}
		}
		manifests = append(manifests, found...)
	}
	return manifests, syntaxErr
}

// AsYAML11 turns the words that sigs.k8s.io/yaml reads as booleans, such as yes and off, into true and false.
// Only kustomize reads them as strings.
func AsYAML11(node *yaml.Node) {
	for _, child := range node.Content {
		AsYAML11(child)
	}
	isShortWord := node.Kind == yaml.ScalarNode && node.Style == 0 && node.Tag == "!!str" && len(node.Value) <= len("yes")
	if !isShortWord || !strings.ContainsAny(node.Value[:min(1, len(node.Value))], "yYnNoO") {
		return
	}
	value, _ := sigsyaml.YAMLToJSON([]byte(node.Value)) // what fails is no boolean
	if word := string(value); word == "true" || word == "false" {
		node.Tag, node.Value = "!!bool", word
	}
}

// FromNode makes the manifests of one document: one, or the items of a List.
func FromNode(node *yaml.Node) ([]*repograph.Manifest, error) {
	value, err := Value(node)
	if err != nil {
		return nil, err
	}
	return flatten(value)
}

func flatten(value any) ([]*repograph.Manifest, error) {
	fields, ok := value.(Fields)
	if !ok {
		return nil, errors.New("the document is not a mapping")
	}
	items, listed := fields["items"]
	if !listed || !strings.HasSuffix(text(fields["kind"]), "List") {
		m, err := New(fields)
		return []*repograph.Manifest{m}, err
	}
	var manifests []*repograph.Manifest
	list, _ := items.([]any)
	for _, item := range list {
		found, err := flatten(item)
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, found...)
	}
	return manifests, nil
}

// MaxNodes bounds what one document may expand to through aliases, and MaxDepth its nesting.
const (
	MaxNodes = 2_000_000
	MaxDepth = 500
)

// ErrTooLarge marks a document that is past a limit.
var ErrTooLarge = fmt.Errorf("the document nests deeper than %d or expands to more than %d values", MaxDepth, MaxNodes)

// Value decodes a node as Kubernetes tools do: keys become strings, the last of two equal
// keys wins, and a timestamp stays text.
func Value(node *yaml.Node) (any, error) {
	budget := MaxNodes
	return decode(node, 0, &budget)
}

func decode(node *yaml.Node, depth int, budget *int) (any, error) {
	if *budget--; *budget < 0 || depth > MaxDepth {
		return nil, ErrTooLarge
	}
	switch node.Kind {
	case yaml.AliasNode:
		return decode(node.Alias, depth+1, budget)
	case yaml.MappingNode:
		return decodeMapping(node, depth, budget)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, child := range node.Content {
			var err error
			if items[i], err = decode(child, depth+1, budget); err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	switch node.ShortTag() {
	case "!!null", "!!bool", "!!int", "!!float":
		var value any
		if node.Decode(&value) == nil {
			return value, nil
		}
	}
	return node.Value, nil
}

func decodeMapping(node *yaml.Node, depth int, budget *int) (Fields, error) {
	fields := make(Fields, len(node.Content)/2)
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		value, err := decode(node.Content[i+1], depth+1, budget)
		if err != nil {
			return nil, err
		}
		if key.ShortTag() == "!!merge" {
			merge(fields, value)
		} else {
			fields[key.Value] = value
		}
	}
	return fields, nil
}

func merge(into Fields, from any) {
	switch from := from.(type) {
	case []any:
		for _, item := range from {
			merge(into, item)
		}
	case Fields:
		for key, value := range from {
			if _, set := into[key]; !set {
				into[key] = value
			}
		}
	}
}

// RepeatedKey finds the second use of a key in one mapping, at any depth, or gives nil.
func RepeatedKey(node *yaml.Node) *yaml.Node {
	seen := map[string]bool{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			if seen[child.Value] {
				return child
			}
			seen[child.Value] = true
		} else if key := RepeatedKey(child); key != nil {
			return key
		}
	}
	return nil
}
