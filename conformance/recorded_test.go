package conformance_test

import (
	"flag"
	"maps"
	"slices"
	"testing"

	"github.com/gitopsvet/gitopsvet/conformance"
	"github.com/gitopsvet/gitopsvet/conformance/outcome"
)

var update = flag.Bool("update", false, "rewrite testdata/known.txt")

const knownFile = "testdata/known.txt"

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// TestRecorded holds gitopsvet against what the real controllers did in a long run. With -short it takes every fifth seed.
func TestRecorded(t *testing.T) {
	known := must(conformance.ReadKnown(knownFile))(t)
	records := slices.Concat(must(outcome.ReadRecords("testdata/argocd.jsonl"))(t), must(outcome.ReadRecords("testdata/flux.jsonl"))(t))
	isWhole := !testing.Short() || *update
	if !isWhole {
		records = slices.DeleteFunc(records, func(r outcome.Record) bool { return r.Seed%5 != 0 })
	}
	binary := must(conformance.Build(t.Context(), "..", t.TempDir()))(t)
	results := must(conformance.Judge(t.Context(), binary, records))(t)
	if *update {
		if err := conformance.WriteKnown(knownFile, results); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, result := range results {
		switch got, listed := result.KindsText(), known[result.Name()]; got {
		case listed:
		case "":
			t.Errorf("%s now agrees: take it out of %s", result.Name(), knownFile)
		default:
			t.Errorf("%s differs in %q, and %s has %q\n%s", result.Name(), got, knownFile, listed, result.Explain())
		}
		delete(known, result.Name())
	}
	if isWhole && len(known) > 0 {
		t.Errorf("%s lists seeds that are not recorded: %v", knownFile, slices.Sorted(maps.Keys(known)))
	}
}

func TestAChangedGeneratorIsNoticed(t *testing.T) {
	record := must(outcome.ReadRecords("testdata/argocd.jsonl"))(t)[0]
	record.Seed++
	_, err := conformance.Judge(t.Context(), "never-run", []outcome.Record{record})
	if want := "argocd seed 2 now draws another case than the one recorded: record it again"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
