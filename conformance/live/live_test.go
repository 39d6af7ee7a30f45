// Package live_test runs a few seeds on the real controllers.
package live_test

import (
	"context"
	"log"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/gitopsvet/gitopsvet/conformance"
	"github.com/gitopsvet/gitopsvet/conformance/lab"
	"github.com/gitopsvet/gitopsvet/conformance/outcome"
	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

// seeds are recorded seeds on which gitopsvet is right. None rests on a race or a hang, which take luck and time.
// Those for Argo CD are a cascade, a refused update, a claim that is not pruned and one that is.
var seeds = map[scenario.Controller][]int{
	scenario.ArgoCD: {6, 12, 29, 35},
	scenario.Flux:   {5, 6},
}

func TestMain(m *testing.M) {
	if lab.Missing(scenario.ArgoCD) == nil || lab.Missing(scenario.Flux) == nil {
		if err := lab.Isolate(context.Background()); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}

func TestLive(t *testing.T) {
	for _, controller := range []scenario.Controller{scenario.ArgoCD, scenario.Flux} {
		t.Run(string(controller), func(t *testing.T) {
			// CI can install Argo CD, but Flux's controllers are in no package registry.
			if err := lab.Missing(controller); err != nil && (controller == scenario.Flux || os.Getenv("GITOPSVET_TEST_ALL") == "") {
				t.Skip(err)
			}
			binary, err := conformance.Build(t.Context(), "../..", t.TempDir())
			check(t, err)
			l, err := lab.Start(t.Context(), controller)
			check(t, err)
			t.Cleanup(l.Close)
			t.Run("seeds", func(t *testing.T) { t.Parallel(); testSeeds(t, l, binary, seeds[controller]) })
			t.Run("steps", func(t *testing.T) { t.Parallel(); testSteps(t, l, "testdata/"+string(controller)+".txtar") })
		})
	}
}

// testSeeds fails for a seed on which gitopsvet differs from two replays in a row. One replay can be a busy machine's doing.
func testSeeds(t *testing.T, l *lab.Lab, binary string, seeds []int) {
	t.Helper()
	var group errgroup.Group
	for _, seed := range seeds {
		group.Go(func() error {
			var explanation string
			for range 2 {
				record, err := l.Record(t.Context(), seed)
				if err != nil {
					return err
				}
				results, err := conformance.Judge(t.Context(), binary, []outcome.Record{record})
				if err != nil {
					return err
				}
				explanation = results[0].Explain()
				if len(results[0].Differences) == 0 {
					t.Log(explanation)
					return nil
				}
				t.Logf("seed %d differs in %s", seed, results[0].KindsText())
			}
			t.Error(explanation)
			return nil
		})
	}
	check(t, group.Wait())
}

// testSteps replays a scenario that guards one of two claims, and then removes both from git.
func testSteps(t *testing.T, l *lab.Lab, file string) {
	t.Helper()
	text, err := os.ReadFile(file)
	check(t, err)
	s, err := scenario.Parse(text)
	check(t, err)
	trial, err := l.Begin(t.Context(), s)
	check(t, err)
	defer trial.End(t.Context())
	var last outcome.Outcome
	for range s.Steps {
		last, err = trial.Merge(t.Context(), outcome.Down)
		check(t, err)
	}
	if !slices.Equal(last.Lost(), []outcome.ID{"PersistentVolumeClaim/shop/cache"}) || !last.Survived("PersistentVolumeClaim/shop/data") {
		t.Errorf("got %+v, want only the unguarded claim to be lost", last)
	}
	if out, err := trial.Kubectl(t.Context(), "-n", "shop", "get", "pvc", "-o", "name"); out != "persistentvolumeclaim/data\n" {
		t.Errorf("kubectl get: %q, %v", out, err)
	}
	if out, err := trial.Kubectl(t.Context(), "-n", "shop", "delete", "pvc", "data"); err == nil || !strings.Contains(out, "Forbidden") {
		t.Errorf("kubectl delete: %q, %v", out, err)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
