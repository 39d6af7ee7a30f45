package memo

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// A build can hold credentials, and a cache is often shared more widely than its repository. So
// whatever goes to disk is encrypted with a key that is derived from its own inputs, and that is
// stored nowhere. Only someone who has those inputs can read it.

// sealedBuild is a build as the disk holds it: what it asked, but not the answers, which are its key.
type sealedBuild struct {
	Questions []tree.Question
	Box       []byte
}

func sealBuild(key string, e entry) sealedBuild {
	sealed := sealedBuild{Box: seal(inputsOf(key, e.Reads), encode(e.Build))}
	for _, read := range e.Reads {
		sealed.Questions = append(sealed.Questions, read.Question)
	}
	return sealed
}

// open returns the build if the view gives the answers that it was made from.
func (s sealedBuild) open(key string, view *tree.View) (entry, bool) {
	e := entry{Record: &tree.Record{Reads: view.Answer(s.Questions)}}
	ok := decode(unseal(inputsOf(key, e.Reads), s.Box), &e.Build)
	return e, ok
}

func inputsOf(key string, reads []tree.Read) string {
	parts := []string{key}
	for _, read := range reads {
		parts = append(parts, read.Answer)
	}
	return strings.Join(parts, "\x00")
}

func cipherFor(inputs string) cipher.AEAD {
	key := sha256.Sum256([]byte("key of " + inputs))
	block, _ := aes.NewCipher(key[:])              // the length is valid
	aead, _ := cipher.NewGCMWithRandomNonce(block) // and the block is AES
	return aead
}

func seal(inputs string, plain []byte) []byte {
	return cipherFor(inputs).Seal(nil, nil, plain, nil)
}

// unseal returns nil for a box that was sealed with other inputs, or is damaged.
func unseal(inputs string, box []byte) []byte {
	plain, err := cipherFor(inputs).Open(nil, nil, box, nil)
	if err != nil {
		return nil
	}
	return plain
}
