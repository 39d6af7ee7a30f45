package imports

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"

	"go.yaml.in/yaml/v3"
)

// header also keeps an Application that reads the whole repository from failing on the file.
const header = "# What the cluster knows and git does not. `gitopsvet import` wrote this file, and brings it up to date.\n" +
	"# +argocd:skip-file-rendering\n"

// Encode returns the text of a file. The keys of its maps are sorted, and its lists are left in their order.
func (f *File) Encode() ([]byte, error) {
	text := bytes.NewBufferString(header)
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(f), encoder.Close())
	return text.Bytes(), err
}

// Write saves a file at a path of PathOf, and reports whether that changed it. An earlier file that differs only in its
// date stays as it is, and so does any if there is an error. No symlink leads the write out of the repository.
func (f *File) Write(top, name string) (changed bool, err error) {
	text, err := f.Encode()
	if err != nil {
		return false, err
	}
	if _, err := Parse(name, text); err != nil {
		return false, fmt.Errorf("no check could read this import: %w", err)
	}
	root, err := os.OpenRoot(top)
	if err != nil {
		return false, err
	}
	defer root.Close()
	if earlier, err := root.ReadFile(name); err == nil && f.isWrittenIn(earlier) {
		return false, nil
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return false, err
	}
	draft := fmt.Sprintf("%s.%d.tmp", name, os.Getpid())
	file, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return false, err
	}
	defer func() { _ = root.Remove(draft) }() // it is gone after the rename
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return false, err
	}
	return true, root.Rename(draft, name)
}

// isWrittenIn reports whether a text says the same, whatever its date, line ends and layout are.
func (f *File) isWrittenIn(text []byte) bool {
	earlier, err := Parse("", text)
	if err != nil {
		return false
	}
	earlier.Date = f.Date
	ours, ourErr := f.Encode()
	theirs, theirErr := earlier.Encode()
	return ourErr == nil && theirErr == nil && bytes.Equal(ours, theirs)
}
