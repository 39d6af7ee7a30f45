// Package schema knows what the Kubernetes API server accepts: the fields of each kind, the rules
// beyond the fields, and the API versions that it serves.
package schema

import (
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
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
	// Imported is the CRD that the cluster had when it was imported. The cluster may be newer.
	Imported
)

// Schema describes one kind in one version.
type Schema struct {
	Source Source
	// CRD is set for a Definition.
	CRD *repograph.Object
	// builtIn is set for a built-in kind, and custom for any other that has a schema.
	builtIn lazyNode
	custom  lazySchema
	// mayHaveTransitions is false when it is known, without compiling the schema, that no rule reads oldSelf.
	mayHaveTransitions bool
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
	// PrunedFields are those of a mapping for which a CRD declares none. Server-side apply takes such a mapping
	// to be free-form, so they are dropped however the object is applied.
	PrunedFields
	// NullField is refused by server-side apply, in a custom kind.
	NullField
	// RepeatedItem is refused by server-side apply, in a built-in kind.
	RepeatedItem
	// BrokenRule is a CEL rule of a CRD, or one of oneOf, anyOf and not. A field that git lacks may satisfy it.
	BrokenRule
	// TooLarge is refused by client-side apply.
	TooLarge
)

// Problem is one thing that is wrong with an object.
type Problem struct {
	Kind  ProblemKind
	Field repograph.Path
	// Message is a clause that starts with the field, or with "it". It never quotes a Secret's value.
	Message string
	// Hint offers the nearest right name or place.
	Hint string
	// MayBeNewer is set where the API server may know better, as for a field that a later version of the schema has.
	MayBeNewer bool
	// IsWrongType is set for a BadValue that can't even be decoded.
	IsWrongType bool
	// Text is the key or the value as it is written, for finding its line.
	Text string
}

// Check returns the problems of a manifest. A value that is not in git is never judged.
func (s Schema) Check(m *repograph.Manifest) []Problem { return s.check(m, nil) }

// check takes the manifest as an update of a live one, unless that is nil.
func (s Schema) check(m, live *repograph.Manifest) []Problem {
	c := &checker{source: s.Source, hidesValues: m.Kind == "Secret"}
	r := &rules{checker: c, manifest: m}
	fields := manifest.FieldsOf(m)
	r.checkMetadata(c.walk(fields["metadata"], objectMeta(), place{field: "metadata"}))
	switch {
	case isWhollyEncrypted(fields):
	case s.builtIn != nil:
		for _, key := range []string{"apiVersion", "kind", "metadata", "status", "sops"} {
			delete(fields, key)
		}
		if c.walk(fields, s.builtIn(), place{}); !c.hasWrongType {
			r.checkBuiltIn(fields)
		}
	case s.custom != nil && s.custom() != nil:
		newCustomCheck(c, s.custom(), m, live).run()
	}
	return c.problems
}

// isWhollyEncrypted reports whether SOPS has encrypted the kind too, so that the document can't be told from another.
func isWhollyEncrypted(fields manifest.Fields) bool {
	kind, _ := fields["kind"].(string)
	return unknown.Has(kind)
}
