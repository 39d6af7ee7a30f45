package vet_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/internal/input/revisions"
	"github.com/gitopsvet/gitopsvet/internal/output/report"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/rules"
)

// allOutput returns the findings, the verdict, the plan and the diff of two directories, as text and as JSON.
func allOutput(t *testing.T, base, head, cache string) string {
	t.Helper()
	session, err := vet.Open(t.Context(), vet.Options{Request: revisions.Request{BaseDir: base, Dir: head}, Rules: rules.All(), CacheDir: cache})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	session.Pair.URLs = []string{"https://git.example.com/acme/cluster.git"}
	result, change, err := session.Check(t.Context())
	if err != nil {
		return err.Error()
	}
	var out strings.Builder
	plan, none := report.PlanOptions{}.NewPlan(change), report.Options{}
	for _, format := range []report.Format{report.Text, report.JSON} {
		if err := errors.Join(report.Write(&out, format, result, none), plan.Write(&out, format, none), plan.WriteDiff(&out, format, none)); err != nil {
			t.Fatal(err)
		}
	}
	return out.String()
}

// compareWithCached checks a change with no cache, with base cached, and with both revisions cached. It returns the output.
func compareWithCached(t *testing.T, base, head, cache string) string {
	t.Helper()
	cold := allOutput(t, base, head, "")
	allOutput(t, base, base, cache)
	for _, cached := range []string{"base", "both revisions"} {
		if diff := cmp.Diff(cold, allOutput(t, base, head, cache)); diff != "" {
			t.Errorf("with %s cached:\n%s", cached, diff)
		}
	}
	return cold
}

func TestTheCacheChangesNoOutputOfARuleCase(t *testing.T) {
	cache := t.TempDir() // one for all cases, so that it holds near misses too
	for _, c := range ruleCases(t, "*") {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			compareWithCached(t, c.base.write(t), c.head.write(t), cache)
		})
	}
}

func TestTheCacheChangesNoOutputOfARandomChangeAndHoldsNoSecret(t *testing.T) {
	cache := t.TempDir()
	for seed := range uint64(seeds) {
		before, after := randomChange(seed)
		if output := compareWithCached(t, before.write(t, seed%3), after.write(t, seed%3), cache); strings.Contains(output, password) {
			t.Errorf("seed %d prints a Secret's value", seed)
		}
	}
	files, _ := fs.Glob(os.DirFS(cache), "builds/*")
	if len(files) == 0 {
		t.Fatal("nothing was cached")
	}
	for _, file := range files {
		if data, _ := os.ReadFile(filepath.Join(cache, file)); bytes.Contains(data, []byte(password)) {
			t.Errorf("%s holds a Secret's value", file)
		}
	}
}
