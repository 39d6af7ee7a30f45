// Package helmtest packs charts for tests.
package helmtest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"maps"
	"slices"
)

// Archive packs files under a directory as a .tgz. An empty directory puts them at the top.
func Archive(dir string, files map[string]string) []byte {
	if dir != "" {
		dir += "/"
	}
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	packed := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		// Writes to memory don't fail.
		_ = packed.WriteHeader(&tar.Header{Name: dir + name, Mode: 0o644, Size: int64(len(files[name]))})
		_, _ = packed.Write([]byte(files[name]))
	}
	_, _ = packed.Close(), zipped.Close()
	return out.Bytes()
}
