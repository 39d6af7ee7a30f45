// Command gitopsvet says what Flux and Argo CD will do to a cluster when a change merges.
package main

import (
	"context"
	"io"
	"log"
	"net/http"
	"os"
	"runtime"

	"github.com/gitopsvet/gitopsvet/internal/kustomize"
)

func main() {
	a := &app{stdout: os.Stdout, stderr: os.Stderr}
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
