// Package sops reads what SOPS leaves readable in a file: its structure and its keys. It decrypts nothing.
package sops

import (
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// IsEncrypted reports whether a document has SOPS's own block.
func IsEncrypted(document manifest.Fields) bool {
	block, _ := document["sops"].(manifest.Fields)
	return block["mac"] != nil
}

// IsCiphertext reports whether a value is encrypted.
func IsCiphertext(value string) bool { return strings.HasPrefix(value, "ENC[") }

// Plaintext returns the unknown value that some ciphertext stands for.
func Plaintext(ciphertext []byte) string {
	return unknown.New("encrypted_" + tree.Digest(ciphertext)[:8])
}

// HideCiphertexts returns the manifests with an unknown value for each encrypted one. It does not change the list.
func HideCiphertexts(manifests []*repograph.Manifest) []*repograph.Manifest {
	out := slices.Clone(manifests)
	for i, m := range out {
		if !m.Encrypted {
			continue
		}
		out[i] = manifest.ReplaceTexts(m, func(_, text string) string {
			if IsCiphertext(text) {
				return Plaintext([]byte(text))
			}
			return text
		})
	}
	return out
}

// Placeholders changes an encrypted document into what decryption would give, with an unknown value for each
// value, which changes when the ciphertext does. An encrypted boolean becomes guess. It reports whether there is one.
func Placeholders(document manifest.Fields, guess bool) (hasBoolean bool) {
	var replace func(value any) any
	replace = func(value any) any {
		switch value := value.(type) {
		case manifest.Fields:
			for key, item := range value {
				value[key] = replace(item)
			}
		case []any:
			items := value[:0]
			for _, item := range value {
				if text, _ := item.(string); !strings.HasSuffix(text, ",type:comment]") {
					items = append(items, replace(item))
				}
			}
			return items
		case string:
			if IsCiphertext(value) && strings.HasSuffix(value, ",type:bool]") {
				hasBoolean = true
				return guess
			} else if IsCiphertext(value) {
				return Plaintext([]byte(value))
			}
		}
		return value
	}
	delete(document, "sops")
	replace(document)
	return hasBoolean
}

// DotenvKeys returns each variable of an encrypted .env file, as KEY=VALUE with an unknown value.
func DotenvKeys(data []byte) []string {
	var pairs []string
	for line := range strings.Lines(string(tree.Text(data))) {
		if line = strings.TrimSpace(line); strings.Contains(line, "=") && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "sops_") {
			key, ciphertext, _ := strings.Cut(line, "=")
			pairs = append(pairs, key+"="+Plaintext([]byte(ciphertext)))
		}
	}
	return pairs
}
