package tree

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns a file's bytes as UTF-8 with no byte order mark. kubectl and Argo CD accept UTF-16 too.
func Text(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // a decoder replaces what is invalid
	return text
}

// ReadText is ReadFile for a text file. See Text.
func (v *View) ReadText(name string) ([]byte, error) {
	data, err := v.ReadFile(name)
	return Text(data), err
}
