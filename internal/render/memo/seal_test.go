package memo

import (
	"bytes"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

func TestAStoredBuildOpensOnlyWithItsInputs(t *testing.T) {
	view := tree.NewView(tree.FromMap(map[string]string{"a": "hunter2"}), nil)
	content, _ := view.ReadFile("a")
	sealed := sealBuild("settings", entry{Record: &tree.Record{Reads: view.Reads()}, Build: Build{Chart: string(content)}})
	for _, read := range view.Reads() {
		if stored := encode(sealed); bytes.Contains(stored, content) || bytes.Contains(stored, []byte(read.Answer)) {
			t.Errorf("the stored build holds its content, or the answer %q", read.Answer)
		}
	}
	if opened, ok := sealed.open("settings", view); !ok || opened.Build.Chart != "hunter2" {
		t.Errorf("got %+v with the same inputs", opened)
	}
	if _, ok := sealed.open("other settings", view); ok {
		t.Error("it opens with other settings")
	}
	if _, ok := sealed.open("settings", tree.NewView(tree.FromMap(map[string]string{"a": "guess"}), nil)); ok {
		t.Error("it opens with another file")
	}
}
