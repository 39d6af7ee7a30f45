package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
)

// maxSavedSize bounds what ReadSaved reads.
const maxSavedSize = 256 << 20

// ReadSaved reads the output of `kubectl get` and of `kubectl version`, as YAML or JSON. No error quotes a value.
func ReadSaved(name string, from io.Reader) (*Snapshot, error) {
	data, err := io.ReadAll(io.LimitReader(from, maxSavedSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxSavedSize {
		return nil, fmt.Errorf("%s is larger than %d MiB: import from the cluster itself", name, maxSavedSize>>20)
	}
	s, text := NewSnapshot(), tree.Text(data)
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, fmt.Errorf("%s is empty: did kubectl fail?", name)
	}
	read := s.readYAML
	if isJSON(text) {
		read = s.readJSON
	}
	if fault := read(text); fault != nil {
		return nil, fmt.Errorf("%s:%d: this is not the output of `kubectl get -o yaml`: %s", name, fault.Line, fault.Message)
	}
	if len(s.objects) == 0 {
		return nil, fmt.Errorf("%s holds no object that an import records: `gitopsvet import --help` lists the kinds", name)
	}
	return s, nil
}

// isJSON reports whether a text is JSON values, one after the other.
func isJSON(text []byte) bool {
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

func (s *Snapshot) readJSON(text []byte) *manifest.SyntaxError {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	for decoder.More() {
		line := 1 + bytes.Count(text[:decoder.InputOffset()], []byte("\n"))
		var document any
		_ = decoder.Decode(&document) // isJSON has read it
		if err := s.addDocument(document); err != nil {
			return &manifest.SyntaxError{Line: line, Message: err.Error()}
		}
	}
	return nil
}

func (s *Snapshot) readYAML(text []byte) *manifest.SyntaxError {
	documents, fault := manifest.Nodes(text)
	if fault != nil {
		return fault
	}
	for _, document := range documents {
		if key := manifest.RepeatedKey(document); key != nil {
			return &manifest.SyntaxError{Line: key.Line, Message: "a key is written twice; put a line with --- between two outputs"}
		}
		for _, node := range itemsOf(document) {
			value, err := manifest.Value(node)
			if err == nil {
				err = s.addDocument(value)
			}
			if err != nil {
				return &manifest.SyntaxError{Line: node.Line, Message: err.Error()}
			}
		}
	}
	return nil
}

// itemsOf returns the items of a List, or else the document. The limit on a document's size then holds for each item.
func itemsOf(document *yaml.Node) []*yaml.Node {
	var list struct {
		Kind  string
		Items yaml.Node
	}
	if document.Decode(&list) == nil && strings.HasSuffix(list.Kind, "List") && list.Items.Kind == yaml.SequenceNode {
		return list.Items.Content
	}
	return []*yaml.Node{document}
}

func (s *Snapshot) addDocument(document any) error {
	fields, isMapping := document.(manifest.Fields)
	if !isMapping {
		return errors.New("it is plain text or a table, and not an object")
	}
	if fields["clientVersion"] != nil || fields["serverVersion"] != nil {
		s.kubernetes, _ = manifest.Child(fields, "serverVersion")["gitVersion"].(string)
		return nil
	}
	kind, _ := fields["kind"].(string)
	if items, isList := fields["items"].([]any); isList && strings.HasSuffix(kind, "List") {
		for _, item := range items {
			if err := s.addDocument(item); err != nil {
				return err
			}
		}
		return nil
	}
	m, err := manifest.New(fields)
	if err != nil || m.APIVersion == "" || m.Kind == "" || m.Name == "" {
		return errors.New("it is no object with an apiVersion, a kind and a name; it may have been cut short")
	}
	if m.Namespace == "" && isNamespaced(manifest.GroupKind(m)) {
		return fmt.Errorf("this %s has no namespace, so no cluster has returned it", m.Kind)
	}
	s.add(m)
	return nil
}
