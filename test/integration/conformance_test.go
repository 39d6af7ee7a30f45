//go:build unix

package integration_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// TestConformance holds the program against a sample of what the real controllers were recorded to do. It needs no cluster.
// The suite is a module of its own, which `go test ./...` would not enter.
func TestConformance(t *testing.T) {
	if _, err := toolchain(); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "go", "test", "-count=1", "-short", ".")
	cmd.Dir = filepath.Join(project, "conformance")
	cmd.Env = append(os.Environ(), "GITOPSVET="+filepath.Join(scratch, "bin", "gitopsvet"))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
