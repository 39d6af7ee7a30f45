// Package manifest is the YAML boundary: it turns documents into manifests and takes the values
// out of Secrets.
package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// Fields is a decoded document.
type Fields = map[string]any

// New makes a manifest from a decoded document, which it may change.
func New(fields Fields) (*repograph.Manifest, error) {
	m := &repograph.Manifest{APIVersion: text(fields["apiVersion"]), Kind: text(fields["kind"])}
	metadata, _ := fields["metadata"].(Fields)
	m.Name, m.Namespace = text(metadata["name"]), text(metadata["namespace"])
	m.Labels, m.Annotations = texts(metadata["labels"]), texts(metadata["annotations"])
	finalizers, _ := metadata["finalizers"].([]any)
	for _, finalizer := range finalizers {
		m.Finalizers = append(m.Finalizers, text(finalizer))
	}
	sops, _ := fields["sops"].(Fields)
	m.Encrypted = sops["mac"] != nil
	var err error
	if m.JSON, err = json.Marshal(fields); err != nil {
		return nil, fmt.Errorf("%s %s is not valid JSON: %w", m.Kind, m.Name, err)
	}
	return m, nil
}

// FieldsOf decodes a manifest into a document of the caller's own.
func FieldsOf(m *repograph.Manifest) Fields {
	var fields Fields
	decoder := json.NewDecoder(bytes.NewReader(m.JSON))
	decoder.UseNumber()
	_ = decoder.Decode(&fields) // New wrote it
	return fields
}

// Edit returns a changed copy of a manifest. The edit must keep the document valid JSON.
func Edit(m *repograph.Manifest, edit func(Fields)) *repograph.Manifest {
	fields := FieldsOf(m)
	edit(fields)
	return withFields(m, fields)
}

func withFields(m *repograph.Manifest, fields Fields) *repograph.Manifest {
	edited, err := New(fields)
	if err != nil {
		return m
	}
	edited.Origin, edited.NameVaries, edited.SecretDigest = m.Origin, m.NameVaries, m.SecretDigest
	edited.SecretValues, edited.Inferred, edited.Varying = m.SecretValues, m.Inferred, m.Varying
	return edited
}

// Child returns the mapping under a chain of keys, and makes those that are missing.
func Child(fields Fields, keys ...string) Fields {
	for _, key := range keys {
		child, ok := fields[key].(Fields)
		if !ok {
			child = Fields{}
			fields[key] = child
		}
		fields = child
	}
	return fields
}

// GroupKind returns a manifest's type.
func GroupKind(m *repograph.Manifest) repograph.GroupKind {
	return repograph.GroupKind{Group: Group(m.APIVersion), Kind: m.Kind}
}

// Group returns the group of an apiVersion.
func Group(apiVersion string) string {
	if group, _, versioned := strings.Cut(apiVersion, "/"); versioned {
		return group
	}
	return ""
}

func text(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	}
	return fmt.Sprint(value)
}

func texts(value any) map[string]string {
	fields, _ := value.(Fields)
	if len(fields) == 0 {
		return nil
	}
	out := make(map[string]string, len(fields))
	for key, value := range fields {
		out[key] = text(value)
	}
	return out
}

// InNamespace returns a manifest with a namespace, unless it has one already.
func InNamespace(m *repograph.Manifest, namespace string) *repograph.Manifest {
	if m.Namespace != "" {
		return m
	}
	return Edit(m, func(fields Fields) { Child(fields, "metadata")["namespace"] = namespace })
}

// IsDump reports whether a manifest was saved from a cluster, as by kubectl get. Only the API server writes
// these fields, so the file records what once was, and proves nothing about what is applied.
func IsDump(m *repograph.Manifest) bool {
	if !bytes.Contains(m.JSON, []byte(`"uid":`)) && !bytes.Contains(m.JSON, []byte(`"resourceVersion":`)) {
		return false
	}
	var saved struct {
		Metadata struct {
			UID             string `json:"uid"`
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
	}
	_ = m.Unmarshal(&saved) // a field of the wrong type stays empty
	return saved.Metadata.UID != "" || saved.Metadata.ResourceVersion != ""
}
