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

// Decoded gives a manifest as a struct, decoded once. It is shared, and must not be changed.
func Decoded[Document any](m *repograph.Manifest) *Document {
	key := decoding[Document]{weak.Make(m)}
	if document, known := decodings.Load(key); known {
		return document.(*Document)
	}
	document := new(Document)
	m.Decode(document)
	decodings.Store(key, document)
	runtime.AddCleanup(m, func(key decoding[Document]) { decodings.Delete(key) }, key)
	return document
}

// Spec is Decoded for a manifest's spec. That of a nil manifest is empty.
func Spec[T any](m *repograph.Manifest) *T {
	if m == nil {
		return new(T)
	}
	return &Decoded[struct{ Spec T }](m).Spec
}
