package remote

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const helmIndex = `apiVersion: v1
entries:
  # a comment
  cache: []
  "db":
  - annotations:
      changes: |
        - version: 9.9.9

        # web:
    dependencies:
    - version: 8.8.8
    urls:
    - db-2.tgz
    version: 2.0
  -
    urls: [db-1.tgz]
    version: "1.0.0"
  web:
  - version: 7.7.7
generated: "2026-01-01T00:00:00Z"
`

func TestReadIndex(t *testing.T) {
	const versions = `[{"version": "2.0", "urls": ["db-2.tgz"]}, {"version": "1.0.0", "urls": ["db-1.tgz"]}]`
	want := []chartVersion{{"2.0", []string{"db-2.tgz"}}, {"1.0.0", []string{"db-1.tgz"}}}
	scanYAML, scanJSON := (*index).scanYAML, (*index).scanJSON
	for name, test := range map[string]struct {
		text string
		// scan is the reader that must manage without parsing the whole file.
		scan func(*index, *os.File) error
	}{
		"as Helm writes it": {helmIndex, scanYAML},
		"on Windows":        {"\ufeff" + strings.ReplaceAll(helmIndex, "\n", "\r\n"), scanYAML},
		"indented lists": {"---\nentries:\n  cache:\n  web:\n  db:\n    - version: 2.0\n      urls:\n        - db-2.tgz\n" +
			"    - {version: 1.0.0, urls: [db-1.tgz]}", scanYAML},
		"flow lists": {"entries:\n  cache: []\n  db: " + versions + "\n  web: []", scanYAML},
		"JSON":       {`{"apiVersion": "v1", "entries": {"cache": [], "db": ` + versions + `, "web": [{}]}}`, scanJSON},
		"flow":       {"{entries: {cache: [], db: " + versions + ", web: []}}", nil},
		"anchors": {"entries:\n  cache:\n  web:\n  - urls: &a [db-2.tgz]\n  db:\n  - {version: 2.0, urls: *a}\n" +
			"  - {version: 1.0.0, urls: [db-1.tgz]}", nil},
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "index.yaml")
			if err := os.WriteFile(file, []byte(test.text), 0o600); err != nil {
				t.Fatal(err)
			}
			found, err := readIndex(file, "db")
			if err == nil && test.scan != nil {
				_, err = readIndexWith(test.scan, file, "db")
			}
			if err != nil {
				t.Fatal(err)
			}
			slices.Sort(found.names)
			if diff := cmp.Diff(want, found.versions) + cmp.Diff([]string{"cache", "db", "web"}, found.names); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
