// Package cli is the gitopsvet program: its commands, flags and exit codes.
package cli

import (
	"context"
	"io"
	"log"
	"net/http"
	"os"
	"runtime"

	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/lint"
)

// Main runs gitopsvet with the built-in rules and the given ones, and exits. It takes over the
// process: it empties PATH and disables the default HTTP transport, so that rendering stays offline.
func Main(analyzers ...*lint.Analyzer) {
	a := newApp(os.Stdout, os.Stderr, analyzers...)
	confine()
	// Builds make much garbage and keep little. This block is never touched, so it takes no memory,
	// but it spares a small run most collections without multiplying the heap of a large one.
	ballast := make([]byte, 80<<20)
	code := a.run(context.Background(), os.Args[1:])
	runtime.KeepAlive(ballast)
	os.Exit(code)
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

type refusingTransport struct{}

func (refusingTransport) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, kustomize.ErrOffline
}
