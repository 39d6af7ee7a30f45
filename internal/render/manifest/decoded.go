package manifest

import (
	"runtime"
	"sync"
	"weak"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// decodings holds each decoded document for as long as its manifest lives.
var decodings sync.Map

type decoding[Document any] struct {
	of weak.Pointer[repograph.Manifest]
}

type decoded[Document any] struct {
	document Document
	err      error
}

func decodeOnce[Document any](m *repograph.Manifest) *decoded[Document] {
	key := decoding[Document]{weak.Make(m)}
	if result, known := decodings.Load(key); known {
		return result.(*decoded[Document])
	}
	result := &decoded[Document]{}
	result.err = m.Unmarshal(&result.document)
	decodings.Store(key, result)
	runtime.AddCleanup(m, func(key decoding[Document]) { decodings.Delete(key) }, key)
	return result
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
