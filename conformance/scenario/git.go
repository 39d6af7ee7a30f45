package scenario

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// Import makes a git repository in dir whose branch main has a commit for each step, and returns their hashes.
// It checks no file out. The same scenario always gives the same hashes.
func (s *Scenario) Import(ctx context.Context, dir string) ([]string, error) {
	var stream bytes.Buffer
	for step, tree := range s.Steps {
		message := fmt.Sprintf("Step %d\n", step+1)
		fmt.Fprintf(&stream, "commit refs/heads/main\nmark :%d\n", step+1)
		fmt.Fprintf(&stream, "committer Lab <lab@example.com> %d +0000\n", 1_700_000_000+3600*step)
		fmt.Fprintf(&stream, "data %d\n%sdeleteall\n", len(message), message)
		for _, file := range tree.Paths() {
			fmt.Fprintf(&stream, "M 644 inline %s\ndata %d\n%s\n", file, len(tree[file]), tree[file])
		}
		fmt.Fprintf(&stream, "\nget-mark :%d\n", step+1)
	}
	if _, err := git(ctx, ".", nil, "init", "--quiet", "--template=", "--initial-branch=main", dir); err != nil {
		return nil, err
	}
	if _, err := git(ctx, dir, nil, "remote", "add", "origin", s.URL()); err != nil {
		return nil, err
	}
	hashes, err := git(ctx, dir, &stream, "-c", "fastimport.unpackLimit=0", "-c", "core.fsync=none", "fast-import", "--quiet")
	return strings.Fields(string(hashes)), err
}

// WriteRepository is Import with head checked out.
func (s *Scenario) WriteRepository(ctx context.Context, dir string) error {
	if err := os.Mkdir(dir, 0o750); err != nil {
		return err
	}
	if _, err := s.Import(ctx, dir); err != nil {
		return err
	}
	_, err := git(ctx, dir, nil, "reset", "--quiet", "--hard")
	return err
}

// ReadRepository returns the scenario that has one step for each of some revisions of a git repository.
func ReadRepository(ctx context.Context, dir string, revisions []string) (*Scenario, error) {
	remote, err := git(ctx, dir, nil, "config", "--default", DefaultRemote, "--get", "remote.origin.url")
	if err != nil {
		return nil, err
	}
	s := &Scenario{Remote: strings.TrimSpace(string(remote))}
	for _, revision := range revisions {
		archive, err := git(ctx, dir, nil, "archive", "--format=tar", "--end-of-options", revision)
		if err != nil {
			return nil, err
		}
		tree, err := untar(archive)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", revision, err)
		}
		s.Steps = append(s.Steps, tree)
	}
	return s, nil
}

func untar(archive []byte) (Tree, error) {
	tree, reader := Tree{}, tar.NewReader(bytes.NewReader(archive))
	for {
		header, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return tree, nil
		case err != nil:
			return nil, err
		case header.Typeflag == tar.TypeSymlink:
			return nil, fmt.Errorf("%s is a symbolic link, which a scenario can't hold", header.Name)
		case header.Typeflag == tar.TypeReg:
			content, err := io.ReadAll(reader)
			if err != nil {
				return nil, err
			}
			tree[header.Name] = string(content)
		}
	}
}

// git runs git with none of the user's settings, nor the variables that a hook inherits.
func git(ctx context.Context, dir string, stdin io.Reader, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, stdin, &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}
