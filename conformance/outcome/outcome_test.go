package outcome

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEqualOutcomesShareATrial(t *testing.T) {
	kept, lost := Outcome{Kept: []ID{"Namespace//a"}}, Outcome{Deleted: []ID{"Namespace//a"}}
	got := Trials{}.With(Together, kept).With(Down, lost).With(Up, kept)
	if diff := cmp.Diff(Trials{{[]Order{Together, Up}, kept}, {[]Order{Down}, lost}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRecordsAreWrittenInOrder(t *testing.T) {
	file := filepath.Join(t.TempDir(), "records.jsonl")
	trials := Trials{}.With(Up, Outcome{Troubles: []Trouble{{Object: "Application/argocd/a", Message: "two\nlines"}}})
	first, second := Record{Controller: "argocd", Seed: 2, Trials: trials}, Record{Controller: "argocd", Seed: 10}
	if err := WriteRecords(file, []Record{second, first}); err != nil {
		t.Fatal(err)
	}
	got, err := ReadRecords(file)
	if diff := cmp.Diff([]Record{first, second}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestSummary(t *testing.T) {
	o := Outcome{
		Kept: []ID{"A//a"}, Deleted: []ID{"B//b"}, Recreated: []ID{"C//c"},
		Troubles: []Trouble{{Object: "D//d", Message: "no path"}, {Object: "E//e", Hangs: true, Message: "terminating"}},
	}
	if got, want := o.Summary(), "B//b deleted; C//c deleted and created again; D//d fails (no path); E//e hangs (terminating)"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
