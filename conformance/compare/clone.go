package compare

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

// Clone is a scenario as a git repository in a temporary home folder, for a gitopsvet binary to run in.
type Clone struct {
	Dir     string
	Commits []string

	binary, home string
}

// NewClone writes the repository. The caller closes it.
func NewClone(ctx context.Context, binary string, s *scenario.Scenario) (*Clone, error) {
	home, err := os.MkdirTemp("", "gitopsvet-clone-")
	if err != nil {
		return nil, err
	}
	c := &Clone{Dir: filepath.Join(home, "repo"), binary: binary, home: home}
	if c.Commits, err = s.Import(ctx, c.Dir); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Close removes the repository.
func (c *Clone) Close() error { return os.RemoveAll(c.home) }

// Run runs a command on the change from base to head, and decodes the JSON that it prints into answer.
func (c *Clone) Run(ctx context.Context, command, base, head string, answer any) (passes bool, err error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, c.binary, command, "--format", "json", "--base", base, "--head", head, "--no-cache")
	cmd.Dir, cmd.Stderr = c.Dir, &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.home, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if err == nil || cmd.ProcessState.ExitCode() == 1 { // 1 means that there are errors among the findings
		err = json.Unmarshal(out, answer)
	}
	if err != nil {
		return false, fmt.Errorf("gitopsvet %s: %w: %s", command, err, stderr.Bytes())
	}
	return cmd.ProcessState.Success(), nil
}
