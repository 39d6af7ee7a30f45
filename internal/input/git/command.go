// Package git reads revisions through the git program. It never fetches, or lets a repository's
// config run a program. Only CreateBranches writes to a repository.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// These are read at start-up, because main empties PATH to keep kustomize from running programs.
var (
	program, errNoProgram = exec.LookPath("git")
	searchPath            = os.Getenv("PATH")
)

// locators tie git to one repository. Hooks run with some of them set.
var locators = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_INDEX_FILE", "GIT_SHALLOW_FILE",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_CONFIG",
}

// Command prepares git to run in dir with the user's own PATH, settings and credentials, but
// free of the repository whose hook may have started this process. It may use the network.
func Command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	if errNoProgram != nil {
		cmd.Err = fmt.Errorf("install git 2.31 or later: %w", errNoProgram)
	}
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(locators, name)
	})
	cmd.Env = append(cmd.Env, "PATH="+searchPath)
	return cmd
}

// readOnly is the environment in which git neither fetches nor refreshes the index. An empty
// list of protocols stops the versions that don't know GIT_NO_LAZY_FETCH.
var readOnly = []string{"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_OPTIONAL_LOCKS=0", "GIT_FLUSH=1", "LC_ALL=C"}

// setting is one entry of git's config.
type setting struct{ key, value string }

// split returns the parts of section.name.variable. The name may hold dots, or be absent.
func (s setting) split() (section, name, variable string) {
	section, rest, _ := strings.Cut(s.key, ".")
	cut := strings.LastIndexByte(rest, '.')
	return section, rest[:max(cut, 0)], rest[cut+1:]
}

// disarm returns the environment that overrides every setting through which git could run a program.
func disarm(settings []setting) []string {
	overrides := []setting{{"core.fsmonitor", ""}, {"core.hooksPath", os.DevNull}, {"log.showSignature", "false"}}
	for _, s := range settings {
		switch section, _, variable := s.split(); {
		case section == "filter":
			overrides = append(overrides, setting{s.key, ""})
		case section == "hook" && variable == "event":
			overrides = append(overrides, setting{strings.TrimSuffix(s.key, variable) + "enabled", "false"})
		case section == "merge" && variable == "driver":
			overrides = append(overrides, setting{s.key, "exit 1"}) // a conflict
		}
	}
	// The user's own GIT_CONFIG_KEY_n stay: CI jobs set safe.directory with them.
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	var env []string
	for _, s := range overrides {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, s.value))
		count++
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", count))
}

// runner starts git processes in one directory and environment.
type runner struct {
	ctx context.Context
	dir string
	env []string
}

func (r runner) with(env ...string) runner {
	r.env = slices.Concat(r.env, env)
	return r
}

func (r runner) command(args ...string) *exec.Cmd {
	cmd := Command(r.ctx, r.dir, args...)
	cmd.Env = append(cmd.Env, r.env...)
	return cmd
}

// output returns what git printed, also when it fails.
func (r runner) output(args ...string) ([]byte, error) { return r.pipe(nil, args...) }

// pipe is output for a command that reads its standard input.
func (r runner) pipe(input io.Reader, args ...string) ([]byte, error) {
	cmd := r.command(args...)
	cmd.Stdin = input
	out, err := cmd.Output()
	var exit *exec.ExitError
	switch {
	case err == nil:
		return out, nil
	case r.ctx.Err() != nil:
		return nil, r.ctx.Err()
	case errors.As(err, &exit) && len(exit.Stderr) > 0:
		message := bytes.TrimPrefix(bytes.TrimSpace(exit.Stderr), []byte("fatal: "))
		return out, fmt.Errorf("git %s: %w", args[0], &exitError{string(message), exit})
	}
	return out, fmt.Errorf("git %s: %w", args[0], err)
}

// exitError shows git's own message in place of its exit status.
type exitError struct {
	message string
	exit    *exec.ExitError
}

func (e *exitError) Error() string { return e.message }
func (e *exitError) Unwrap() error { return e.exit }

// exitCode returns -1 for an error that is not git's exit.
func exitCode(err error) int {
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		return exit.ExitCode()
	}
	return -1
}

// records returns the output of a command that ends each record with NUL.
func (r runner) records(args ...string) ([]string, error) {
	out, err := r.output(args...)
	if err != nil || len(out) == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"), nil
}
