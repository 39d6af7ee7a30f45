package remote

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// AbsentError is a server's proof that a source does not exist. Any other error means that fetch could not ask.
type AbsentError struct {
	// Proof is what the server said, in a sentence.
	Proof string `json:"proof"`
	// Newest is the highest version that does exist, if it is known.
	Newest string `json:"newest,omitempty"`
	// WrongName is set when no version at all exists under the source's name.
	WrongName bool `json:"wrongName,omitempty"`
}

func (a *AbsentError) Error() string { return a.Proof }

func absence(format string, args ...any) *AbsentError {
	return &AbsentError{Proof: fmt.Sprintf(format, args...)}
}

// proofIn returns the proof that an error holds, or nil. A source with a variable that is filled in
// later is not the one that the cluster asks for, so nothing is proved of it.
func proofIn(err error, source repograph.Remote) *AbsentError {
	proof, ok := errors.AsType[*AbsentError](err)
	if !ok || strings.ContainsAny(source.URL+source.Name+source.Version, "${}") {
		return nil
	}
	return proof
}

// Absence returns the last fetch's proof that a source does not exist, or nil.
func (s *Store) Absence(source repograph.Remote) *AbsentError { return s.entry(source).Absence }

// HasMissingImages reports whether any image is recorded as missing. If none is, no workload needs to be read.
func (s *Store) HasMissingImages() bool {
	records, _ := os.ReadDir(s.recordDir(repograph.RemoteImage)) // it is absent until an image is missing
	return len(records) > 0
}

// SaveAbsence records that a source does not exist, in place of any earlier download.
func (s *Store) SaveAbsence(source repograph.Remote, proof *AbsentError) error {
	return s.remember(source, record{Failure: proof.Proof, Absence: proof})
}
