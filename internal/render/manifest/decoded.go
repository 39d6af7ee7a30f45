package manifest

import (
	"runtime"
	"sync"
	"weak"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// derivations holds what was derived from each manifest, for as long as the manifest lives.
var derivations sync.Map

type derivation[Result any] struct {
	of weak.Pointer[repograph.Manifest]
}

// Derived computes something from a manifest once. Many clusters and both revisions share a manifest.
// Each use needs a Result type of its own, and a result must not point at the manifest.
func Derived[Result any](m *repograph.Manifest, compute func() *Result) *Result {
	key := derivation[Result]{weak.Make(m)}
	if result, known := derivations.Load(key); known {
		return result.(*Result)
	}
	result, known := derivations.LoadOrStore(key, compute())
	if !known {
		runtime.AddCleanup(m, func(key derivation[Result]) { derivations.Delete(key) }, key)
	}
	return result.(*Result)
}

type decoded[Document any] struct {
	document Document
	err      error
}

func decodeOnce[Document any](m *repograph.Manifest) *decoded[Document] {
	return Derived(m, func() *decoded[Document] {
		result := &decoded[Document]{}
		result.err = m.Unmarshal(&result.document)
		return result
	})
}

// Decoded returns a manifest as a struct, decoded once. It is shared, and must not be changed.
// Keys must match the json tags in their exact case. A field of the wrong type is left empty, and invalid-object reports it.
func Decoded[Document any](m *repograph.Manifest) *Document { return &decodeOnce[Document](m).document }

type withSpec[T any] struct {
	Spec T `json:"spec"`
}

// Spec is Decoded for a manifest's spec. That of a nil manifest is empty.
func Spec[T any](m *repograph.Manifest) *T {
	if m == nil {
		return new(T)
	}
	return &Decoded[withSpec[T]](m).Spec
}

// SpecError says which field of a spec has the wrong type, or returns nil.
func SpecError[T any](m *repograph.Manifest) error { return decodeOnce[withSpec[T]](m).err }
