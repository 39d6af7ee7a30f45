// Package schema knows what the Kubernetes API server accepts: the fields of each kind, the rules
// beyond the fields, and the API versions that it serves.
package schema

import (
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Source says where a schema comes from, and so how far it can be trusted.
type Source int

// The sources of a schema.
const (
	// None means that only the metadata can be checked.
	None Source = iota
	// BuiltIn is a Go type of Kubernetes. The cluster may be newer.
	BuiltIn
	// Bundled is the table of Flux's and Argo CD's own kinds. The cluster may be newer.
	Bundled
	// Definition is the CRD that the cluster gets from git.
	Definition
	// Catalog is a folder or a URL that the config names. It may be of any version.
	Catalog
)

// Schema describes one kind in one version.
type Schema struct {
	Source Source
	// CRD is set for a Definition.
	CRD  *repograph.Object
	root lazyNode
}

// ProblemKind sorts problems by how an applier treats them.
type ProblemKind int

// The kinds of problem.
const (
	// BadValue is refused however the object is applied.
	BadValue ProblemKind = iota
	// MissingField is refused unless the live object or a webhook supplies the field.
	MissingField
	// UnknownField is refused or dropped.
	UnknownField
	// NullField is refused by server-side apply, in a custom kind.
	NullField
	// RepeatedItem is refused by server-side apply, in a built-in kind.
	RepeatedItem
)

// Problem is one thing that is wrong with an object.
type Problem struct {
	Kind  ProblemKind
	Field repograph.Path
	// Message is a clause that starts with the field. It never quotes a Secret's value.
	Message string
	// Hint offers the nearest right name or place.
	Hint string
	// MayBeNewer is set for a field or a value that a later version of the schema may have.
	MayBeNewer bool
	// Text is the key or the value as it is written, for finding its line.
	Text string
}

// Check returns the problems of a manifest. A value that is not in git is never judged.
func (s Schema) Check(m *repograph.Manifest) []Problem {
	w := &walker{source: s.Source, hidesValues: m.Kind == "Secret"}
	fields := manifest.FieldsOf(m)
	metadata := w.walk(fields["metadata"], objectMeta(), place{field: "metadata"})
	if s.root != nil && !isWhollyEncrypted(fields) {
		for _, key := range []string{"apiVersion", "kind", "metadata", "status", "sops"} {
			delete(fields, key)
		}
		fields, _ = w.walk(fields, s.root(), place{}).(manifest.Fields)
	}
	r := &rules{walker: w, manifest: m}
	r.checkMetadata(metadata)
	if s.Source == BuiltIn && !w.hasWrongType {
		r.checkBuiltIn(fields)
	} else if s.Source != None {
		r.checkControllerKind()
	}
	return slices.DeleteFunc(w.problems, func(p Problem) bool {
		return p.Kind != UnknownField && slices.ContainsFunc(w.unknown, func(field repograph.Path) bool { return field.Overlaps(p.Field) })
	})
}

// isWhollyEncrypted reports whether SOPS has encrypted the kind too, so that the document can't be told from another.
func isWhollyEncrypted(fields manifest.Fields) bool {
	kind, _ := fields["kind"].(string)
	return isUnknown(kind)
}

// isUnknown reports whether a value is encrypted, or is filled in by something outside git.
func isUnknown(text string) bool {
	return strings.HasPrefix(text, "ENC[") || strings.Contains(text, "${") || strings.HasPrefix(text, "ref+") ||
		strings.Contains(text, "<") && repograph.HasPlaceholder(text)
}
