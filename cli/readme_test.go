package cli

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheReadmeShowsWhatItsCommandsPrint(t *testing.T) {
	t.Chdir("..")
	t.Setenv("GITOPSVET_CACHE", t.TempDir())
	readme, err := os.ReadFile("README.md")
	if err != nil {
		t.Fatal(err)
	}
	examples := regexp.MustCompile("(?s)go run ./cmd/gitopsvet ([^#]*)#.*?```text\n(.*?)```").FindAllStringSubmatch(string(readme), -1)
	if len(examples) < 2 {
		t.Fatal("the README lacks the example of check or of split")
	}
	for _, found := range examples {
		var out strings.Builder
		code := newApp(&out, &out).run(t.Context(), strings.Fields(found[1]))
		if code != exitClean || !strings.HasPrefix(out.String(), found[2]) {
			t.Errorf("exit %d, with:\n%s", code, out.String())
		}
	}
}
