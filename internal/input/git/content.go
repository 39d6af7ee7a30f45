package git

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// maxLFSPointer is the size limit in Git LFS's specification.
const maxLFSPointer = 1024

var (
	errAbsent     = errors.New("the clone lacks it")
	errFiltered   = fmt.Errorf("%w: clone without --filter, or run `git fetch --refetch --no-filter`", errAbsent)
	errTooLarge   = fmt.Errorf("it is larger than %d MiB: split it into smaller files", tree.MaxFileSize>>20)
	errLFSPointer = errors.New("git holds only a Git LFS pointer to it: take it out of LFS to have it checked")
	errGitCrypt   = errors.New("it is encrypted with git-crypt: keep only Secrets in encrypted files")
)

func unreadable(file tree.File, cause error) error {
	return fmt.Errorf("%s %w: %w", file.Path, tree.ErrUnreadable, cause)
}

// checkContent refuses what a git filter stores in place of a file, which must not pass for the file itself.
func checkContent(file tree.File, content []byte) ([]byte, error) {
	switch {
	case isLFSPointer(content):
		return nil, unreadable(file, errLFSPointer)
	case bytes.HasPrefix(content, []byte("\x00GITCRYPT\x00")):
		return nil, unreadable(file, errGitCrypt)
	}
	return content, nil
}

func isLFSPointer(content []byte) bool {
	return len(content) < maxLFSPointer &&
		bytes.HasPrefix(content, []byte("version https://git-lfs.github.com/spec/")) &&
		bytes.Contains(content, []byte("\noid "))
}
