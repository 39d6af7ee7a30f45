package cli

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheReadmeShowsWhatItsFirstCommandPrints(t *testing.T) {
	t.Chdir("..")
	t.Setenv("GITOPSVET_CACHE", t.TempDir())
	readme, err := os.ReadFile("README.md")
	if err != nil {
		t.Fatal(err)
	}
	found := regexp.MustCompile("(?s)go run ./cmd/gitopsvet ([^#]*)#.*?```text\n(.*?)```").FindStringSubmatch(string(readme))
	if found == nil {
		t.Fatal("the README has no example")
	}
	var out strings.Builder
	code := newApp(&out, &out).run(t.Context(), strings.Fields(found[1]))
	if code != exitClean || !strings.HasPrefix(out.String(), found[2]) {
		t.Errorf("exit %d, with:\n%s", code, out.String())
	}
}

func TestTheOutputPageShowsAPartOfARealReport(t *testing.T) {
	t.Chdir("..")
	t.Setenv("GITOPSVET_CACHE", t.TempDir())
	page, err := os.ReadFile("docs/output.md")
	if err != nil {
		t.Fatal(err)
	}
	_, shown, _ := strings.Cut(string(page), "## Text\n\n```text\n")
	shown, _, found := strings.Cut(shown, "```")
	if !found {
		t.Fatal("the page has no example")
	}
	var out strings.Builder
	newApp(&out, &out).run(t.Context(), []string{"--base-dir", "testdata/influxdb/base", "testdata/influxdb/head"})
	for line := range strings.Lines(shown) {
		if !strings.Contains(out.String(), line) {
			t.Errorf("the report lacks %q:\n%s", line, &out)
		}
	}
}
