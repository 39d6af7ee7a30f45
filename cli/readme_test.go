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
