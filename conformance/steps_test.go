package conformance_test

import (
	"testing"

	"github.com/gitopsvet/gitopsvet/conformance"
	"github.com/gitopsvet/gitopsvet/conformance/draw"
	"github.com/gitopsvet/gitopsvet/conformance/scenario"
	"github.com/gitopsvet/gitopsvet/conformance/steps"
)

// TestEveryStepOfADrawnChangePasses also holds that check offers split exactly where that makes steps.
func TestEveryStepOfADrawnChangePasses(t *testing.T) {
	seeds := 100
	if testing.Short() {
		seeds = 20
	}
	binary, split := must(conformance.Build(t.Context(), "..", t.TempDir()))(t), 0
	for _, controller := range []scenario.Controller{scenario.ArgoCD, scenario.Flux} {
		for seed := 1; seed <= seeds; seed++ {
			plan := must(steps.Split(t.Context(), binary, draw.Draw(controller, seed).Scenario))(t)
			for _, fault := range plan.Faults {
				t.Errorf("%s seed %d: %s", controller, seed, fault)
			}
			if plan.IsOffered() != (len(plan.Steps) > 0) {
				t.Errorf("%s seed %d has %d steps, and these findings: %v", controller, seed, len(plan.Steps), plan.Findings)
			}
			split += min(len(plan.Steps), 1)
		}
	}
	if t.Logf("%d of %d changes get steps", split, 2*seeds); split == 0 {
		t.Error("no change gets steps")
	}
}
