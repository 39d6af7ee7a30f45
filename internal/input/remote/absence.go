package remote

import (
	"errors"
	"fmt"
	"os"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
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
	// MayBeHidden is set when fetch had no login and saw no version at all. Some servers answer so for what is private.
	MayBeHidden bool `json:"mayBeHidden,omitempty"`
}

func (a *AbsentError) Error() string { return a.Proof }

// missingError is why the store can't open a source that was proved not to exist.
type missingError string

func (e missingError) Error() string { return "it does not exist: " + string(e) }
func (missingError) Unwrap() error   { return tree.ErrFetchFailed }

func absence(format string, args ...any) *AbsentError {
	return &AbsentError{Proof: fmt.Sprintf(format, args...)}
}

// proofIn returns the proof that an error holds, or nil. A source with a variable that is filled in
// later is not the one that the cluster asks for, so nothing is proved of it.
func proofIn(err error, source repograph.Remote) *AbsentError {
	proof, ok := errors.AsType[*AbsentError](err)
	if !ok || unknown.Has(source.URL+source.Name+source.Version) {
		return nil
	}
	return proof
}

// doubt takes the proof out of an error if the server may show the source to the cluster, which logs in.
func doubt(err error, source repograph.Remote) error {
	if proof, ok := errors.AsType[*AbsentError](err); ok && proof.MayBeHidden && source.NeedsLogin {
		return fmt.Errorf("%s, but it may be private: the cluster logs in there, and fetch has no login", proof.Proof)
	}
	return err
}

// Absence returns the last fetch's proof that a source does not exist, or nil.
func (s *Store) Absence(source repograph.Remote) *AbsentError { return s.entry(source).Absence }

// OCILink returns the oci:// URL that an HTTP repository's index gives for a chart, or "".
func (s *Store) OCILink(source repograph.Remote) string { return s.entry(source).OCILink }

// HasMissingImages reports whether any image is recorded as missing. If none is, no workload needs to be read.
func (s *Store) HasMissingImages() bool {
	records, _ := os.ReadDir(s.recordDir(repograph.RemoteImage)) // it is absent until an image is missing
	return len(records) > 0
}

// SaveAbsence records that a source does not exist, in place of any earlier download.
func (s *Store) SaveAbsence(source repograph.Remote, proof *AbsentError) error {
	return s.remember(source, record{Failure: proof.Proof, Absence: proof})
}
