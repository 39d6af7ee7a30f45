// Package secret says what a Secret is and which of its fields are values. A Secret with a slip in it is still
// one, so every field counts as a value unless it is known to be something else.
package secret

import (
	"encoding/base64"
	"iter"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/suggest"
)

// Written is a Secret as a file has it, or the part of one that a patch or a generator gives.
type Written struct {
	Path, Namespace, Name string
	// Line and LastLine enclose it. Both are 0 where the whole file goes into a Secret.
	Line, LastLine int
	Values         []Value
	// IsRough is set where the file is broken or a template, so that Values may hold other fields too.
	IsRough bool
}

// Value is one value of a Secret. Never print its Text.
type Value struct {
	// Keys lead to it from the top of the Secret.
	Keys []string
	// Text is as it is written, so perhaps in base64 or encrypted.
	Text string
	// Line and Column are where it starts, and count from 1.
	Line, Column, LastLine int
}

// Key returns the name of the value.
func (v Value) Key() string { return v.Keys[len(v.Keys)-1] }

// Plain returns the value as its Secret holds it.
func (v Value) Plain() string {
	decoded, err := base64.StdEncoding.DecodeString(v.Text)
	if err != nil || len(v.Keys) < 2 || v.Keys[len(v.Keys)-2] != "data" {
		return v.Text
	}
	return string(decoded)
}

// IsType reports whether an apiVersion and a kind are those of a Secret, or a misspelling of them.
func IsType(apiVersion, kind string) bool {
	const meant = "secret"
	if strings.Contains(apiVersion, ".") || len(kind) < len(meant)-1 || len(kind) > len(meant)+1 {
		return false // an operator may have a kind of this name
	}
	return suggest.Distance(strings.ToLower(kind), meant) <= 1
}

// Is tells a Secret from a reference to one, and from any other mapping. It takes each key with its value, or with ""
// where that is no string.
func Is(entries iter.Seq2[string, string]) bool {
	var apiVersion, kind string
	var hasBody, hasStringData bool
	for key, value := range entries {
		switch {
		case strings.EqualFold(key, "apiVersion"):
			apiVersion = value
		case strings.EqualFold(key, "kind"):
			kind = value
		case strings.EqualFold(key, "stringData"):
			hasBody, hasStringData = true, true
		case strings.EqualFold(key, "metadata"), strings.EqualFold(key, "data"):
			hasBody = true
		}
	}
	return hasBody && IsType(apiVersion, kind) || hasStringData && kind == ""
}

// LastApplied is the annotation in which kubectl keeps a copy of the whole object.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

var (
	headerFields   = []string{"apiversion", "kind", "metadata", "type", "immutable", "sops", "$patch"}
	metadataFields = []string{
		"name", "generatename", "namespace", "labels", "annotations", "finalizers", "ownerreferences", "managedfields",
		"uid", "resourceversion", "generation", "creationtimestamp", "deletiontimestamp", "selflink",
	}
)

// IsValue reports whether some keys lead from the top of a Secret into its values.
func IsValue(keys []string) bool {
	switch {
	case len(keys) == 0:
		return false
	case !strings.EqualFold(keys[0], "metadata"):
		return !slices.Contains(headerFields, strings.ToLower(keys[0]))
	case len(keys) == 1:
		return false
	}
	return !slices.Contains(metadataFields, strings.ToLower(keys[1])) || keys[len(keys)-1] == LastApplied
}
