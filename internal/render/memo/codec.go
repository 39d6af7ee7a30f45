package memo

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"reflect"
	"sync"
)

// A gob stream starts with its types, and a decoder takes longer to learn them than to read a build.
// So the types are kept apart from the values, and a decoder that has learnt them is used again.

// encoder encodes values of one type.
type encoder struct {
	// types starts the stream that each value continues.
	types  []byte
	stream bytes.Buffer
	gob    *gob.Encoder
}

func newEncoder(of reflect.Type) *encoder {
	e := &encoder{}
	e.gob = gob.NewEncoder(&e.stream)
	e.types = bytes.Clone(e.value(reflect.New(of).Interface()))
	return e
}

// value returns bytes that hold until the next call. They are nil for a value that can't be encoded, which later reads as a miss.
func (e *encoder) value(value any) []byte {
	if e.stream.Reset(); e.gob.Encode(value) != nil {
		return nil
	}
	return e.stream.Bytes()
}

type decoder struct {
	stream bytes.Reader
	gob    *gob.Decoder
}

func (d *decoder) decode(encoded []byte, into any) bool {
	d.stream.Reset(encoded)
	return d.gob.Decode(into) == nil
}

// decoders holds a pool of them for each start of a stream.
var decoders sync.Map

// decodeValue reads what an encoder with those types gave.
func decodeValue(types, value []byte, into any) bool {
	found, known := decoders.Load(string(types))
	if !known {
		found, _ = decoders.LoadOrStore(string(types), &sync.Pool{})
	}
	pool := found.(*sync.Pool)
	d, knowsTypes := pool.Get().(*decoder)
	if !knowsTypes {
		d = &decoder{}
		d.gob = gob.NewDecoder(&d.stream)
		knowsTypes = d.decode(types, nil)
	}
	if !knowsTypes || !d.decode(value, into) {
		return false
	}
	pool.Put(d)
	return true
}

// encode gives the length of the types, the types, and the value.
func encode(value any) []byte {
	e := newEncoder(reflect.TypeOf(value))
	encoded := append(binary.AppendUvarint(nil, uint64(len(e.types))), e.types...)
	return append(encoded, e.value(value)...)
}

func decode(encoded []byte, into any) bool {
	length, width := binary.Uvarint(encoded)
	if width <= 0 || length > uint64(len(encoded[width:])) {
		return false
	}
	return decodeValue(encoded[width:][:length], encoded[width:][length:], into)
}
