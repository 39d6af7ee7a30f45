package remote

import (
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
	for name, text := range map[string]string{
		"as Helm writes it": helmIndex,
		"on Windows":        "\ufeff" + strings.ReplaceAll(helmIndex, "\n", "\r\n"),
		"indented lists": "---\nentries:\n  cache:\n  web:\n  db:\n    - version: 2.0\n      urls:\n        - db-2.tgz\n" +
			"    - {version: 1.0.0, urls: [db-1.tgz]}",
		"flow lists": "entries:\n  cache: []\n  db: " + versions + "\n  web: []",
		"JSON":       `{"apiVersion": "v1", "entries": {"cache": [], "db": ` + versions + `, "web": [{}]}}`,
		"flow":       "{entries: {cache: [], db: " + versions + ", web: []}}",
		"anchors": "entries:\n  cache:\n  web:\n  - name: web\n    urls: &a [db-2.tgz]\n  db:\n  - {version: 2.0, urls: *a}\n" +
			"  - {version: 1.0.0, urls: [db-1.tgz]}",
	} {
		t.Run(name, func(t *testing.T) {
			found, err := readIndex(strings.NewReader(text), "db")
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, found.Entries["db"]) + cmp.Diff([]string{"cache", "db", "web"}, found.names()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestOtherChartsAreNotParsed(t *testing.T) {
	other := "  web:\n" + strings.Repeat("  - description: Q&A "+strings.Repeat("x", 1000)+"\n", maxParsedIndex/1000)
	text := strings.Replace(helmIndex, "  web:\n", other, 1)
	if found, err := readIndex(strings.NewReader(text), "db"); err != nil || len(found.Entries["db"]) != 2 || found.Generated == "" {
		t.Errorf("got %d versions, %v", len(found.Entries["db"]), err)
	}
	if _, err := readIndex(strings.NewReader(text), "web"); err == nil || !strings.Contains(err.Error(), "larger than 16 MiB") {
		t.Errorf("the error is %v", err)
	}
}
