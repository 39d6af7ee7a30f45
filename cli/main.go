// Package cli is the gitopsvet program: its commands, flags and exit codes.
package cli

import (
	"context"
	"io"
	"log"
	"net/http"
	"os"

	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/lint"
)

// Main runs gitopsvet with the built-in rules and the given ones, and exits. It takes over the
// process: it empties PATH and disables the default HTTP transport, so that rendering stays offline.
func Main(analyzers ...*lint.Analyzer) {
	a := newApp(os.Stdout, os.Stderr, analyzers...)
	confine()
	collectRarely()
	os.Exit(a.run(context.Background(), os.Args[1:]))
}

// confine keeps kustomize and Helm, which have no switch for it, from reaching the network,
// running programs and printing. The commands that go out bring their own clients.
func confine() {
	http.DefaultTransport = refusingTransport{}
	_ = os.Setenv("PATH", "") // it fails only for a malformed name
	log.SetOutput(io.Discard)
	if discard, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		os.Stderr = discard
	}
}

// These are as the process started with them.
var (
	userTransport = http.DefaultTransport
	userStderr    = os.Stderr
)

// unconfine undoes confine, for a command that renders nothing until it confines the process again.
func unconfine() {
	http.DefaultTransport, os.Stderr = userTransport, userStderr
	_ = os.Setenv("PATH", userPath) // as in confine
}

type refusingTransport struct{}

func (refusingTransport) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, kustomize.ErrOffline
}
